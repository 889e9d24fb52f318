"""Labelling what was recorded: every frame of a bag or of a folder of images."""
