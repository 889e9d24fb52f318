"""A training run, from labelled bags to a model file."""

import logging
from itertools import islice
from pathlib import Path

import torch

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.inference.quantize import measure_ranges
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model, save_model
from rgbd_seg_ros.system.files import check_writable
from rgbd_seg_ros.system.progress import Track
from rgbd_seg_ros.training.batches import Batches
from rgbd_seg_ros.training.checkpoint import Checkpoint
from rgbd_seg_ros.training.dataset import read_splits
from rgbd_seg_ros.training.frozen import Teacher
from rgbd_seg_ros.training.group import Group
from rgbd_seg_ros.training.loop import Loop, build_optimizer, build_schedule
from rgbd_seg_ros.training.losses import class_weights
from rgbd_seg_ros.training.recipe import Recipe
from rgbd_seg_ros.training.transfer import first_model
from rgbd_seg_ros.training.validation import Curves, Validation, fit_temperature

_logger = logging.getLogger(__name__)

_CALIBRATION_BATCHES = 8


def train(
    bag: LabelledBag,
    recipe: Recipe,
    output: Path,
    group: Group,
    track: Track,
    validation_bag: LabelledBag | None = None,
) -> Model:
    """Goes on from the checkpoint beside `output`, if there is one."""
    if group.leads:
        check_writable(output)
    frames, held_out = read_splits(bag, validation_bag, recipe, group.device, track)
    _logger.info(
        "Training on %d frames, on %s. %d are held out.", len(frames), group, len(held_out)
    )
    torch.manual_seed(recipe.seed)
    model = first_model(recipe, frames, bag.classes, group.device)
    network = model.network
    batches, epochs = Batches(frames, model, recipe, group), recipe.epochs_for(len(frames))
    optimizer = build_optimizer(network, recipe.optimizer)
    schedule = build_schedule(optimizer, recipe.optimizer, epochs * len(batches))
    checkpoint = Checkpoint(Path(f"{output}.checkpoint"), recipe, frames, network, schedule)
    if done := checkpoint.restore(group):
        _logger.info("Going on after epoch %d, from %s.", done, checkpoint.path)
    weights = class_weights(frames.targets, len(bag.classes), recipe.loss.class_balance)
    teacher = Teacher(recipe.loss.teacher, model) if recipe.loss.teacher else None
    loop = Loop(network, teacher, schedule, weights, recipe, group)
    batches.cache_features(track)

    curves = Curves(Path(f"{output}.logs") if group.leads else None, done + 1)
    detail = recipe.details[0]
    validation = Validation(model, held_out, detail, curves, track)
    for epoch in range(done + 1, epochs + 1):
        torch.manual_seed(recipe.seed * 1_000_003 + epoch)  # A resumed run draws the same.
        title, rate = f"Epoch {epoch}/{epochs}", float(max(schedule.get_last_lr()))
        loss = loop.run_epoch(track(batches.epoch(), title, len(batches)))
        _logger.info("%s: loss %.4f", title, loss)
        curves.plot("training", {"loss": loss, "learning rate": rate}, epoch)
        if group.leads and epoch < epochs:
            checkpoint.save_if_due(epoch)
            validation.run_if_due(epoch)
    if group.leads:
        checkpoint.save_if_due(epochs)
        network.temperature = recipe.temperature or fit_temperature(model, held_out, detail)
        model.scores.update(validation.run(epochs))
        _measure_ranges(model, batches, recipe.seed)
        save_model(model, output)
        checkpoint.path.unlink(missing_ok=True)
    network.eval()
    return model


def _measure_ranges(model: Model, batches: Batches, seed: int) -> None:
    """A frozen encoder keeps those of the model that the run started from."""
    if not (model.ranges and batches.frozen_encoder):
        torch.manual_seed(seed)
        examples = (each.inputs for each in islice(batches.new_views(), _CALIBRATION_BATCHES))
        model.ranges.update(measure_ranges(fold_for_inference(model.network), examples))
