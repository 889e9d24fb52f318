"""Where labelled frames go. Each output appears whole or not at all."""
