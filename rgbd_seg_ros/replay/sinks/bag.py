"""The node's topics, as a bag."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rgbd_seg_ros.bags.copying import Copier
from rgbd_seg_ros.bags.message_types import TYPES, header_at
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.writer import BagWriter, new_bag
from rgbd_seg_ros.messages.class_table import class_table_message, label_info_message
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.replay.source import StoredFrame

_logger = logging.getLogger(__name__)

_PREFIX = "/segmentation/"
LATCHED_OUTPUTS = ("classes", "label_info")


class BagSink:
    def __init__(
        self, bag: BagWriter, names: Sequence[str], label_filter: LabelFilter, copier: Copier | None
    ) -> None:
        self._bag, self._names, self._label_filter, self._copier = bag, names, label_filter, copier
        self.tracks = any(OUTPUTS[name].tracks for name in names)
        self._started = False

    def render(self, stored: StoredFrame, result: Result) -> dict[str, Message | None]:
        header = header_at(result.frame.stamp, stored.frame_id)
        return {name: OUTPUTS[name].message(TYPES, header, result) for name in self._names}

    def write(self, stored: StoredFrame, rendered: dict[str, Message | None]) -> None:
        time = stored.time
        if not self._started:
            self._started = True
            first_copy = self._copier.next_time() if self._copier else None
            self._write_classes(time if first_copy is None else min(time, first_copy))
        if self._copier:
            self._copier.copy_until(time)
        for output, message in rendered.items():
            if message is not None:
                self._bag.write(_PREFIX + output, message, time)

    def _write_classes(self, time: int) -> None:
        classes, threshold = self._label_filter.classes, self._label_filter.threshold
        table = class_table_message(TYPES, classes)
        info = label_info_message(TYPES, header_at(time), classes, threshold)
        for output, message in zip(LATCHED_OUTPUTS, (table, info), strict=True):
            self._bag.write(_PREFIX + output, message, time, latched=True)


@contextmanager
def bag_sink(
    path: Path, names: Sequence[str], label_filter: LabelFilter, kept: Recording | None
) -> Iterator[BagSink]:
    with new_bag(path) as bag:
        copier = Copier(kept, _input_topics(kept), bag) if kept else None
        yield BagSink(bag, names, label_filter, copier)
        if copier:
            copier.copy_until(math.inf)
            if copier.damaged:
                _logger.warning("Damaged messages that were not copied: %d.", copier.damaged)


def _input_topics(recording: Recording) -> set[str]:
    topics = {connection.topic for connection in recording.connections}
    # Even one that is not written again would contradict the new class table.
    if old := topics & {_PREFIX + name for name in (*OUTPUTS, *LATCHED_OUTPUTS)}:
        _logger.warning("Leaving out the input's own %s.", ", ".join(sorted(old)))
    return topics - old
