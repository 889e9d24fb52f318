"""Keeps labels from flickering, by carrying probabilities along the picture's motion."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.inference.cuda_graph import CudaGraph
from rgbd_seg_ros.outputs.motion import MotionEstimator, Thumbnail, thumbnail_of
from rgbd_seg_ros.system.jit import Array, kernel

MOST_FRAMES = 6
"""A cell is the mean of its frames so far, in which the past counts as at most this many."""
_LOYALTY = 0.15  # A held class that this frame contests counts more, so that a tie never flaps.
_LONGEST_GAP = 500_000_000


class _Memory(NamedTuple):
    stamp: int
    view: object
    thumbnail: Thumbnail
    probabilities: Tensor
    counts: NDArray[np.float32]


def blend(new: Tensor, held: Tensor, sources: Tensor, shares: Tensor) -> list[Tensor]:
    """The reference. `held` is read at `sources` (hxwx2, x and y), and weighs `shares` (hxw)."""
    height, width, _ = new.shape
    x, y = sources.unbind(2)
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], dim=2)[None]
    planes = held.permute(2, 0, 1)[None]
    moved = F.grid_sample(planes, grid, padding_mode="border", align_corners=False)[0].permute(
        1, 2, 0
    )
    best, winner = moved.max(2, keepdim=True)
    bonus = _LOYALTY * best * (new.gather(2, winner) < new.amax(2, keepdim=True))
    return [torch.lerp(new, moved.scatter_add(2, winner, bonus) / (1 + bonus), shares[..., None])]


@kernel()
def blend_on_cpu(new: Array, held: Array, sources: Array, shares: Array) -> Array:
    height, width, classes = new.shape
    out, one = np.empty_like(new), np.float32(1)
    # Numbers that are not negative order as their bits do, and integer maxima vectorise.
    new_bits, out_bits = new.view(np.int32), out.view(np.int32)
    for row in range(height):
        for column in range(width):
            x = min(max(sources[row, column, 0], np.float32(0)), np.float32(width - 1))
            y = min(max(sources[row, column, 1], np.float32(0)), np.float32(height - 1))
            left, top = int(x), int(y)
            right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
            across, down = x - np.float32(left), y - np.float32(top)
            for k in range(classes):
                upper = held[top, left, k] + across * (held[top, right, k] - held[top, left, k])
                lower = held[bottom, left, k] + across * (
                    held[bottom, right, k] - held[bottom, left, k]
                )
                out[row, column, k] = upper + down * (lower - upper)
            best = new_best = np.int32(0)
            for k in range(classes):
                best = max(best, np.int32(out_bits[row, column, k] & -256 | k))
                new_best = max(new_best, new_bits[row, column, k])
            winner, share = best & 255, shares[row, column]
            bonus = (
                np.float32(_LOYALTY * (new_bits[row, column, winner] < new_best))
                * out[row, column, winner]
            )
            out[row, column, winner] += bonus
            kept = share / (one + bonus)
            for k in range(classes):
                out[row, column, k] = (
                    kept * out[row, column, k] + (one - share) * new[row, column, k]
                )
    return out


class Steadier:
    """Steadies one camera's frames, which must come in order. `Pipeline` holds one.

    What is newly in view takes this frame's label at once. A frame stands alone if it shows another
    scene, or if its stamp is not within 0.5 s after the last.

    Example:
        steadier = Steadier()
        for frame in frames:
            result = segmenter.decode(frame, steadier.carry(frame, segmenter.probabilities(frame)))
    """

    def __init__(self) -> None:
        self._memory: _Memory | None = None
        self._estimate_motion = MotionEstimator()
        self._blend_on_gpu: Callable[..., Sequence[Tensor]] | None = None

    def carry(self, frame: Frame, probabilities: Tensor) -> Tensor:
        """From this frame's rows x columns x classes to their mean over the last frames."""
        last, view = self._memory, (frame.size, probabilities.shape)
        thumbnail, grid = thumbnail_of(frame), (probabilities.shape[1], len(probabilities))
        counts: Array = np.zeros(grid[::-1], np.float32)
        follows = (
            last
            and view == last.view
            and (0 < frame.stamp - last.stamp <= _LONGEST_GAP or frame.stamp == last.stamp == 0)
        )
        if last and follows and (motion := self._estimate_motion(last.thumbnail, thumbnail)):
            sources = _sources(cv2.resize(motion.flow, grid), *motion.known.shape)
            counts = cv2.remap(
                last.counts, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            counts[cv2.resize(motion.known, grid, interpolation=cv2.INTER_NEAREST) == 0] = 0
            probabilities = self._blend(
                probabilities, last.probabilities, sources, counts / (counts + 1)
            )
        counts = np.minimum(counts + 1, MOST_FRAMES)
        self._memory = _Memory(frame.stamp, view, thumbnail, probabilities, counts)
        return probabilities

    def __call__(self, frame: Frame, result: Segmentation, stamp: int) -> Segmentation:
        """Steady finished labels, which tell less than probabilities. `stamp` is in nanoseconds."""
        ids, size = np.array(result.classes.ids, np.uint8), thumbnail_of(frame).grey.shape[::-1]

        def resized(image: Array, size: Sequence[int]) -> Array:
            return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)

        labels, confidence = resized(result.labels, size), resized(result.confidence, size)
        votes = (labels[..., None] == ids) * confidence[..., None].astype(np.float32) / 255
        best, winner = self.carry(replace(frame, stamp=stamp), torch.from_numpy(votes)).max(2)
        coarse, held, certainty = (
            resized(each, frame.size[::-1])
            for each in (labels, ids[winner.numpy()], (255 * best).round().byte().numpy())
        )
        outvoted = (result.labels == coarse) & (held != coarse) & (certainty > 0)
        return replace(
            result,
            labels=np.where(outvoted, held, result.labels),
            confidence=np.where(outvoted, certainty, result.confidence),
        )

    def _blend(self, new: Tensor, held: Tensor, sources: Array, shares: Array) -> Tensor:
        if new.is_cpu:
            arrays = new.contiguous().numpy(), held.contiguous().numpy()
            return torch.from_numpy(blend_on_cpu(*arrays, sources, shares))
        self._blend_on_gpu = self._blend_on_gpu or CudaGraph(blend, new.device)
        return self._blend_on_gpu(new, held, sources, shares)[0]


@kernel()
def _sources(flow: Array, flow_height: int, flow_width: int) -> Array:
    """Where each cell was, from a flow that is measured in the cells of another grid."""
    height, width, _ = flow.shape
    sources = np.empty_like(flow)
    for row in range(height):
        for column in range(width):
            sources[row, column, 0] = column + flow[row, column, 0] * width / flow_width
            sources[row, column, 1] = row + flow[row, column, 1] * height / flow_height
    return sources
