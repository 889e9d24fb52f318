"""What goes into a model and what comes out."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.depth import Depth, depth_in_metres, refuse_float_millimetres
from rgbd_seg_ros.core.errors import Fault, InputError
from rgbd_seg_ros.core.intrinsics import Intrinsics

MAX_SIDE = 8192
MAX_ASPECT_RATIO = 16
_ASPECT_TOLERANCE = 0.02


Pose = NDArray[np.float64]
"""4x4. It takes points from a child frame to its parent."""


class NamedPose(NamedTuple):
    """The optical frame's pose in the TF frame of this name. None while TF does not tell it."""

    name: str
    pose: Pose | None


@dataclass(frozen=True)
class Frame:
    """One moment of one camera.

    Args:
        color: Height x width x 3, uint8 RGB.
        depth: uint16 millimetres or float metres, registered to `color`, at any size. Or None.
        intrinsics: Those of `color`.
        stamp: When it was taken, in nanoseconds. 0 is unknown.
        mount: The pose of the optical frame in the robot's upright base frame, if it is known.
        pose: The pose of the optical frame in a fixed, upright frame such as odom.

    Example:
        >>> frame = Frame(color, depth, Intrinsics(525, 525, 319.5, 239.5), stamp=time.time_ns())
    """

    color: NDArray[np.uint8]
    depth: Depth | None
    intrinsics: Intrinsics
    _: KW_ONLY
    stamp: int = 0
    mount: Pose | None = None
    pose: Pose | None = None
    world: NamedPose | None = None
    """The fixed frame that objects are tracked in, if not that of `pose`. It may be tilted."""
    target: NamedPose | None = None
    """The frame in which objects are given, if not `world`."""
    calibrated: bool = True
    """False where `intrinsics` are a guess. There is no depth then."""
    body_axes: bool = False
    """Whether 3D outputs have x forward, y left and z up, and not the optical frame's axes."""
    faults: tuple[Fault, ...] = ()
    """What went wrong as the frame was read, such as the reason why it has no depth."""

    @property
    def size(self) -> tuple[int, int]:
        """Height, width."""
        return self.color.shape[0], self.color.shape[1]


@dataclass(frozen=True)
class LabelledFrame(Frame):
    labels: NDArray[np.uint8]
    """Class ids at the size of `color`, or `UNLABELLED`."""


@dataclass(frozen=True)
class Segmentation:
    """One frame's labels, with the table that names them."""

    labels: NDArray[np.uint8]
    """Class ids at the colour image's size."""
    confidence: NDArray[np.uint8]
    """The probability of each label; 255 is certain."""
    classes: ClassTable
    faults: tuple[Fault, ...] = ()


def check_sides(width: int, height: int, kind: str) -> None:
    image = f"The {width}x{height} {kind} image"
    if width == 0 or height == 0:
        raise InputError(f"{image} is empty. Check that the camera is streaming.")
    if max(width, height) > MAX_SIDE:
        raise InputError(f"{image} is too large. Use at most {MAX_SIDE} pixels a side.")


def same_shape(frame: Frame, depth: Depth) -> bool:
    (height, width), (depth_height, depth_width) = frame.size, depth.shape
    return bool(abs(depth_width * height / (depth_height * width) - 1) <= _ASPECT_TOLERANCE)


def check_same_view(frame: Frame, depth: Depth, fix: str) -> None:
    if not same_shape(frame, depth):
        (height, width), (depth_height, depth_width) = frame.size, depth.shape
        raise InputError(
            f"Depth is {depth_width}x{depth_height} and colour {width}x{height}, so they cannot "
            f"show the same view. {fix}"
        )


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return f"a {type(value).__name__}"


def check_size(height: int, width: int) -> None:
    if not 0 < max(height, width) <= min(MAX_SIDE, MAX_ASPECT_RATIO * min(height, width)):
        raise InputError(
            f"The colour image is {width}x{height}. Use 1 to {MAX_SIDE} pixels a side, and an "
            f"aspect ratio of at most {MAX_ASPECT_RATIO}."
        )


def check_frame(frame: Frame) -> None:
    color, depth = frame.color, frame.depth
    if not isinstance(color, np.ndarray) or color.dtype != np.uint8 or color.shape[2:] != (3,):
        raise InputError(
            f"Colour is {_describe(color)}. Give a height x width x 3 uint8 RGB array."
        )
    height, width = frame.size
    check_size(height, width)
    if not isinstance(frame.intrinsics, Intrinsics):
        raise InputError(
            f"Intrinsics are {_describe(frame.intrinsics)}. Give Intrinsics(fx, fy, cx, cy)."
        )
    if depth is None:
        return
    usable = isinstance(depth, np.ndarray) and (
        depth.dtype.kind == "f" or depth.dtype.str[1:] == "u2"
    )
    if not usable or depth.ndim != 2 or not depth.size:
        raise InputError(
            f"Depth is {_describe(depth)}. Give a height x width array of float metres or uint16 "
            "millimetres, or None."
        )
    check_same_view(frame, depth, "Give depth that is registered to colour, or None.")
    refuse_float_millimetres(depth)


def depth_at(frame: Frame, size: tuple[int, int]) -> NDArray[np.float32]:
    """Metres at this height and width, 0 in holes. Nearest pixels never blend a hole or an edge."""
    if frame.depth is None:
        return np.zeros(size, np.float32)
    if frame.depth.shape == size:
        return depth_in_metres(frame.depth)
    rows, columns = (
        (2 * np.arange(size[axis]) + 1) * frame.depth.shape[axis] // (2 * size[axis])
        for axis in (0, 1)
    )
    return depth_in_metres(frame.depth[rows].take(columns, axis=1))
