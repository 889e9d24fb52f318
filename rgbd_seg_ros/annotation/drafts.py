"""Frames, with the model's labels as a first draft of the user's."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from rgbd_seg_ros.annotation import folder as layout
from rgbd_seg_ros.annotation.class_files import Entry
from rgbd_seg_ros.annotation.class_list import ClassList
from rgbd_seg_ros.annotation.cvat import MaskArchive, write_label_definitions
from rgbd_seg_ros.core.classes import BACKGROUND, UNLABELLED, ClassTable, name_key
from rgbd_seg_ros.core.depth import depth_in_millimetres
from rgbd_seg_ros.core.frames import LabelledFrame, depth_at
from rgbd_seg_ros.outputs.class_csv import write_class_csv
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.replay.source import StoredFrame
from rgbd_seg_ros.system.files import atomic_output
from rgbd_seg_ros.system.image_files import png_bytes


class DraftClasses:
    """The user's classes, or with no list the model's, and which the model can draft."""

    def __init__(self, model: ClassTable, wanted: ClassList | None) -> None:
        wanted = wanted or ClassList([Entry(each.name, each.id) for each in model], Path())
        # The first of those that share a colour keeps it.
        colors = {entry.color: entry.name for entry in reversed(model.entries) if any(entry.color)}
        self.table = wanted.table(colors)
        self.from_model = np.full(256, wanted.background, np.uint8)
        for entry in model:
            if (id_ := wanted.ids.get(name_key(entry.name), UNLABELLED)) != UNLABELLED:
                self.from_model[entry.id] = id_
        own = [entry for entry in self.table if entry.name != BACKGROUND]
        self.undrafted = [entry.name for entry in own if entry.id not in self.from_model]


class DraftSink:
    tracks = False

    def __init__(
        self, folder: Path, prefix: str, classes: DraftClasses, masks: MaskArchive
    ) -> None:
        self._folder, self._prefix, self._classes, self._masks = folder, prefix, classes, masks
        self.drafts: list[layout.Draft] = []

    def render(self, stored: StoredFrame, result: Result) -> LabelledFrame:
        frame = result.frame
        depth = None if frame.depth is None else depth_in_millimetres(depth_at(frame, frame.size))
        labels = self._classes.from_model[result.labels]
        return LabelledFrame(frame.color, depth, frame.intrinsics, labels)

    def write(self, stored: StoredFrame, rendered: LabelledFrame) -> None:
        name, depth, labels = f"{self._prefix}_{stored.name}", rendered.depth, rendered.labels
        (self._folder / layout.IMAGES / f"{name}.png").write_bytes(png_bytes(rendered.color))
        if depth is not None:
            (self._folder / layout.DEPTH / f"{name}.png").write_bytes(png_bytes(depth))
        indexed = Image.fromarray(labels)
        indexed.putpalette(
            self._classes.table.palette[: max(self._classes.table.ids) + 1].tobytes()
        )
        indexed.save(self._folder / layout.LABELS / f"{name}.png")
        self._masks.add(name, labels)
        digest = layout.digest_of(labels)
        self.drafts.append(layout.Draft(name, rendered.intrinsics, depth is not None, digest))


@contextmanager
def draft_sink(path: Path, bag: Path, classes: DraftClasses) -> Iterator[DraftSink]:
    # With the bag in a frame's name, labels that were made for another bag match nothing.
    prefix = re.sub(r"[^\w-]", "_", bag.resolve().name.partition(".")[0])
    with atomic_output(path) as folder:
        for part in (layout.IMAGES, layout.DEPTH, layout.LABELS):
            (folder / part).mkdir(parents=True)
        with zipfile.ZipFile(folder / layout.CVAT_MASKS, "w") as archive:
            masks = MaskArchive(archive, classes.table)
            sink = DraftSink(folder, prefix, classes, masks)
            yield sink
            masks.finish()
        write_class_csv(folder / layout.CLASSES, classes.table)
        write_label_definitions(folder / layout.CVAT_LABELS, classes.table)
        layout.write_manifest(folder, layout.Manifest(classes.table.entries, tuple(sink.drafts)))
