"""CVAT's "Segmentation mask 1.1" format."""

import json
import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import BACKGROUND, ClassTable
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.outputs.class_csv import hex_color
from rgbd_seg_ros.system.image_files import png_bytes

LABELMAP = "labelmap.txt"
CLASS_MASKS = "SegmentationClass"
FRAME_LISTS = "ImageSets/Segmentation"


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
                raise InputError(f"CVAT's {LABELMAP} cannot hold {name!r}. Leave out the : or #.")
        self._archive, self._classes = archive, classes
        # CVAT takes the first class, and object 0, for background.
        entries = sorted(classes, key=lambda entry: entry.name != BACKGROUND)
        self._objects = np.zeros(256, np.uint8)
        self._objects[[entry.id for entry in entries]] = range(len(entries))
        lines = (f"{entry.name}:{','.join(map(str, entry.color))}::\n" for entry in entries)
        archive.writestr(LABELMAP, "# label:color_rgb:parts:actions\n" + "".join(lines))
        self._names: list[str] = []

    def add(self, name: str, labels: NDArray[np.uint8]) -> None:
        self._names.append(name)
        self._archive.writestr(
            f"{CLASS_MASKS}/{name}.png", png_bytes(self._classes.palette[labels])
        )
        # Without objects, background would be imported as a shape over everything else.
        self._archive.writestr(f"SegmentationObject/{name}.png", png_bytes(self._objects[labels]))

    def finish(self) -> None:
        self._archive.writestr(f"{FRAME_LISTS}/default.txt", "\n".join(self._names) + "\n")
