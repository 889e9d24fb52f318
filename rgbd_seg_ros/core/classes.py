"""The class table: the one source of every label's id, name and colour."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import InputError

UNLABELLED = 255
BACKGROUND = "background"
"""The class of all that a user left unpainted."""

FLOORS = ("floor", "floor mat")
SURFACES = ("wall", *FLOORS, "ceiling")
"""The classes that bound a room, and are no objects."""

Color = tuple[int, int, int]


def name_key(name: str) -> str:
    """The same for "Floor_Mat" and "floor mat"."""
    return " ".join(name.casefold().replace("_", " ").split())


@dataclass(frozen=True)
class SemanticClass:
    id: int
    name: str
    color: Color
    """Red, green and blue, 0 to 255."""


@dataclass(frozen=True)
class ClassTable:
    """Classes in the order of a model's output channels."""

    entries: tuple[SemanticClass, ...]

    def __post_init__(self) -> None:
        if not self.entries:
            raise InputError("The class table is empty. List at least one class.")
        for kind, values in (("id", self.ids), ("name", self.names)):
            if repeated := [value for value, count in Counter(values).items() if count > 1]:
                raise InputError(f"Class {kind} {repeated[0]!r} is used twice. Make it unique.")
        for entry in self:
            if not 0 <= entry.id < UNLABELLED:
                raise InputError(
                    f"Class {entry.name!r} has id {entry.id}. Use 0 to 254: 255 means unlabelled."
                )
            if len(entry.color) != 3 or not all(0 <= part <= 255 for part in entry.color):
                raise InputError(
                    f"Class {entry.name!r} has colour {entry.color}. Use three values of 0 to 255."
                )

    def __iter__(self) -> Iterator[SemanticClass]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(entry.id for entry in self)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self)

    @property
    def colors(self) -> tuple[Color, ...]:
        return tuple(entry.color for entry in self)

    @cached_property
    def palette(self) -> NDArray[np.uint8]:
        """256x3 RGB by id. Ids outside the table are black."""
        palette = np.zeros((256, 3), np.uint8)
        palette[list(self.ids)] = self.colors
        return palette

    @cached_property
    def channels(self) -> NDArray[np.uint8]:
        """The output channel of each of the 256 ids. Ids outside the table get `UNLABELLED`."""
        channels = np.full(256, UNLABELLED, np.uint8)
        channels[list(self.ids)] = np.arange(len(self))
        return channels
