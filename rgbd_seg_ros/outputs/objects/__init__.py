"""Objects: told apart in one frame, and followed over many."""

from rgbd_seg_ros.outputs.objects.tracker import TrackedObject, Tracker, Tracking

__all__ = ["TrackedObject", "Tracker", "Tracking"]
