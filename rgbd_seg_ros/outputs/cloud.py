"""An organised point cloud with one labelled point for each colour pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.frames import Frame, Segmentation, depth_at
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.system.jit import Array, kernel

POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4"), ("label", "<u4")])
"""As PCL has them: `rgb` is the bits 0x00RRGGBB, declared as a float."""


@kernel()
def _fill(
    depth: Array, rays: Array, labels: Array, color: Array, palette: Array, xyz: Array
) -> None:
    words = xyz.view(np.uint32)
    for n in range(len(depth)):
        z = depth[n] if depth[n] > 0 and not np.isnan(rays[n, 0]) else np.float32(np.nan)
        xyz[n, 0], xyz[n, 1], xyz[n, 2] = rays[n, 0] * z, rays[n, 1] * z, z
        label = labels[n]
        red, green, blue = palette[label, 0], palette[label, 1], palette[label, 2]
        if label == UNLABELLED:
            red, green, blue = color[n, 0], color[n, 1], color[n, 2]
        words[n, 3], words[n, 4] = np.int64(red) << 16 | np.int64(green) << 8 | blue, label


def labelled_cloud(frame: Frame, result: Segmentation) -> NDArray[Any]:
    """HxW of `POINT`, NaN in holes. Points have their class's colour, or unlabelled, their own."""
    cloud = np.empty(frame.size, POINT)
    _fill(
        depth_at(frame, frame.size).reshape(-1),
        pixel_rays(frame.intrinsics, *frame.size).reshape(-1, 2),
        result.labels.reshape(-1),
        frame.color.reshape(-1, 3),
        result.classes.palette,
        cloud.view(np.float32).reshape(cloud.size, -1),
    )
    if frame.body_axes:
        cloud["x"], cloud["y"], cloud["z"] = cloud["z"].copy(), -cloud["x"], -cloud["y"]
    return cloud
