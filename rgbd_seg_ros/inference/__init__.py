"""From a frame to its labels."""
