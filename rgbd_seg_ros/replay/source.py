"""What a bag and a folder of images both give."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from rgbd_seg_ros.camera.frames import CameraFrame
from rgbd_seg_ros.camera.topics import AUTO
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.messages.types import Message


@dataclass(frozen=True)
class InputSettings:
    """Named as the node's parameters and inputs are."""

    camera: str = AUTO
    color: str | None = None
    depth: str | None = None
    camera_info: str | None = None
    depth_camera_info: str | None = None
    max_time_offset: float | None = None
    assume_registered: bool = False
    depth_to_color: str = ""
    intrinsics: Intrinsics | None = None
    depth_scale: str | None = None


@dataclass(frozen=True)
class Shot:
    """One colour image, not yet decoded."""

    name: str
    """Unique, and fit to name a file."""
    time: int
    """When it was recorded, in nanoseconds."""
    load: Callable[[], tuple[Message, CameraFrame]]
    """Its header and frame. Safe on any thread. Raises if the colour image is unusable."""


class Shots(Protocol):
    def __len__(self) -> int: ...

    def take(self, indices: Iterable[int]) -> Iterator[Shot]:
        """Quickest with rising indices."""

    def rate(self) -> float:
        """Frames a second."""

    def notes(self) -> list[str]:
        """What the user should know about the input, once it has been read."""
