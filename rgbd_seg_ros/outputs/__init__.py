"""What a segmentation becomes for people and for other programs, as arrays."""
