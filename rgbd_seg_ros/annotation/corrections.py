"""Corrected labels and their frames, into a labelled bag."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rgbd_seg_ros.annotation import folder as layout
from rgbd_seg_ros.annotation.cvat import LabelFiles, open_label_files
from rgbd_seg_ros.annotation.masks import Mask, MaskReader
from rgbd_seg_ros.bags.labelled import check_labelled_frame, write_labelled_bag
from rgbd_seg_ros.core.classes import BACKGROUND, ClassTable, name_key
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.system.files import refuse_existing
from rgbd_seg_ros.system.image_files import read_color, read_image
from rgbd_seg_ros.system.progress import Track

_logger = logging.getLogger(__name__)


def import_corrections(
    folder: Path,
    bag: Path,
    labels: Path | None,
    classes: Path | None,
    accept_drafts: bool,
    track: Track,
) -> tuple[int, ClassTable, Counter[int]]:
    """Write the drafts in `folder` as a labelled bag, with the corrected labels.

    `labels` is a folder or a zip file, and `classes` a class list. By default, both are the drafts'
    own. Returns the number of frames, the classes, and in how many frames each id is.
    """
    refuse_existing(bag)
    manifest = layout.read_manifest(folder)
    with open_label_files(labels or folder / layout.LABELS) as files:
        drafts = _drafts_to_take(folder, manifest, files)
        reader = MaskReader(folder, manifest, classes, files.labelmap)
        draft_ids = {name_key(entry.name): entry.id for entry in manifest.classes}

        def frames(step: str) -> Iterator[tuple[LabelledFrame, bool]]:
            for draft in track(drafts, step, len(drafts)):
                yield _load(folder, draft, files, reader, draft_ids)

        unchanged, present = [], Counter[int]()
        for draft, (frame, is_draft) in zip(drafts, frames("Checking"), strict=True):
            unchanged += [draft.name] * is_draft
            present.update(np.unique(frame.labels).tolist())
        reader.check_numbering()
        if not accept_drafts:
            _check_corrected(unchanged, len(drafts), files.origin)
        table = _checked_table(reader, present, files.origin)
        write_labelled_bag(bag, (frame for frame, _ in frames("Writing")), table)
    return len(drafts), table, present


def _drafts_to_take(
    folder: Path, manifest: layout.Manifest, files: LabelFiles
) -> list[layout.Draft]:
    images = folder / layout.IMAGES
    drafts = [draft for draft in manifest.frames if (images / f"{draft.name}.png").exists()]
    if not drafts:
        raise DataError(f"{images} holds none of its frames any more. Restore them.")
    labelled = files.by_stem.keys() | files.listed
    if missing := [draft.name for draft in drafts if draft.name not in labelled]:
        example = f"It holds {next(iter(files.by_stem))}.png. " if files.by_stem else ""
        raise DataError(
            f"{files.origin} has no label PNG for {len(missing)} of {len(drafts)} frames, first "
            f"{missing[0]}.png. {example * (len(missing) == len(drafts))}Name each as its image, "
            f"or delete an image from {images} to leave its frame out."
        )
    if strays := sorted(files.by_stem.keys() - {draft.name for draft in manifest.frames}):
        _logger.warning("Label files of no frame: %d, first %s.png.", len(strays), strays[0])
    return drafts


def _load(
    folder: Path,
    draft: layout.Draft,
    files: LabelFiles,
    reader: MaskReader,
    draft_ids: dict[str, int],
) -> tuple[LabelledFrame, bool]:
    """The frame, and whether its labels are still the model's."""
    name = f"{draft.name}.png"
    color = read_color(folder / layout.IMAGES / name)
    depth = read_image(folder / layout.DEPTH / name) if draft.has_depth else None
    try:
        if draft.name in files.by_stem:
            mask = reader.read(files.by_stem[draft.name])
        else:
            mask = Mask(np.zeros(color.shape[:2], np.uint8), [BACKGROUND])
        is_draft = layout.digest_of(mask.ids(draft_ids)) == draft.digest
        for each in filter(None, mask.names):
            if name_key(each) not in reader.classes.ids:
                stale = "It is an uncorrected draft, made with other classes. " * is_draft
                raise InputError(
                    f"It holds {each!r}, which {reader.classes.origin} lacks. {stale}Add the "
                    "class, paint it over, or make the drafts again with --classes."
                )
        frame = LabelledFrame(color, depth, draft.intrinsics, mask.ids(reader.classes.ids))
        check_labelled_frame(frame, reader.table)
    except InputError as error:
        raise DataError(f"{name} in {files.origin}: {error}") from error
    return frame, is_draft


def _check_corrected(unchanged: list[str], count: int, origin: Path) -> None:
    if len(unchanged) == count:
        raise DataError(
            f"All {count} labels in {origin} are still the model's drafts. Give the corrected ones "
            "with --labels (in CVAT, save before exporting), or add --accept-drafts."
        )
    if unchanged:
        _logger.warning("Still the model's drafts: %s.", ", ".join(unchanged))


def _checked_table(reader: MaskReader, present: Counter[int], origin: Path) -> ClassTable:
    background = reader.classes.background
    own = [entry for entry in reader.table if entry.id != background]
    if not any(present[entry.id] for entry in own):
        raise DataError(
            f"No class is painted in {origin}: all is background, or 255, which is unlabelled. "
            "Paint each class with its id or its colour."
        )
    if absent := [entry.name for entry in own if not present[entry.id]]:
        _logger.warning("No frame has these classes: %s.", ", ".join(absent))
    # Where the user gave 0 to a class, there may be nothing unpainted.
    unneeded = background and not present[background] and not reader.classes.lists_background
    return ClassTable(tuple(own)) if unneeded else reader.table
