"""A label PNG of ids, of palette entries or of colours, to the names of its classes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rgbd_seg_ros.annotation.class_list import BLACK, ClassList
from rgbd_seg_ros.core.classes import BACKGROUND, UNLABELLED, Color, name_key
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.outputs.class_csv import hex_color
from rgbd_seg_ros.system.image_files import check_header

Names = list[str | None]
"""None is unlabelled."""


class Mask(NamedTuple):
    pixels: NDArray[Any]
    """Indices into `names`."""
    names: Names

    def ids(self, by_key: Mapping[str, int]) -> NDArray[np.uint8]:
        """Names that `by_key` lacks become unlabelled."""
        ids = [by_key.get(name_key(name or ""), UNLABELLED) for name in self.names]
        return np.array(ids, np.uint8).take(self.pixels)


@dataclass
class MaskReader:
    numbering: ClassList
    colors: Mapping[Color, str]
    """What each colour but black means."""
    ids_must_agree: bool
    """Where the user gave ids as well as colours, a palette must not contradict them."""
    seen_ids: set[int] = field(default_factory=set)

    def read(self, path: Path) -> Mask:
        try:
            with path.open("rb") as file:
                check_header(file, "label")
                image = Image.open(file)
                image.load()
        except InputError:
            raise
        except (OSError, ValueError, SyntaxError) as error:
            raise InputError("It is cut or is not an image. Save it again as PNG.") from error
        if image.mode == "P":
            return self._from_palette(image)
        if len(image.getbands()) == 1:
            values, pixels = _distinct(np.asarray(image))
            return Mask(pixels, self._by_id(values))
        rgba = np.array(image.convert("RGBA"))
        rgba[rgba[..., 3] == 0] = 0  # What is transparent was not painted.
        values, pixels = _distinct(rgba.view("<u4")[..., 0] & 0xFFFFFF)
        colors = [(value & 255, value >> 8 & 255, value >> 16) for value in values]
        # Editors save an image of ids as three equal channels.
        if all(map(_is_grey, colors)) and not self.colors.keys() & colors and any(values):
            return Mask(pixels, self._by_id([red for red, _, _ in colors]))
        return Mask(pixels, self._by_color(colors))

    def _from_palette(self, image: Image.Image) -> Mask:
        """Editors renumber a palette, so its colours count if any of them is a class's."""
        values, pixels = _distinct(np.asarray(image))
        stored = (image.getpalette() or []) + [0] * 3 * 256
        palette = list(zip(stored[0::3], stored[1::3], stored[2::3], strict=True))
        colors = [palette[value] for value in values]
        ramp = all(palette[value] == (value,) * 3 for value in values)
        if ramp or not self.colors.keys() & palette:
            # An editor that keeps only the colours in use may have put any entry first.
            if 0 in values and palette[0] != BLACK and BLACK in colors:
                raise InputError(
                    "Its palette is none of the classes', and black is not its entry 0, so its "
                    "ids may have been renumbered. Give each class its colour in the list."
                )
            return Mask(pixels, self._by_id(values))
        painted = [
            n for n, value in enumerate(values) if value != UNLABELLED or colors[n] in self.colors
        ]
        names = self._by_color([colors[n] for n in painted])
        for n, name in zip(painted, names, strict=True):
            by_id = self.numbering.names.get(values[n], name)
            if self.ids_must_agree and self._id_of(by_id) != self._id_of(name):
                raise InputError(
                    f"Its palette entry {values[n]} is {by_id!r} by its id and {name!r} by its "
                    f"colour. Correct {self.numbering.origin}, or leave out its ids or its colours."
                )
        return Mask(pixels, names + [None] * (len(values) - len(painted)))

    def _id_of(self, name: str | None) -> int | None:
        return self.numbering.ids.get(name_key(name or ""))

    def _by_id(self, values: list[int]) -> Names:
        names: dict[int, str | None] = {0: BACKGROUND, **self.numbering.names, UNLABELLED: None}
        for value in values:
            if value not in names:
                raise InputError(
                    f"It holds id {value}, which is no class of {self.numbering.origin}: those go "
                    f"up to {max(self.numbering.names)}. Add the class, or correct the labels."
                )
        self.seen_ids.update(values)
        return [names[value] for value in values]

    def _by_color(self, colors: list[Color]) -> Names:
        names = {BLACK: BACKGROUND, **self.colors}
        if unknown := [color for color in colors if color not in names]:
            raise InputError(
                f"It holds colours that are no class's: {len(unknown)}, such as "
                f"{hex_color(unknown[0])}. Give each class its colour in the list, or keep CVAT's "
                "labelmap.txt with the masks. Paint with a hard pencil, and never go through JPEG."
            )
        return [names[color] for color in colors]


def _is_grey(color: Color) -> bool:
    return min(color) == max(color)


def _distinct(pixels: NDArray[Any]) -> tuple[list[int], NDArray[Any]]:
    values = np.unique(pixels)
    return [int(value) for value in values], np.searchsorted(values, pixels)
