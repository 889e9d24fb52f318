"""What a run measures on held-out frames, and the curves that show it."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import torch
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.evaluation.metrics import ConfusionMatrix, format_scores
from rgbd_seg_ros.evaluation.multi_scale import label_at_scales
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.system.progress import Track

_logger = logging.getLogger(__name__)

_TRAINING_PER_VALIDATION = 10  # In time.
# None is under 1: a few held-out frames that resemble the rest must not make a model bolder.
_TEMPERATURES = torch.linspace(1, 3, 41)
_SAMPLED = (48, 64)


class Curves:
    """TensorBoard's. Points from `first_epoch` on replace those that an interrupted run left."""

    def __init__(self, folder: Path | None, first_epoch: int) -> None:
        self._folder, self._writer = folder, None
        if folder and not find_spec("tensorboard"):
            _logger.info("There will be no curves. For them, run: pip install tensorboard")
        elif folder:
            from torch.utils.tensorboard import SummaryWriter

            _logger.info("TensorBoard's curves go to %s.", folder)
            with self._giving_up_on_error():
                self._writer = SummaryWriter(folder, purge_step=first_epoch)

    def plot(self, heading: str, values: dict[str, float], epoch: int) -> None:
        if self._writer:
            with self._giving_up_on_error():
                for name in filter(lambda name: math.isfinite(values[name]), values):
                    self._writer.add_scalar(f"{heading}/{name}", values[name], epoch)
                self._writer.flush()

    @contextmanager
    def _giving_up_on_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._writer = None
            _logger.warning(
                f"Training goes on without curves, as {self._folder} cannot be written: "
                f"{error.strerror}. Check that it is a folder, and the disk's free space."
            )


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
        matrix = ConfusionMatrix(model.classes)
        for frame in self._track(self._frames, "Validating", len(self._frames)):
            matrix.add(frame.labels, label_at_scales(model, self._detail, frame).labels)
        self._curves.plot("validation", matrix.scores(), epoch)
        self._curves.plot(
            "IoU", dict(zip(model.classes.names, matrix.class_iou(), strict=True)), epoch
        )
        self._due = time.monotonic() + _TRAINING_PER_VALIDATION * (time.monotonic() - start)
        return matrix.scores()


@torch.no_grad()
def fit_temperature(model: Model, frames: list[LabelledFrame], detail: str) -> float:
    """The one that makes confidence match accuracy (Guo et al. 2017)."""
    network, losses = model.network.eval(), torch.zeros_like(_TEMPERATURES)
    for frame in frames:
        inputs = prepare(network, frame, cell_grid(*frame.size, detail))
        logits = resize(network(inputs).logits, _SAMPLED).cpu() * network.temperature
        channels = torch.from_numpy(model.classes.channels[frame.labels])[None, None]
        targets = F.interpolate(channels, _SAMPLED, mode="nearest-exact")[0].long()
        for n, temperature in enumerate(_TEMPERATURES):
            losses[n] += F.cross_entropy(
                logits / temperature, targets, ignore_index=UNLABELLED, reduction="sum"
            )
    return round(float(_TEMPERATURES[losses.argmin()]), 2)
