"""Objects: told apart in one frame, and followed over many.

A frame goes to a coarse `grid`, is cut into `pieces`, and those are joined by `detection`. Then
`matching` gives each detection to a `track`, which the `tracker` keeps in the upright `world`.
"""

from rgbd_seg_ros.outputs.objects.tracker import TrackedObject, Tracker, Tracking

__all__ = ["TrackedObject", "Tracker", "Tracking"]
