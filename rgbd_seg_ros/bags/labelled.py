"""Labelled bags: a camera's topics, plus the true labels and their class table."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from rgbd_seg_ros.bags.decoding import decode
from rgbd_seg_ros.bags.message_types import TYPES, header_at
from rgbd_seg_ros.bags.recording import Recording, open_recording
from rgbd_seg_ros.bags.writer import new_bag
from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable
from rgbd_seg_ros.core.depth import depth_in_millimetres, refuse_float_millimetres
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.messages.camera_info import camera_info_message, intrinsics_from_message
from rgbd_seg_ros.messages.class_table import class_table_message, classes_from_message
from rgbd_seg_ros.messages.images import (
    color_from_message,
    depth_from_message,
    image_message,
    labels_from_message,
)
from rgbd_seg_ros.messages.types import Message

COLOR_TOPIC = "/camera/camera/color/image_raw"
DEPTH_TOPIC = "/camera/camera/aligned_depth_to_color/image_raw"
CAMERA_INFO_TOPIC = "/camera/camera/color/camera_info"
LABEL_TOPIC = "/ground_truth/label"
CLASSES_TOPIC = "/ground_truth/classes"
FRAME_ID = "camera_color_optical_frame"
# Slow enough for a node on a CPU to label every frame of a replay.
FRAME_NANOSECONDS = 200_000_000

_REQUIRED_TYPES = {
    LABEL_TOPIC: "sensor_msgs/msg/Image",
    CLASSES_TOPIC: "rgbd_seg_ros/msg/ClassTable",
    COLOR_TOPIC: "sensor_msgs/msg/Image",
    CAMERA_INFO_TOPIC: "sensor_msgs/msg/CameraInfo",
}


class LabelledBag:
    """A labelled bag's frames. Each pass reads them from disk in order, one at a time.

    A `LabelledFrame` has `color` (HxWx3 uint8, RGB), `depth` (HxW uint16 millimetres, or None),
    `intrinsics` and `labels` (HxW uint8 class ids; 255 is unlabelled). Its arrays are read-only.

    Args:
        path: The bag's folder or file.

    Attributes:
        classes: The ids, names and colours of its classes.

    Raises:
        DataError: The bag is cut or is not a labelled bag, or a frame in it is not sound.

    Example:
        bag = LabelledBag("bags/train")
        print(len(bag), bag.classes.names)
        for frame in bag:
            print(frame.labels.shape)
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        with open_recording(self.path) as recording:
            _check_whole(recording)
            for topic, typename in _REQUIRED_TYPES.items():
                if topic not in recording.counts(typename):
                    raise DataError(
                        f"{path} is not a labelled bag: it has no {typename} on {topic}. "
                        "Make one with `rgbd-seg convert`."
                    )
            self._length = recording.counts(_REQUIRED_TYPES[LABEL_TOPIC])[LABEL_TOPIC]
            tables = [table for _, table in _read(recording, [CLASSES_TOPIC])]
        try:
            distinct = set(map(classes_from_message, tables))
        except InputError as error:
            raise DataError(f"{CLASSES_TOPIC} of {path}: {error}") from error
        if len(distinct) != 1:
            raise DataError(f"{path} holds {len(distinct)} class tables. Make it again with one.")
        (self.classes,) = distinct

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[LabelledFrame]:
        topics = (COLOR_TOPIC, DEPTH_TOPIC, CAMERA_INFO_TOPIC, LABEL_TOPIC)
        count = 0
        with open_recording(self.path) as recording:
            runs = groupby(_read(recording, topics), lambda item: item[1].header.stamp)
            for messages in (dict(run) for _, run in runs):
                if LABEL_TOPIC in messages:
                    count += 1
                    try:
                        yield _frame(messages, self.classes)
                    except InputError as error:
                        raise DataError(f"Frame {count} of {self.path}: {error}") from error
        if count != len(self):
            raise DataError(
                f"{self.path} lists {len(self)} labels, but holds {count} with stamps of their "
                "own. Make it again with `rgbd-seg convert`."
            )


def write_labelled_bag(
    path: Path | str, frames: Iterable[LabelledFrame], classes: ClassTable
) -> None:
    """Write a bag for `train` and `eval`. It appears whole or not at all.

    Args:
        path: The bag's folder, which must not exist.
        frames: Taken one at a time, with the shapes that `LabelledBag` gives. Depth can also be
            float metres.
        classes: Must hold every id in the labels but 255.

    Raises:
        DataError: A frame's images differ in size or hold an unknown id, or writing fails.

    Example:
        bag = LabelledBag("bags/train")
        with_beds = (frame for frame in bag if (frame.labels == 4).any())
        write_labelled_bag("bags/beds", with_beds, bag.classes)
    """
    with new_bag(Path(path)) as bag:
        table = class_table_message(TYPES, classes)
        bag.write(CLASSES_TOPIC, table, FRAME_NANOSECONDS, latched=True)
        count = 0
        for count, frame in enumerate(frames, start=1):
            try:
                check_labelled_frame(frame, classes)
            except InputError as error:
                raise DataError(f"Frame {count} for {path}: {error}") from error
            stamp = count * FRAME_NANOSECONDS
            for topic, message in _messages(frame, stamp):
                bag.write(topic, message, stamp)
        if not count:
            raise DataError(f"There are no frames to write to {path}. Give at least one.")


def _check_whole(recording: Recording) -> None:
    for problem in recording.damage.values():
        raise DataError(f"{problem} Copy or make the bag again.")


def _read(recording: Recording, topics: Collection[str]) -> Iterator[tuple[str, Message]]:
    try:
        for record in recording.records(topics):
            yield record.topic, decode(record)
    except InputError as error:
        raise DataError(f"{recording.path}: {error}") from error
    _check_whole(recording)


def _frame(messages: dict[str, Message], classes: ClassTable) -> LabelledFrame:
    for topic in (COLOR_TOPIC, CAMERA_INFO_TOPIC):
        if topic not in messages:
            raise InputError(
                f"No message on {topic} has the label's stamp. Write each frame's messages "
                "together, under one stamp."
            )
    color = color_from_message(messages[COLOR_TOPIC])
    frame = LabelledFrame(
        color,
        depth_from_message(messages[DEPTH_TOPIC]) if DEPTH_TOPIC in messages else None,
        intrinsics_from_message(messages[CAMERA_INFO_TOPIC], color.shape[1], color.shape[0]),
        labels_from_message(messages[LABEL_TOPIC]),
    )
    check_labelled_frame(frame, classes)
    return frame


def _messages(frame: LabelledFrame, nanoseconds: int) -> Iterator[tuple[str, Message]]:
    header = header_at(nanoseconds, FRAME_ID)
    height, width = frame.labels.shape
    yield CAMERA_INFO_TOPIC, camera_info_message(TYPES, header, frame.intrinsics, width, height)
    yield COLOR_TOPIC, image_message(TYPES, header, frame.color, "rgb8")
    if frame.depth is not None:
        millimetres = depth_in_millimetres(frame.depth)
        yield DEPTH_TOPIC, image_message(TYPES, header, millimetres, "16UC1")
    yield LABEL_TOPIC, image_message(TYPES, header, frame.labels, "mono8")


def check_labelled_frame(
    frame: LabelledFrame, classes: ClassTable, unlabelled: int = UNLABELLED
) -> None:
    """Raise InputError unless the images' types, sizes and ids suit a labelled bag."""
    color, depth, labels = frame.color, frame.depth, frame.labels
    if color.dtype != np.uint8 or color.shape[2:] != (3,):
        raise InputError(f"Colour is {color.dtype} of shape {color.shape}. Use 8-bit RGB.")
    if labels.dtype != np.uint8 or labels.ndim != 2:
        raise InputError(
            f"Labels are {labels.dtype} of shape {labels.shape}. Use one 8-bit channel of ids."
        )
    if depth is not None and (
        depth.ndim != 2 or (depth.dtype != np.uint16 and depth.dtype.kind != "f")
    ):
        raise InputError(
            f"Depth is {depth.dtype} of shape {depth.shape}. Use one channel of 16-bit "
            "millimetres or float metres."
        )
    if depth is not None:
        refuse_float_millimetres(depth)
    for name, image in (("depth", depth), ("label", labels)):
        if image is not None and image.shape != color.shape[:2]:
            raise InputError(
                f"The {name} image is {image.shape[1]}x{image.shape[0]}, but colour is "
                f"{color.shape[1]}x{color.shape[0]}. Give both the same size."
            )
    present = np.flatnonzero(np.bincount(labels.ravel()))
    if unknown := sorted(set(present.tolist()) - {unlabelled, *classes.ids}):
        raise InputError(
            f"The labels hold id {unknown[0]}, which is none of the {len(classes)} classes. "
            "Correct the labels or the class table."
        )
