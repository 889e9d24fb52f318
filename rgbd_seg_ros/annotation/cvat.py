"""Label files out and back, in CVAT's "Segmentation mask 1.1" format or as bare PNG files."""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import BACKGROUND, ClassTable
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.outputs.class_csv import hex_color
from rgbd_seg_ros.system.image_files import png_bytes

_LABELMAP = "labelmap.txt"
_CLASS_MASKS = "SegmentationClass"
_FRAME_LISTS = "ImageSets/Segmentation"


def write_label_definitions(path: Path, classes: ClassTable) -> None:
    """For the Raw tab of a task's labels. CVAT adds background itself."""
    labels = [
        {"name": entry.name, "color": hex_color(entry.color), "type": "any", "attributes": []}
        for entry in classes
        if entry.name != BACKGROUND
    ]
    path.write_text(json.dumps(labels, indent=2, ensure_ascii=False), "utf-8")


class MaskArchive:
    def __init__(self, archive: zipfile.ZipFile, classes: ClassTable) -> None:
        for name in classes.names:
            if ":" in name or name.startswith("#"):
                raise InputError(f"CVAT's {_LABELMAP} cannot hold {name!r}. Leave out the : or #.")
        self._archive, self._classes = archive, classes
        # CVAT takes the first class, and object 0, for background.
        entries = sorted(classes, key=lambda entry: entry.name != BACKGROUND)
        self._objects = np.zeros(256, np.uint8)
        self._objects[[entry.id for entry in entries]] = range(len(entries))
        lines = (f"{entry.name}:{','.join(map(str, entry.color))}::\n" for entry in entries)
        archive.writestr(_LABELMAP, "# label:color_rgb:parts:actions\n" + "".join(lines))
        self._names: list[str] = []

    def add(self, name: str, labels: NDArray[np.uint8]) -> None:
        self._names.append(name)
        self._archive.writestr(
            f"{_CLASS_MASKS}/{name}.png", png_bytes(self._classes.palette[labels])
        )
        # Without objects, background would be imported as a shape over everything else.
        self._archive.writestr(f"SegmentationObject/{name}.png", png_bytes(self._objects[labels]))

    def finish(self) -> None:
        self._archive.writestr(f"{_FRAME_LISTS}/default.txt", "\n".join(self._names) + "\n")


class LabelFiles:
    """The PNG files under `root`, by their stems. Messages name it as `origin`."""

    def __init__(self, root: Path, origin: Path) -> None:
        self.origin = origin
        # A Mac's archives hold a hidden twin of each file.
        files = sorted(file for file in root.rglob("[!.]*") if file.is_file())
        pngs = [file for file in files if file.suffix.lower() == ".png"]
        masks = [file for file in pngs if _CLASS_MASKS in file.relative_to(root).parts] or pngs
        self.by_stem: dict[str, Path] = {}
        for mask in masks:
            if (first := self.by_stem.setdefault(mask.stem, mask)) != mask:
                raise DataError(
                    f"{origin} holds both {first.relative_to(root)} and {mask.relative_to(root)}. "
                    "Give --labels the folder that holds the labels alone."
                )
        labelmaps = [file for file in files if file.name == _LABELMAP]
        labelmaps += root.absolute().parent.glob(_LABELMAP) if root.name == _CLASS_MASKS else []
        if len({file.read_bytes() for file in labelmaps}) > 1:
            raise DataError(f"{origin} holds several different {_LABELMAP}. Give one export.")
        self.labelmap = labelmaps[0] if labelmaps else None
        lists = [file for file in files if file.match(f"{_FRAME_LISTS}/*.txt")]
        try:
            lines = [line for file in lists for line in file.read_text("utf-8-sig").splitlines()]
        except UnicodeDecodeError as error:
            raise DataError(
                f"A list in {_FRAME_LISTS} of {origin} is not UTF-8 text. Save it as that."
            ) from error
        self.listed = {line.strip().rpartition("/")[2] for line in lines}
        """CVAT can list a frame in which nothing is painted, and give it no file."""


@contextmanager
def open_label_files(path: Path) -> Iterator[LabelFiles]:
    if path.is_dir():
        yield LabelFiles(path, path)
        return
    with tempfile.TemporaryDirectory(prefix="rgbd-seg-") as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(scratch)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(
                f"Cannot read the labels in {path}: {error}. Give a folder of PNG files, or the "
                "zip file that CVAT exports as Segmentation mask 1.1."
            ) from error
        yield LabelFiles(Path(scratch), path)
