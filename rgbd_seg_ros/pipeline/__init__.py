"""The way of one camera's frames: its settings, `Pipeline` and `Result`."""
