"""Takes the label floor from what stands above the ground: the plan, and the PyTorch reference."""

from functools import lru_cache, reduce
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from rgbd_seg_ros.core.classes import FLOORS, ClassTable, name_key
from rgbd_seg_ros.core.frames import Frame, depth_at
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.floor_tracker import FloorTracker
from rgbd_seg_ros.geometry.ground import DOUBT, RUG, find_surfaces, survey_ground
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.geometry.planes import GRID, sample_cells
from rgbd_seg_ros.system.jit import Array

FOOT = 0.85
"""How far into the margin a thing is followed down, as a share of it."""
TINY = 1e-20
"""Added to probabilities, so that some class is next where the network is certain of floor."""


def floor_channels(classes: ClassTable) -> Array:
    """Whether each class is one to drive on."""
    return np.array([name_key(name) in FLOORS for name in classes.names])


class Ground(NamedTuple):
    """What the work on pixels needs to know of a frame."""

    floors: Array
    """From `floor_channels`. The other fields are float32."""
    metres: Array
    """Depth at its own size or the colour image's, whichever is smaller, with holes at 0."""
    rays: Tensor
    """X/Z and Y/Z of those pixels. They stay on the device from frame to frame."""
    maps: Array
    """From `survey_ground`."""
    terms: Array
    """The floor's normal, tilt and reach, and the rows that a metre's rise spans at 1 m."""


@lru_cache(4)
def _rays_on(device: torch.device, camera: Intrinsics, height: int, width: int) -> Tensor:
    return torch.from_numpy(pixel_rays(camera, height, width)).to(device)


@np.errstate(all="ignore")  # Holes are NaN, and depth may hold any number.
def find_ground(
    frame: Frame, probabilities: Tensor, floors: Array, tracker: FloorTracker
) -> Ground | None:
    """Find the ground on the host, from a coarse sample. None if nothing tells where it is.

    Args:
        frame: Its depth, and its mount, pose and stamp where it has them.
        probabilities: Rows x columns x classes, on any device.
        floors: From `floor_channels`.
        tracker: It is brought up to this frame.
    """
    if floors.all() or not floors.any():
        return None
    height, width = (1, 1) if frame.depth is None else min(frame.depth.shape, frame.size)
    metres = np.ascontiguousarray(depth_at(frame, (height, width)))
    camera = frame.intrinsics.scaled(width / frame.size[1], height / frame.size[0])
    samples = sample_cells(metres, pixel_rays(camera, height, width))
    share = reduce(torch.add, (probabilities[..., n] for n in np.flatnonzero(floors)))
    likelihood = cv2.resize(share.cpu().numpy(), GRID[::-1])
    cell_area = metres.size / likelihood.size / (camera.fx * camera.fy)
    surfaces = find_surfaces(samples[0], likelihood, cell_area)
    floor = tracker.update(frame, samples, surfaces)
    if floor is None:
        return None
    up = floor.plane.normal
    return Ground(
        floors,
        metres,
        _rays_on(probabilities.device, camera, height, width),
        survey_ground(floor, surfaces, samples, likelihood),
        np.array([*up, floor.tilt, floor.reach, max(0, -up[1]) * camera.fy], np.float32),
    )


def _stretched(image: Tensor, size: tuple[int, ...]) -> Tensor:
    """By the nearest pixel, in whole numbers, so that the kernel picks the same ones."""
    rows, columns = (
        (2 * torch.arange(new, device=image.device) + 1) * old // (2 * new)
        for old, new in zip(image.shape, size, strict=True)
    )
    return image[rows][:, columns]


def _raised(sure: Tensor, metres: Tensor, rays: Tensor, maps: Tensor, terms: Tensor) -> Tensor:
    clearance, leeway, holes = (_stretched(each, metres.shape) for each in maps)
    up_x, up_y, up_z, tilt, reach, lift = terms
    margin = (metres * tilt).clamp(min=RUG)
    excess = clearance + metres * (rays[..., 0] * up_x + rays[..., 1] * up_y + up_z) - margin
    raised = (metres > 0) & (excess > 0)
    # The foot of a box or a leg lies within the margin, under a pixel that does not.
    rows = torch.arange(len(metres), device=metres.device)[:, None]
    above = (rows - 1 + excess / metres * lift).nan_to_num().clamp(0, len(metres) - 1).long()
    raised = raised | (excess > -FOOT * margin) & raised.gather(0, above)
    plainly = raised & ((metres < reach) | (excess > leeway))
    raised, plainly = (
        _stretched(torch.where(metres > 0, each, holes > 0), sure.shape)
        for each in (raised, plainly)
    )
    return torch.where(sure, plainly, raised)


def _neighbours(old: int, new: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """For each of `new` pixels, the two nearest of `old` cells, and their linear weights."""
    position = ((torch.arange(new, device=device) + 0.5) * (old / new) - 0.5).clamp(0, old - 1)
    first, past = position.long(), position.frac()
    return torch.stack([first, (first + 1).clamp(max=old - 1)]), torch.stack([1 - past, past])


def correct_floor(
    images: Tensor,
    probabilities: Tensor,
    sums: Tensor,
    ids: Tensor,
    floors: Tensor,
    *ground: Tensor,
) -> Tensor:
    """Give the raised pixels of each label that includes floor their likeliest other class.

    Args:
        images: 2xHxW bytes: each pixel's class id, then its confidence.
        probabilities: Rows x columns x classes.
        sums: As in `Merging`.
        ids: As in `Merging`.
        floors: From `floor_channels`.
        *ground: The other fields of a `Ground`.

    Returns:
        New `images`. A changed pixel's confidence is its probability given that it is not floor.
    """
    size = images.shape[1:]
    members = sums[:, None] == torch.arange(len(ids), device=sums.device)
    others = members & ~floors[:, None]
    rest = (probabilities.float() + TINY) @ others.float()
    best, choice = rest.max(-1)
    # Each of the four cells around a pixel votes for its own class.
    (rows, down), (columns, across) = (
        _neighbours(old, new, sums.device) for old, new in zip(choice.shape, size, strict=True)
    )
    corners = rows[:, None, :, None], columns[:, None]
    labels = ids[choice][corners].flatten(0, 1)
    votes = ((best / rest.sum(-1))[corners] * down[:, None, :, None] * across[:, None]).flatten(
        0, 1
    )
    share, winner = ((labels[:, None] == labels) * votes).sum(1).max(0, keepdim=True)
    instead = torch.cat([labels.gather(0, winner), (share * 255 + 0.5).to(torch.uint8)])
    is_floor = ((images[0, ..., None] == ids[sums]) & floors).any(-1)
    return torch.where(is_floor & _raised(images[1] > 255 * DOUBT, *ground), instead, images)
