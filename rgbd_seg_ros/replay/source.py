"""What a bag and a folder of images both give."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from rgbd_seg_ros.core.frames import Frame


class StoredFrame(NamedTuple):
    """One colour image, not yet decoded."""

    name: str
    """Unique, and fit to name a file."""
    time: int
    """When it was recorded, in nanoseconds."""
    frame_id: str
    load: Callable[[], Frame]
    """Safe on any thread. Raises if the colour image is unusable."""


class FrameSource(Protocol):
    def __len__(self) -> int: ...

    def take(self, indices: Iterable[int]) -> Iterator[StoredFrame]:
        """Quickest with rising indices."""

    def rate(self) -> float:
        """Frames a second."""

    def notes(self) -> list[str]:
        """What the user should know about the input, once it has been read."""
