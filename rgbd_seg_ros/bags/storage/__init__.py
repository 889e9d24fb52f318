"""Each kind of bag file, read as far as it is whole."""
