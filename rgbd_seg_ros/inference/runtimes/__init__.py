"""Ways to run a model. All give the same labels, up to rounding."""
