"""How much of what is labelled floor stands above the true floor."""

import numpy as np

from rgbd_seg_ros.core.frames import Frame, Segmentation, depth_at
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.inference.floor import floor_channels

_HIGHEST_FLOOR = 0.15  # Metres.


def count_floor_in_air(result: Segmentation, frame: Frame) -> tuple[int, int]:
    """Count the pixels labelled floor that are more than 0.15 m above it, and all of them.

    `frame.pose` must be the true pose, in a world with z up and the floor at 0. Pixels without
    depth do not count, and none does in a frame without a pose.
    """
    if frame.pose is None:
        return 0, 0
    metres = depth_at(frame, frame.size)
    ids = np.array(result.classes.ids)[floor_channels(result.classes)]
    floor = np.isin(result.labels, ids) & (metres > 0)
    rise = pixel_rays(frame.intrinsics, *frame.size)[floor] @ frame.pose[2, :2] + frame.pose[2, 2]
    heights = metres[floor] * rise + frame.pose[2, 3]
    return int(np.count_nonzero(heights > _HIGHEST_FLOOR)), len(heights)
