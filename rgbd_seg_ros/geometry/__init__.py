"""Camera geometry. Depth is in metres, with 0 for holes."""
