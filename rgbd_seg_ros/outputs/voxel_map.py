"""Labelled frames fused into one map, whose memory grows with the space and not with the frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, name_key
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import Frame, Pose, Segmentation, depth_at
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.system.jit import Array

VOXEL = np.dtype(
    [(axis, "<f4") for axis in "xyz"]
    + [(name, "u1") for name in ("red", "green", "blue", "label", "confidence")]
)
MOST_RANGE = 6.0
"""Metres. Further depth is too noisy to fuse."""
MOST_VOTES = 50_000_000
_AXIS_BITS = 18
_SAMPLES_ACROSS = 320
_STEP_SHARE = 0.05  # Pixels at a step in depth hang between two surfaces.
_FEW_FRAMES = 10


class VoxelMap:
    """Each frame gives one vote, as strong as its confidence, for each class in each voxel.

    People are left out, as they move.

    Args:
        size: A voxel's side, in metres.
    """

    def __init__(self, size: float) -> None:
        self.size, self.frames = size, 0
        self._origin = np.zeros(3)
        # Sorted keys, each a voxel and a label, with their sums of frames and of confidence.
        self._keys, self._sums = np.empty(0, np.int64), np.empty((2, 0), np.float32)
        self._pending: list[tuple[Array, Array]] = []

    def add(self, frame: Frame, result: Segmentation, pose: Pose) -> None:
        """`pose` takes the optical frame to the map's."""
        if not self.frames:
            self._origin = np.floor(pose[:3, 3] / self.size) - 2 ** (_AXIS_BITS - 1)
        self.frames, self._classes = self.frames + 1, result.classes
        step = -(-max(frame.size) // _SAMPLES_ACROSS)
        depth, rays, labels, confidence = (
            image[::step, ::step]
            for image in (
                depth_at(frame, frame.size),
                pixel_rays(frame.intrinsics, *frame.size),
                result.labels,
                result.confidence,
            )
        )
        people = [entry.id for entry in result.classes if name_key(entry.name) == "person"]
        usable = (depth > 0) & (depth <= MOST_RANGE) & ~np.isin(labels, [UNLABELLED, *people])
        usable[1:] &= abs(np.diff(depth, axis=0)) < _STEP_SHARE * depth[1:]
        usable[:, 1:] &= abs(np.diff(depth, axis=1)) < _STEP_SHARE * depth[:, 1:]
        usable &= ~np.isnan(rays[..., 0])
        points = (rays[usable] @ pose[:3, :2].T + pose[:3, 2]) * depth[usable][:, None] + pose[
            :3, 3
        ]
        cells = (np.floor(points / self.size) - self._origin).astype(np.int64)
        if (cells >> _AXIS_BITS).any():
            raise DataError(
                f"The camera is over {self.size * 2 ** (_AXIS_BITS - 1):.0f} m from where it "
                "started. Check the poses, or use larger voxels."
            )
        voxels: Array = (cells[:, 0] << _AXIS_BITS | cells[:, 1]) << _AXIS_BITS | cells[:, 2]
        keys, first = np.unique((voxels << 8) + labels[usable], return_index=True)
        self._pending.append(
            (keys, np.stack([np.ones(len(keys), "f4"), confidence[usable][first]]))
        )
        # Merging only when as much is pending as is held keeps the time in step with the frames.
        if sum(len(keys) for keys, _ in self._pending) > len(self._keys):
            self._merge()

    def voxels(self) -> NDArray[Any]:
        """A `VOXEL` at each one's centre, with its likeliest class. Mere glimpses are left out."""
        self._merge()
        voxels, (frames, weights) = self._keys >> 8, self._sums
        starts = np.flatnonzero(np.diff(voxels, prepend=-1))
        if not len(starts):
            return np.empty(0, VOXEL)
        winners, seen = np.lexsort((-weights, voxels))[starts], np.add.reduceat(frames, starts)
        kept = seen >= (2 if self.frames > _FEW_FRAMES else 1)
        winners, records = winners[kept], np.empty(np.count_nonzero(kept), VOXEL)
        for index, axis in enumerate("xyz"):
            cells = voxels[winners] >> (2 - index) * _AXIS_BITS & 2**_AXIS_BITS - 1
            records[axis] = (cells + self._origin[index] + 0.5) * self.size
        records["label"], records["confidence"] = (
            self._keys[winners] & 255,
            weights[winners] / seen[kept],
        )
        records["red"], records["green"], records["blue"] = self._classes.palette[
            records["label"]
        ].T
        return records

    def _merge(self) -> None:
        keys, sums = zip((self._keys, self._sums), *self._pending, strict=True)
        self._keys, places = np.unique(np.concatenate(keys), return_inverse=True)
        self._sums = np.array([np.bincount(places, row) for row in np.hstack(sums)], np.float32)
        self._pending = []
        if len(self._keys) > MOST_VOTES:
            raise DataError(f"The map is past {MOST_VOTES} voxels. Use larger ones.")
