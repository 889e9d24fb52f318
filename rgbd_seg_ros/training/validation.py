"""Scores on the frames that are not trained on."""

import logging
import time
from functools import partial

from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.evaluation.metrics import format_scores
from rgbd_seg_ros.evaluation.multi_scale import label_at_scales
from rgbd_seg_ros.evaluation.tally import score
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.system.progress import Track
from rgbd_seg_ros.training.curves import Curves

_logger = logging.getLogger(__name__)

_TRAINING_PER_VALIDATION = 10  # In time.


class Validation:
    def __init__(
        self, model: Model, frames: list[LabelledFrame], detail: str, curves: Curves, track: Track
    ) -> None:
        self._model, self._frames, self._detail = model, frames, detail
        self._curves, self._track = curves, track
        self._due = time.monotonic()

    def run_if_due(self, epoch: int) -> None:
        if self._frames and time.monotonic() >= self._due:
            _logger.info("Held-out frames: %s", format_scores(self.run(epoch)))

    def run(self, epoch: int) -> dict[str, float]:
        if not self._frames:
            return {}
        start, model = time.monotonic(), self._model
        model.network.eval()
        frames = self._track(self._frames, "Validating", len(self._frames))
        matrix = score(partial(label_at_scales, model, self._detail), frames, model.classes).matrix
        self._curves.plot("validation", matrix.scores(), epoch)
        self._curves.plot(
            "IoU", dict(zip(model.classes.names, matrix.class_iou(), strict=True)), epoch
        )
        self._due = time.monotonic() + _TRAINING_PER_VALIDATION * (time.monotonic() - start)
        return matrix.scores()
