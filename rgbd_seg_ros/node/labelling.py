"""The path of one pair, from the executor's thread to the published outputs."""

import logging
import math
import threading
import time
from functools import partial
from typing import TYPE_CHECKING

from rgbd_seg_ros.camera.frames import FrameDecoder
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.core.errors import FaultKind
from rgbd_seg_ros.node.camera import IDLE_SECONDS
from rgbd_seg_ros.node.diagnostics import Meter
from rgbd_seg_ros.node.faults import FaultLog
from rgbd_seg_ros.node.publishers import Publishers
from rgbd_seg_ros.node.worker import Worker
from rgbd_seg_ros.pipeline.pipeline import Pipeline
from rgbd_seg_ros.pipeline.settings import NodeSettings, PipelineSettings

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.segmenter import Segmenter

_logger = logging.getLogger(__name__)
_LASTING_SECONDS = 1.0


class Labelling:
    """Lives from configure to cleanup."""

    def __init__(
        self, segmenter: "Segmenter", settings: NodeSettings, outputs: Publishers, worker: Worker
    ) -> None:
        self.settings, self._outputs, self._worker = settings, outputs, worker
        self.pipeline = Pipeline(segmenter, **settings.part(PipelineSettings))
        self.meter, self.faults = Meter(), FaultLog()
        self._next_due = self._last_decoded = -math.inf
        self._no_depth_since = math.inf
        self._decoder: FrameDecoder | None = None
        # No frame may go out with the old ids once the new class table has.
        self._publishing = threading.Lock()

    def apply(self, settings: NodeSettings) -> None:
        """Take the settings that may change while running. On an error, nothing changes."""
        with self._publishing:
            self.pipeline.update(**settings.part(PipelineSettings))
            self._outputs.publish_classes(self.pipeline.label_filter)
        self.settings = settings
        self._next_due = min(self._next_due, time.monotonic() + self._period())

    def offer(self, pair: Pair, decode: FrameDecoder) -> None:
        now, period = time.monotonic(), self._period()
        if not self._outputs.wanted():
            if now - self._last_decoded < IDLE_SECONDS:
                return
        elif now < self._next_due:
            self.meter.totals["skipped"] += 1
            return
        # Counting from when it was due keeps the mean rate, whatever the camera's beat.
        self._next_due, self._last_decoded = max(self._next_due, now - period / 2) + period, now
        self.meter.totals["skipped"] += self._worker.offer(partial(self._label, pair, decode, now))

    def _period(self) -> float:
        return 1 / self.settings.max_rate if self.settings.max_rate else 0

    def _label(self, pair: Pair, decode: FrameDecoder, arrived: float) -> None:
        with self.faults.surviving(FaultKind.SKIPPED_FRAME, "Skipping a frame."):
            if decode is not self._decoder:  # Another camera.
                self._decoder = decode
                self.pipeline.reset()
            frame = decode(pair)
            if frame.depth is not None and arrived - self._no_depth_since > _LASTING_SECONDS:
                _logger.info("Depth is in use.")
            self._no_depth_since = (
                min(self._no_depth_since, arrived) if frame.depth is None else math.inf
            )
            self.meter.saw_depth(frame.depth)
            faults = frame.faults
            if self._outputs.wanted():
                prediction = self.pipeline.predict(self.pipeline.turn(frame))
                with self._publishing:
                    result = self.pipeline.finish(prediction)
                    self._outputs.publish(pair.color.header, result)
                self.meter.published(time.monotonic() - arrived)
                faults = result.faults
            for fault in faults:
                self.faults.report(fault)
