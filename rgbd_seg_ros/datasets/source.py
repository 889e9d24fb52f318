"""What every data set's reader gives."""

from collections.abc import Callable
from dataclasses import dataclass

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.frames import LabelledFrame

SPLITS = ("train", "test")


@dataclass(frozen=True)
class Sample:
    name: str
    """Lets the user find the frame that an error is about."""
    load: Callable[[], LabelledFrame]
    """Safe on any thread. Its labels are as NYUDv2 numbers them, with 0 for unlabelled."""


@dataclass(frozen=True)
class Source:
    classes: ClassTable
    splits: dict[str, list[Sample]]
