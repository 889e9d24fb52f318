"""A data set to one labelled bag a split."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rgbd_seg_ros.bags.labelled import check_labelled_frame, write_labelled_bag
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.nyudv2 import LABEL_SETS
from rgbd_seg_ros.datasets import nyudv2, sunrgbd
from rgbd_seg_ros.datasets.source import Sample, Source
from rgbd_seg_ros.system.files import atomic_output
from rgbd_seg_ros.system.parallel import map_ahead
from rgbd_seg_ros.system.progress import Track

# Beyond this the one thread that writes is the limit.
_MAX_THREADS = 16


def convert_source(source: Source, folder: Path, class_count: int | None, track: Track) -> None:
    """Write all the bags or none. With no `class_count`, the classes are the data set's own.

    `track(frames, split, count)` passes the frames on, and can show progress.
    """
    offered = [count for count in LABEL_SETS if count <= len(source.classes)]
    class_count = len(source.classes) if class_count is None else class_count
    if class_count not in offered:
        raise InputError(
            f"This data set has no labels with {class_count} classes. "
            f"Choose one of: {', '.join(map(str, offered))}."
        )
    label_set = LABEL_SETS[class_count]

    def load(sample: Sample) -> LabelledFrame:
        frame = sample.load()
        try:
            check_labelled_frame(frame, source.classes, unlabelled=0)
        except InputError as error:
            raise DataError(f"{sample.name}: {error}") from error
        return replace(frame, labels=label_set.from_published[frame.labels])

    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ExitStack() as stack:
        paths = {
            split: stack.enter_context(atomic_output(folder / split)) for split in source.splits
        }
        for split, samples in source.splits.items():
            frames = track(map_ahead(load, samples, threads), split, len(samples))
            write_labelled_bag(paths[split], frames, label_set.classes)


def read_source(path: Path) -> Source:
    """The data set at `path`, which its layout tells. No frame is loaded yet."""
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if path.suffix == ".mat":
        return nyudv2.read_nyudv2_official(path)
    if nyudv2.splits_in(path):
        return nyudv2.read_nyudv2_folder(path)
    if (path / nyudv2.LABELLED_FILE).is_file():
        return nyudv2.read_nyudv2_official(path / nyudv2.LABELLED_FILE)
    if (path / sunrgbd.FRAMES_FOLDER).is_dir():
        return sunrgbd.read_sunrgbd(path)
    raise DataError(
        f"{path} is nothing that can be converted. Give one bag, a folder of drafts with its "
        f"drafts.json, or the folder that holds train/rgb/ or test/rgb/, "
        f"{nyudv2.LABELLED_FILE}, or SUNRGBD/ and SUNRGBDtoolbox/."
    )
