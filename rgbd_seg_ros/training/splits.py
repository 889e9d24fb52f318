"""The frames to train on and the ones to validate on, checked before training starts."""

import logging
from collections.abc import Iterator
from itertools import compress

import numpy as np
import torch

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.system.progress import Track
from rgbd_seg_ros.training.dataset import FrameStack, check_frame_count, stack_frames
from rgbd_seg_ros.training.recipe import Recipe
from rgbd_seg_ros.training.survey import Flags, Survey, check_classes, survey

_logger = logging.getLogger(__name__)

_LONGEST_RUN = 20


def read_splits(
    bag: LabelledBag,
    validation_bag: LabelledBag | None,
    recipe: Recipe,
    device: torch.device,
    track: Track,
) -> tuple[FrameStack, list[LabelledFrame]]:
    def read(source: LabelledBag, title: str) -> Iterator[LabelledFrame]:
        return iter(track(source, title, len(source)))

    check_frame_count(len(bag) + len(validation_bag or ()))
    found = survey(read(bag, "Checking"), bag.classes)
    if validation_bag is None:
        training, validation = _hold_out(found, recipe)
    else:
        if validation_bag.classes != bag.classes:
            raise DataError(
                f"{validation_bag.path} has other classes than {bag.path}. Convert both with the "
                "same class list."
            )
        training = np.ones(len(bag), bool)
        validation = _check_apart(found, survey(read(validation_bag, "Checking"), bag.classes))
    check_classes(found[training], bag.classes)
    frames = compress(read(bag, "Reading"), training)
    held = compress(read(validation_bag or bag, "Reading"), validation) if validation.any() else ()
    return stack_frames(frames, int(training.sum()), bag.classes, device), list(held)


def held_out(count: int, share: float) -> Flags:
    """Evenly spread runs of frames. Neighbours show the same room, so single frames would leak."""
    run = int(np.clip(count * share, 1, _LONGEST_RUN))
    runs_held_by = np.floor((np.arange(count) // run + np.array([[0], [1]])) * share + 1e-9)
    return np.asarray(runs_held_by[1] > runs_held_by[0])


def _hold_out(found: Survey, recipe: Recipe) -> tuple[Flags, Flags]:
    held = held_out(len(found.pixels), recipe.holdout)
    if recipe.start:  # Among a few frames, a class's only examples can all be held out.
        held &= ~found.pixels[:, ~found.pixels[~held].any(0)].any(1)
    repeated = held & found.repeats(found[~held])
    if repeated.any():
        _logger.warning(
            "%d held-out frames repeat training frames, so they are left out of validation.",
            repeated.sum(),
        )
    return ~held, held & ~repeated & found.pixels.any(1)


def _check_apart(training: Survey, validation: Survey) -> Flags:
    if len(shared := np.flatnonzero(validation.repeats(training))):
        raise DataError(
            f"{len(shared)} frames are in both the training and the validation bag, first frame "
            f"{shared[0] + 1} of the latter. Remove them from one, or leave out --validation."
        )
    return np.asarray(validation.pixels.any(1))
