"""Pictures that show nothing. A network takes them for a wall, and is sure of it."""

import cv2
import numpy as np

from rgbd_seg_ros.core.errors import Fault, FaultKind
from rgbd_seg_ros.core.frames import Frame, depth_at

_BLOCKS, _BLOCK_SIDE = 8, 8
_LEAST_CONTRAST = 1.5  # In levels. A plain wall under a lamp has several times this.
_DARK = 12
_LEAST_DEPTH_SHARE = 0.02
_PLANE_TOLERANCE = 0.05

BLANK = Fault(
    FaultKind.BLANK_PICTURE,
    "The picture is blank or mere noise, so it is unlabelled. Check the lens cover, the light and "
    "the camera's exposure.",
)


def is_blank(frame: Frame) -> bool:
    """A plain wall looks blank too, so depth decides wherever there is any."""
    side = _BLOCKS * _BLOCK_SIDE
    rows, columns = (np.linspace(0, length - 1, side).astype(int) for length in frame.size)
    colors = frame.color[rows].take(columns, axis=1).astype(np.float32)
    means = cv2.resize(colors, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA)
    # Noise alone makes the blocks' means differ by this much. Three times that is still chance.
    noise = np.square(cv2.meanStdDev(colors)[1]).max() / _BLOCK_SIDE**2
    if np.square(cv2.meanStdDev(means)[1]).max() > _LEAST_CONTRAST**2 + 3 * noise:
        return False
    depth = depth_at(frame, (side, side))
    if (depth > 0).mean() < _LEAST_DEPTH_SHARE:
        return True
    # On a plane, inverse depth is linear in the pixel's place.
    places = np.column_stack([*depth.nonzero(), np.ones(np.count_nonzero(depth))])
    fitted = places @ np.linalg.lstsq(places, 1 / depth[depth > 0], rcond=None)[0]
    return bool(
        means.mean() < _DARK and abs(fitted * depth[depth > 0] - 1).mean() > _PLANE_TOLERANCE
    )
