"""NYUDv2 and SUN RGB-D, read from their published files and written as labelled bags."""
