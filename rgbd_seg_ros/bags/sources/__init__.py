"""Public data sets, read in the layouts in which they are distributed."""
