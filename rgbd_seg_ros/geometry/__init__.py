"""Camera geometry on batches of depth maps: Bx1xHxW metres, with 0 for holes."""
