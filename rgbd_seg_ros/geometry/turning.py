"""Turning images and frames by right angles. Degrees count clockwise, as the picture is seen."""

from dataclasses import replace

import cv2
import numpy as np

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.system.jit import Array

_CODES = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
# The distortion coefficients that are the x and y of a vector: tangential, thin prism and tilt.
_VECTORS = ((3, 2), (8, 10), (9, 11), (12, 13))
_FROM_TURNED = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])


def turn_image(image: Array, degrees: int) -> Array:
    if not degrees % 360:
        return image
    return cv2.rotate(
        image.astype(image.dtype.newbyteorder("="), copy=False), _CODES[degrees % 360]
    )


def turn_frame(frame: Frame, degrees: int) -> Frame:
    """What a camera that is rolled the other way would give. Intrinsics and poses follow."""
    camera, (height, width), quarters = frame.intrinsics, frame.size, degrees % 360 // 90
    if not quarters:
        return frame
    for _ in range(quarters):
        lens = list(camera.distortion)
        for x, y in (pair for pair in _VECTORS if max(pair) < len(lens)):
            lens[x], lens[y] = -lens[y], lens[x]
        fx, fy, cx, cy = camera.pinhole
        camera = Intrinsics(fy, fx, height - 1 - cy, cx, distortion=tuple(lens))
        height, width = width, height
    roll = np.linalg.matrix_power(_FROM_TURNED, quarters)
    return replace(
        frame,
        color=turn_image(frame.color, degrees),
        depth=None if frame.depth is None else turn_image(frame.depth, degrees),
        intrinsics=camera,
        mount=None if frame.mount is None else frame.mount @ roll,
        pose=None if frame.pose is None else frame.pose @ roll,
    )
