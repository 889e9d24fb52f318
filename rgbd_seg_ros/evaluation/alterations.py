"""Labelled frames as another camera would have given them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
from numpy.typing import NDArray

from rgbd_seg_ros.core.frames import LabelledFrame

ZOOM = 1.6


def zoomed(frame: LabelledFrame) -> LabelledFrame:
    """The middle of the frame, at the full size: the view through a longer lens."""
    height, width = frame.size
    top, left = (round(n * (1 - 1 / ZOOM) / 2) for n in frame.size)

    def enlarge(image: NDArray[Any], how: int = cv2.INTER_NEAREST_EXACT) -> NDArray[Any]:
        middle = image[top : height - top, left : width - left]
        return cv2.resize(middle, (width, height), interpolation=how)

    camera = replace(frame.intrinsics, cx=frame.intrinsics.cx - left, cy=frame.intrinsics.cy - top)
    return LabelledFrame(
        enlarge(frame.color, cv2.INTER_CUBIC),
        None if frame.depth is None else enlarge(frame.depth),
        camera.scaled(width / (width - 2 * left), height / (height - 2 * top)),
        enlarge(frame.labels),
    )


ALTERATIONS: dict[str, Callable[[LabelledFrame], LabelledFrame]] = {
    "none": lambda frame: frame,
    "no-depth": lambda frame: replace(frame, depth=None),
    "zoom": zoomed,
    "zoom-fixed-focal": lambda frame: replace(zoomed(frame), intrinsics=frame.intrinsics),
}
