"""Keeps labels from flickering with sensor noise, wherever the picture stands still."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.system.jit import Array, kernel

MOST_VOTES = 3
"""So a label that changes in a still picture comes through in this many frames."""
_LONGEST_GAP = 500_000_000
_BLOCKS_ACROSS = 80
_MOVED_LEVELS = 5  # In a block's mean, which sensor noise hardly changes.
_AROUND = np.ones((5, 5), np.uint8)
# Past this share the camera is moving, and so are plain walls that look as they did.
_MOST_MOVED = 0.5


class _Held(NamedTuple):
    thumbnail: NDArray[np.uint8]
    """Each block as it was when it last moved, so that slow motion adds up."""
    labels: NDArray[np.uint8]
    confidence: NDArray[np.uint8]
    votes: NDArray[np.uint8]


@kernel()
def _vote(new: tuple[Array, Array], moved: Array, held: tuple[Array, Array, Array]) -> None:
    """Each frame adds a vote for the held label, or takes one. The last vote lost replaces it."""
    for n in range(len(moved)):
        agrees, votes = new[0][n] == held[0][n], np.uint8(0 if moved[n] else held[2][n])
        taken = agrees | (votes <= 1)
        held[0][n] = new[0][n] if taken else held[0][n]
        held[1][n] = new[1][n] if taken else held[1][n]
        held[2][n] = min(votes + 1, MOST_VOTES) if agrees else max(votes - 1, 1)


class Steadier:
    """For one camera's frames, in order."""

    def __init__(self) -> None:
        self._held: _Held | None = None
        self._view: object = None
        self._stamp = 0

    def __call__(self, frame: Frame, result: Segmentation, stamp: int) -> Segmentation:
        """`stamp` is in nanoseconds."""
        thumbnail, view = (
            _thumbnail(frame.color),
            (frame.size, frame.intrinsics, frame.depth is None),
        )
        follows = view == self._view and 0 < stamp - self._stamp <= _LONGEST_GAP
        held, self._view, self._stamp = self._held, view, stamp
        if held and follows:
            changed = cv2.absdiff(thumbnail, held.thumbnail).max(2) > _MOVED_LEVELS
            moved = cv2.dilate(changed.view(np.uint8), _AROUND)
            if moved.mean() <= _MOST_MOVED:
                cv2.copyTo(thumbnail, moved, held.thumbnail)
                pixels = cv2.resize(moved, frame.size[::-1], interpolation=cv2.INTER_NEAREST)
                new = result.labels.ravel(), result.confidence.ravel()
                _vote(new, pixels.ravel(), (held[1].ravel(), held[2].ravel(), held[3].ravel()))
                return Segmentation(held.labels.copy(), held.confidence.copy(), result.classes)
        labels = result.labels
        self._held = _Held(thumbnail, labels.copy(), result.confidence.copy(), np.ones_like(labels))
        return result


def _thumbnail(color: NDArray[np.uint8]) -> NDArray[np.uint8]:
    small: Array = color
    while small.shape[1] >= 2 * _BLOCKS_ACROSS:  # Halving is OpenCV's fastest way to average.
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    return small.copy()
