"""A training run, from labelled frames to a model file."""

import logging
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path

import torch

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.files import atomic_output
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.evaluation.metrics import score
from rgbd_seg_ros.evaluation.multi_scale import label_at_scales
from rgbd_seg_ros.inference.quantize import measure_ranges
from rgbd_seg_ros.models.build import build_network, fold_for_inference
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import Model, checksum, load_model, save_model
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.training.batches import Batches, Track
from rgbd_seg_ros.training.checkpoint import Checkpoint
from rgbd_seg_ros.training.dataset import held_out, stack_frames
from rgbd_seg_ros.training.loop import Loop
from rgbd_seg_ros.training.losses import class_weights
from rgbd_seg_ros.training.optimization import build_optimizer, build_schedule
from rgbd_seg_ros.training.recipe import Recipe

_log = logging.getLogger(__name__)

_CALIBRATION_BATCHES = 8


def train(
    bag: LabelledBag, recipe: Recipe, output: Path, device: torch.device, track: Track
) -> Model:
    """Goes on from the checkpoint beside `output`, if there is one."""
    _check_writable(output)
    torch.manual_seed(recipe.seed)
    network = build_network(recipe.model, len(bag.classes), pretrained=True).to(device)
    teacher = _load_teacher(recipe.loss.teacher, network, bag.classes)

    validation: list[LabelledFrame] = []
    is_held_out = held_out(len(bag), recipe.holdout)

    def training_frames() -> Iterator[LabelledFrame]:
        for frame, held in zip(track(bag, "Reading", len(bag)), is_held_out, strict=True):
            if held:
                validation.append(frame)
            else:
                yield frame

    frames = stack_frames(training_frames(), int((~is_held_out).sum()), bag.classes, device)
    _log.info(
        "Training on %d frames, on %s. %d are held out.", len(frames), device, len(validation)
    )
    batches = Batches(frames, network, recipe)
    optimizer = build_optimizer(network, recipe.optimizer)
    schedule = build_schedule(optimizer, recipe.optimizer, recipe.epochs * len(batches))
    weights = class_weights(frames.targets, len(bag.classes), recipe.loss.class_balance)
    loop = Loop(network, teacher, schedule, weights.to(device), recipe)

    data = checksum({"color": frames.color[..., ::16].cpu(), "targets": frames.targets.cpu()})
    path = output.with_name(f"{output.name}.checkpoint")
    checkpoint = Checkpoint(path, recipe, data, network, schedule)
    if done := checkpoint.restore():
        _log.info("Going on after epoch %d, from %s.", done, path)
    if recipe.cached_views:
        batches.cache_features(track)
    for epoch in range(done + 1, recipe.epochs + 1):
        torch.manual_seed(recipe.seed * 1_000_003 + epoch)  # A resumed run draws the same views.
        title = f"Epoch {epoch}/{recipe.epochs}"
        _log.info(
            "%s: loss %.4f", title, loop.run_epoch(track(batches.epoch(), title, len(batches)))
        )
        checkpoint.save_if_due(epoch)

    torch.manual_seed(recipe.seed)
    examples = (example.inputs for example in islice(batches.new_views(), _CALIBRATION_BATCHES))
    ranges = measure_ranges(fold_for_inference(network), examples)
    model = Model(network.eval(), bag.classes, ranges, asdict(recipe))
    if any(bag.classes.channels[frame.labels].min() < len(bag.classes) for frame in validation):
        label = partial(label_at_scales, model, recipe.details[0])
        scored = track(validation, "Validating", len(validation))
        model.scores.update(score(label, scored, bag.classes).scores())
    save_model(model, output)
    path.unlink(missing_ok=True)
    return model


def _check_writable(output: Path) -> None:
    """Before the hours of training, not after."""
    with atomic_output(output) as scratch:
        scratch.touch()
    output.unlink()


def _load_teacher(name: str | None, student: Network, classes: ClassTable) -> Network | None:
    if name is None:
        return None
    teacher = load_model(find_model(name))
    if teacher.classes.names != classes.names or type(teacher.network) is not type(student):
        raise DataError(
            f"The teacher {name} has other classes than the bag, or is another family of network. "
            "Give one that matches, or add `--set loss.teacher=null --set loss.distillation=0`."
        )
    device = student.mean.device
    dtype = torch.float16 if device.type == "cuda" else torch.float32
    return fold_for_inference(teacher.network, dtype).to(device)
