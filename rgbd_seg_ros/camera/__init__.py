"""A camera's topics: driver presets, topic choice, pairing and TF."""
