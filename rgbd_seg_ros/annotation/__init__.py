"""Frames out of a bag to be corrected, and corrected labels back into a bag."""
