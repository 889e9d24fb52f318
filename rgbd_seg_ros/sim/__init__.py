"""A ray-cast room with true labels and exact depth, for demos and tests. Never trained on."""
