"""The frames that a model labels best and worst."""

from typing import NamedTuple

import numpy as np

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.frames import LabelledFrame, Segmentation

_SHOWN = 5


class Scored(NamedTuple):
    accuracy: float
    """In percent."""
    number: int
    """In the bag, from 1."""
    frame: LabelledFrame
    result: Segmentation


class Gallery:
    def __init__(self) -> None:
        self._kept: list[Scored] = []

    def add(self, number: int, frame: LabelledFrame, result: Segmentation) -> None:
        if labelled := np.count_nonzero(frame.labels != UNLABELLED):
            accuracy = float(100 * np.count_nonzero(frame.labels == result.labels) / labelled)
            self._kept = sorted([*self._kept, Scored(accuracy, number, frame, result)])
            del self._kept[_SHOWN:-_SHOWN]

    @property
    def worst(self) -> list[Scored]:
        return self._kept[: len(self._kept) // 2]

    @property
    def best(self) -> list[Scored]:
        return self._kept[len(self._kept) // 2 :][::-1]
