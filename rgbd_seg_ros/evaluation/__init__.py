"""Scores a model on labelled frames."""
