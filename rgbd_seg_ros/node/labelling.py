"""The path of one pair, from the executor's thread to the published outputs."""

import logging
import math
import time
from functools import partial
from typing import TYPE_CHECKING

from rgbd_seg_ros.camera.frames import frame_from_pair
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.topics import CameraTopics
from rgbd_seg_ros.node.diagnostics import Meter
from rgbd_seg_ros.node.messages import TYPES
from rgbd_seg_ros.node.publishers import Publishers
from rgbd_seg_ros.node.settings import Settings
from rgbd_seg_ros.node.worker import Worker
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.outputs.steadiness import Steadier
from rgbd_seg_ros.pipeline.result import Result

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.segmenter import Segmenter

_logger = logging.getLogger(__name__)

# With no subscriber a frame is still decoded now and then, so that a camera's faults show.
_IDLE_DECODE_SECONDS = 2.0


class Labelling:
    """Lives from configure to cleanup."""

    def __init__(
        self, segmenter: "Segmenter", settings: Settings, outputs: Publishers, worker: Worker
    ) -> None:
        self.segmenter, self._outputs, self._worker = segmenter, outputs, worker
        self.alignment = settings.alignment()
        self.meter = Meter()
        self._steadier = Steadier() if settings.steady else None
        self._next_due = self._last_decoded = -math.inf
        self._lacked_depth = False
        self.apply(settings)

    def apply(self, settings: Settings) -> None:
        """Take the settings that may change while running. On an error, nothing changes."""
        self.label_filter = LabelFilter(
            self.segmenter.classes,
            settings.class_groups,
            settings.confidence_threshold,
            settings.mask_classes,
        )
        self._period = 1 / settings.max_rate if settings.max_rate else 0
        self._next_due = min(self._next_due, time.monotonic() + self._period)
        self.settings = settings

    def offer(self, pair: Pair, topics: CameraTopics) -> None:
        now = time.monotonic()
        self.meter.totals["paired"] += pair.depth is not None
        if not self._outputs.wanted():
            if now - self._last_decoded < _IDLE_DECODE_SECONDS:
                return
        elif now < self._next_due:
            self.meter.totals["skipped"] += 1
            return
        # Counting from when it was due keeps the mean rate, whatever the camera's beat.
        self._next_due = max(self._next_due, now - self._period / 2) + self._period
        self._last_decoded = now
        self.meter.totals["skipped"] += self._worker.offer(partial(self._label, pair, topics, now))

    def _label(self, pair: Pair, topics: CameraTopics, arrived: float) -> None:
        frame = frame_from_pair(pair, topics, self.alignment)
        if self._lacked_depth and frame.depth is not None:
            _logger.info("Depth is in use.")
        self._lacked_depth = frame.depth is None
        self.meter.saw_depth(frame.depth)
        if self._outputs.wanted():
            wanted = self.label_filter  # Read once, as another thread may replace it.
            labels = self.segmenter(
                frame.color, frame.depth, frame.intrinsics, groups=wanted.groups
            )
            result = Result(TYPES, pair.color.header, frame, labels, wanted)
            self._outputs.publish(result.steadied(self._steadier))
            self.meter.published(time.monotonic() - arrived)
