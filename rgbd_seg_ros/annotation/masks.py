"""A label PNG of ids, of palette entries or of colours, to the names of its classes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rgbd_seg_ros.annotation.class_list import BLACK, ClassList, read_class_list
from rgbd_seg_ros.annotation.folder import CLASSES, Manifest
from rgbd_seg_ros.core.classes import BACKGROUND, UNLABELLED, Color, name_key
from rgbd_seg_ros.core.errors import DataError, InputError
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


class MaskReader:
    """Chooses which list says what a mask's values mean, and which gives the bag's `classes`.

    The lists are the drafts' own in `folder`, the one `given` by the user, and CVAT's `labelmap`.
    """

    def __init__(
        self, folder: Path, manifest: Manifest, given: Path | None, labelmap: Path | None
    ) -> None:
        self.classes = self._numbering = listed = read_class_list(given or folder / CLASSES)
        self._given = listed if given else None
        self._seen_ids: set[int] = set()
        drafted = {each.color: each.name for each in manifest.classes if each.color != BLACK}
        self._colors = drafted | listed.colors
        # Where the user gave ids and colours of their own, a palette must not contradict them.
        own = given and listed.has_ids and not listed.colors.items() <= drafted.items()
        self._ids_must_agree = own and not labelmap
        if labelmap:
            self._numbering = read_class_list(labelmap)
            self._colors = self._numbering.colors
            self.classes = listed if given else _with_known_ids(self._numbering, listed)
        self.table = self.classes.table(self._colors)

    def check_numbering(self) -> None:
        """Once all masks are read: refuses ids that could mean two things."""
        numbering, ids = self._numbering, self._seen_ids - {0, UNLABELLED}
        if not ids:
            return
        given = self._given
        if given and given is not numbering and given.has_ids:
            for id_ in ids:
                if given.ids.get(name_key(numbering.names[id_])) != id_:
                    raise DataError(
                        f"The labels hold ids, and labelmap.txt and {given.origin} disagree on "
                        f"id {id_}. Remove the one that is wrong."
                    )
        if numbering.has_ids or numbering.counts_from_zero:
            return
        # Only a list that counts from 1 gives its last class the number of its classes.
        if numbering.lists_background or max(numbering.names) not in ids:
            raise DataError(
                f"The labels hold ids up to {max(ids)}, but {numbering.origin} does not say "
                f"whether {numbering.names[1]!r} is 0 or 1. Write each class's id before its name, "
                "or make `background` the first line if 0 is what you left unpainted."
            )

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
        grey = all(min(color) == max(color) for color in colors)
        if grey and not self._colors.keys() & colors and any(values):
            return Mask(pixels, self._by_id([red for red, _, _ in colors]))
        return Mask(pixels, self._by_color(colors))

    def _from_palette(self, image: Image.Image) -> Mask:
        """Editors renumber a palette, so its colours count if any of them is a class's."""
        values, pixels = _distinct(np.asarray(image))
        stored = (image.getpalette() or []) + [0] * 3 * 256
        palette = list(zip(stored[0::3], stored[1::3], stored[2::3], strict=True))
        colors = [palette[value] for value in values]
        ramp = all(palette[value] == (value,) * 3 for value in values)
        if ramp or not self._colors.keys() & palette:
            # An editor that keeps only the colours in use may have put any entry first.
            if 0 in values and palette[0] != BLACK and BLACK in colors:
                raise InputError(
                    "Its palette is none of the classes', and black is not its entry 0, so its "
                    "ids may have been renumbered. Give each class its colour in the list."
                )
            return Mask(pixels, self._by_id(values))
        painted = [
            n for n, value in enumerate(values) if value != UNLABELLED or colors[n] in self._colors
        ]
        names = self._by_color([colors[n] for n in painted])
        for n, name in zip(painted, names, strict=True):
            by_id = self._numbering.names.get(values[n], name)
            if self._ids_must_agree and self._id_of(by_id) != self._id_of(name):
                raise InputError(
                    f"Its palette entry {values[n]} is {by_id!r} by its id and {name!r} by its "
                    f"colour. Correct {self._numbering.origin}, or leave out its ids or colours."
                )
        return Mask(pixels, names + [None] * (len(values) - len(painted)))

    def _id_of(self, name: str | None) -> int | None:
        return self._numbering.ids.get(name_key(name or ""))

    def _by_id(self, values: list[int]) -> Names:
        names: dict[int, str | None] = {0: BACKGROUND, **self._numbering.names, UNLABELLED: None}
        for value in values:
            if value not in names:
                raise InputError(
                    f"It holds id {value}, which is no class of {self._numbering.origin}: those go "
                    f"up to {max(self._numbering.names)}. Add the class, or correct the labels."
                )
        self._seen_ids.update(values)
        return [names[value] for value in values]

    def _by_color(self, colors: list[Color]) -> Names:
        names = {BLACK: BACKGROUND, **self._colors}
        if unknown := [color for color in colors if color not in names]:
            raise InputError(
                f"It holds colours that are no class's: {len(unknown)}, such as "
                f"{hex_color(unknown[0])}. Give each class its colour in the list, or keep CVAT's "
                "labelmap.txt with the masks. Paint with a hard pencil, and never go through JPEG."
            )
        return [names[color] for color in colors]


def _distinct(pixels: NDArray[Any]) -> tuple[list[int], NDArray[Any]]:
    values = np.unique(pixels)
    return [int(value) for value in values], np.searchsorted(values, pixels)


def _with_known_ids(exported: ClassList, listed: ClassList) -> ClassList:
    """CVAT sorts classes by name. They keep the drafts' ids, unless some were added there."""
    if not exported.ids.keys() <= listed.ids.keys():
        return exported
    kept = [entry for entry in listed.entries if name_key(entry.name) in exported.ids]
    return ClassList(kept, listed.origin)
