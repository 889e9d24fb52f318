"""Choosing the frames that are worth labelling."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.replay.source import FrameSource
from rgbd_seg_ros.system.image_files import thumbnail
from rgbd_seg_ros.system.progress import Track

_CANDIDATES_A_FRAME = 8


def spread_frames(source: FrameSource, count: int, track: Track) -> list[int]:
    """Evenly along the change of view, so that minutes of standing still give few frames.

    Frames without depth are taken only where too few have it, and repeats never.
    """
    candidates = np.unique(np.linspace(0, len(source) - 1, _CANDIDATES_A_FRAME * count).round())
    indices = [int(index) for index in candidates]
    seen: dict[bytes, tuple[int, bool, NDArray[np.float32]]] = {}
    for index, stored in zip(
        indices, track(source.take(indices), "Choosing", len(indices)), strict=True
    ):
        with suppress(InputError):
            frame = stored.load()
            small = thumbnail(frame.color)
            seen.setdefault(small.tobytes(), (index, frame.depth is not None, small.astype("f4")))
    if not seen:
        return indices[:count]  # Labelling them reports the cause.
    with_depth = [each for each in seen.values() if each[1]]
    usable = with_depth if len(with_depth) >= count else list(seen.values())
    thumbnails = np.stack([small for _, _, small in usable])
    changes = abs(np.diff(thumbnails, axis=0, prepend=thumbnails[:1])).mean(axis=(1, 2, 3))
    return [usable[position][0] for position in _evenly(np.cumsum(changes), count)]


def _evenly(way: NDArray[np.float32], count: int) -> list[int]:
    """Different positions, as near to equal steps along `way` as there are."""
    count = min(count, len(way))
    positions: list[int] = []
    for step in range(count):
        nearest = int(abs(way - way[-1] * (step + 0.5) / count).argmin())
        earliest = positions[-1] + 1 if positions else 0
        positions.append(min(max(nearest, earliest), len(way) - count + step))
    return positions
