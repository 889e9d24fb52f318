"""Runs the kernel on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.runtimes.int8.arithmetic import aligned_zeros
from rgbd_seg_ros.inference.runtimes.int8.attention import new_heads
from rgbd_seg_ros.inference.runtimes.int8.packing import pack
from rgbd_seg_ros.inference.runtimes.int8.simd import LANES
from rgbd_seg_ros.inference.runtimes.int8.transformer import Scratch, Tokens, work
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.vit import TAPPED_BLOCKS
from rgbd_seg_ros.models.vit_block import HEAD_WIDTH
from rgbd_seg_ros.system.progress import stage_ended


class Int8Encoder:
    """For one grid of cells, and one call at a time."""

    def __init__(self, model: Model, cells: Size, threads: int) -> None:
        self._weights, self._cells = pack(model, cells), cells
        tiles, width, _ = shape = self._weights.positions.shape
        self._tokens = Tokens(
            aligned_zeros(shape),
            aligned_zeros((tiles, 3 * width, LANES)),
            new_heads(width // HEAD_WIDTH, tiles, cells[0] * cells[1] + 1),
            aligned_zeros((len(TAPPED_BLOCKS), width, tiles * LANES)),
        )
        self._scratches = [
            Scratch(
                aligned_zeros((width, LANES)),
                aligned_zeros((4 * width, LANES)),
                aligned_zeros((width, LANES), np.int32),
            )
            for _ in range(min(threads, tiles))
        ]
        # These sleep between frames. OpenMP's threads would spin on cores that are needed next.
        self._helpers = ThreadPoolExecutor(threads, "encoder")
        self._finish_call: Callable[[], None] | None = None

    def __call__(self, color: NDArray[np.uint8]) -> NDArray[np.float32]:
        """From HxWx3 bytes to taps x channels x rows x columns, valid until the next call."""
        if self._finish_call:  # Ctrl-C cut it short, and its helpers may still use the tokens.
            self._finish_call()
        rows = np.ascontiguousarray(color).reshape(len(color), -1)
        share = partial(work, rows, self._weights, self._tokens)
        # A helper that starts too late finds these counts spent, and touches nothing.
        counts = np.zeros(2, np.int64)
        self._finish_call = partial(share, self._scratches[0], counts)
        for scratch in self._scratches[1:]:
            self._helpers.submit(share, scratch, counts)
        self._finish_call()
        self._finish_call = None
        stage_ended("encoder")
        taps = self._tokens.taps[..., : self._cells[0] * self._cells[1]]
        return taps.reshape(*taps.shape[:2], *self._cells)
