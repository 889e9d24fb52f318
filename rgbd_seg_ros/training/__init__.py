"""Trains a model from labelled bags."""
