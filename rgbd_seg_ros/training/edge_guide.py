"""Trains the guide that sharpens every model's edges.

The shipped one is from NYUDv2's train split:

    python -m rgbd_seg_ros.training.edge_guide TRAIN_BAG edge_guide.safetensors
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
import typer
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.frames import Frame, LabelledFrame, depth_at
from rgbd_seg_ros.evaluation.alterations import cropped, turned
from rgbd_seg_ros.evaluation.metrics import near_edges
from rgbd_seg_ros.evaluation.strays import surroundings
from rgbd_seg_ros.inference.edge_guide import Guide, class_contrasts
from rgbd_seg_ros.inference.edges import at_cells, corners, local_priors, place_in_cells, spread
from rgbd_seg_ros.inference.segmenter import Segmenter
from rgbd_seg_ros.system.files import atomic_output, refuse_existing
from rgbd_seg_ros.training.augmentation import bernoulli, degrade_color, degrade_depth
from rgbd_seg_ros.training.recipe import Augmentation

_SIZE = (480, 640)
_CELL = 5  # Pixels, for the shipped model at that size.
_CROP = 32 * _CELL
_CROPS = 9
_SLATTED = 2  # Of those.
_CLASSES = 8  # A crop's likeliest. The others hardly count in it.
_PIXELS = 2000  # Of a crop, on which the loss is taken.
_LEAST_PRIOR = 0.2  # Inference takes a little more, which flickers less.
_STRAY_COST = 2.0
_FAULTS = Augmentation(lighting=0.3, motion_blur=0.1, sensor_faults=0.7, no_depth=0)


class View(NamedTuple):
    """Each is channels x rows x columns."""

    color: Tensor
    metres: Tensor
    truth: Tensor
    """Each pixel's true channel, the channel that would be a stray there, and its importance."""
    probabilities: Tensor


def draw_view(frame: LabelledFrame, segmenter: Segmenter, random: np.random.Generator) -> View:
    """The model knows its training frames too well. Rolled, it errs as it does on new ones."""
    roll = random.choice([-48, 48]) * random.random() ** 0.5
    frame = turned(cropped(frame, 0, 0, _SIZE), (0, 0, roll), random.uniform(0.95, 1.2))
    color = torch.from_numpy(frame.color).permute(2, 0, 1)[None].float()
    color = degrade_color(color, _FAULTS)[0].byte()
    metres = depth_at(frame, _SIZE)
    seen = Frame(color.permute(1, 2, 0).numpy(), metres, frame.intrinsics)
    probabilities = segmenter.probabilities(seen).cpu()
    labels, strays = segmenter.decode(seen, probabilities).labels, np.full(_SIZE, UNLABELLED)
    for id_, _, behind in surroundings(frame.labels, metres, segmenter.classes):
        strays[behind & ((strays == UNLABELLED) | (labels == id_))] = id_
    borders = cv2.dilate(near_edges(labels).view(np.uint8), np.ones((15, 15), np.uint8))
    importance = 1 + 10 * borders + 220 * near_edges(frame.labels)
    channels = segmenter.classes.channels
    truth = np.stack([channels[frame.labels], channels[strays], importance]).astype(np.uint8)
    planes = probabilities.permute(2, 0, 1).half()
    return View(color, torch.from_numpy(metres)[None], torch.from_numpy(truth), planes)


def _crop(view: View, random: np.random.Generator) -> View:
    """Most often near a true edge. Its truth counts in its own channels."""
    importance = view.truth[2, ::_CELL, ::_CELL].numpy()
    spot = random.choice(importance.size, p=importance.ravel() / importance.sum())
    side = _CROP // _CELL
    middle = np.unravel_index(spot, importance.shape) + random.integers(-8, 9, 2)
    y, x = np.clip(middle - side // 2, 0, np.subtract(importance.shape, side))
    color, metres, truth = (
        each[:, y * _CELL :, x * _CELL :][:, :_CROP, :_CROP] for each in view[:3]
    )
    planes = view.probabilities[:, y : y + side, x : x + side].float()
    kept = planes.square().sum((1, 2)).topk(_CLASSES).indices
    channels = torch.full((256,), _CLASSES, dtype=torch.uint8)
    channels[kept] = torch.arange(_CLASSES, dtype=torch.uint8)
    crop = color, metres, torch.cat([channels[truth[:2].long()], truth[2:]]), planes[kept]
    mirrored = [-1] if random.random() < 0.5 else []
    return View(*(each.flip(mirrored) for each in crop))


def _behind_slats(crop: View, random: np.random.Generator) -> View:
    """NYUDv2's outlines skip the gaps in chairs. So draw bars, and blur them as a model does."""
    angle, period = random.uniform(0, np.pi), random.uniform(10, 50)
    y, x = np.mgrid[:_CROP, :_CROP] - random.uniform(0.3, 0.7, (2, 1, 1)) * _CROP
    across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    inside = (abs(across) < random.uniform(10, 45)) & (abs(along) < random.uniform(20, 60))
    bars = inside & ((across % period < random.uniform(4, 9)) | (along % 70 < 8))
    blurred = cv2.GaussianBlur(bars.astype(np.float32), (0, 0), random.uniform(4, 9))
    seen = torch.from_numpy(blurred[2::_CELL, 2::_CELL] / random.uniform(0.15, 0.4)) ** 3
    share, last = 0.97 * seen / (1 + seen), _CLASSES - 1
    planes = crop.probabilities * (1 - share)
    planes[last] += share
    mask, gaps = torch.from_numpy(bars), torch.from_numpy((blurred > 0.05) & ~bars)
    color = torch.lerp(crop.color.roll(_CROP // 2, 1).float(), 255 * torch.rand(3, 1, 1) ** 2, 0.7)
    truth = crop.truth.clone()
    truth[0, mask], truth[1, mask], truth[1, gaps], truth[2, mask | gaps] = last, _CLASSES, last, 30
    nearest = crop.metres.where(mask & (crop.metres > 0), 9).min() * random.uniform(0.6, 0.9)
    return View(
        color.byte().where(mask, crop.color), nearest.where(mask, crop.metres), truth, planes
    )


def _as_sensed(metres: Tensor, random: np.random.Generator) -> Tensor:
    """NYUDv2's depth is filled and smoothed. A sensor's has sharp steps, holes and an offset."""
    coarse = F.interpolate(metres, _CROP // int(random.integers(2, 5)), mode="nearest-exact")
    near, far = -F.max_pool2d(-coarse, 3, 1, 1), F.max_pool2d(coarse, 3, 1, 1)
    snapped = torch.where(2 * coarse < near + far, near, far)
    coarse = degrade_depth(torch.where(far > 1.08 * near, snapped, coarse), _FAULTS)
    offset = np.rint(random.normal(0, 1, 2)).astype(int).tolist()
    sensed: Tensor = F.interpolate(coarse, _CROP, mode="nearest-exact")
    return sensed.roll(offset, (2, 3))


def batch_loss(guide: Guide, views: Sequence[View], random: np.random.Generator) -> Tensor:
    """On random crops, some with a sensor's depth, and some without depth or colour."""
    crops = [_crop(views[n], random) for n in random.integers(len(views), size=_CROPS)]
    crops[:_SLATTED] = (_behind_slats(each, random) for each in crops[:_SLATTED])
    color, metres, truth, planes = map(torch.stack, zip(*crops, strict=True))
    metres = torch.where(bernoulli(metres, 0.4), _as_sensed(metres, random), metres)
    metres, color = metres * ~bernoulli(metres, 0.1), color * ~bernoulli(color, 0.05)
    spots = torch.multinomial(truth[:, 2].flatten(1).float(), _PIXELS, replacement=True)
    y, x = (place_in_cells(each, _CROP, _CROP // _CELL) for each in (spots // _CROP, spots % _CROP))
    rgb, depth, truth = (at_cells(each, spots[:, None])[:, :, 0] for each in (color, metres, truth))
    guidance = guide(color, metres, class_contrasts(planes))
    indices, _, weights = corners(y, x, torch.cat([guide.tint(rgb), depth], 1), guidance)
    scores = spread(planes / local_priors(planes, _LEAST_PRIOR), guidance)
    mixed = (at_cells(scores, indices) * weights[:, None]).sum(2)
    # Only the likeliest class is the label, so the loss is on sharpened probabilities.
    chosen = F.pad((3 * (mixed + 1e-4).log()).softmax(1), (0, 0, 0, 1))
    right, stray = chosen.gather(1, truth[:, :2].long()).unbind(1)
    # Generalised cross entropy (Zhang and Sabuncu 2018) gives up on pixels that are past help.
    return (_STRAY_COST * stray - (right + 1e-3) ** 0.7 / 0.7).mean()


def fit_guide(views: Sequence[View], steps: int, random: np.random.Generator) -> Guide:
    """A new guide, trained for `steps` batches."""
    guide = Guide()
    with torch.no_grad():  # At first every gain is on, and every neighbour counts a little.
        guide.head.weight *= 0.1
        guide.head.bias.copy_(torch.tensor([0] * 4 + ([0.8] * 4 + [-1] * 9) * 3 + [0.8] * 4))
    optimizer = torch.optim.AdamW(guide.parameters(), betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 0.007, steps, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(steps):
        optimizer.zero_grad()
        batch_loss(guide, views, random).backward()
        torch.nn.utils.clip_grad_norm_(guide.parameters(), 0.3)
        optimizer.step()
        schedule.step()
    return guide


def train_guide(bag: Path, output: Path, steps: int = 5000) -> None:
    """Train a guide on the mistakes that `dcanet` makes on a bag with NYUDv2's 40 classes."""
    refuse_existing(output)
    segmenter, random = Segmenter(device="cpu", edges=False, floor=False), np.random.default_rng(0)
    torch.manual_seed(0)
    views = [draw_view(frame, segmenter, random) for frame in LabelledBag(bag)]
    with atomic_output(output) as scratch:
        save_file(fit_guide(views, steps, random).state_dict(), scratch)


if __name__ == "__main__":
    typer.run(train_guide)
