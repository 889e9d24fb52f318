"""Labelled frames as another camera would have given them."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.depth import depth_in_metres
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.geometry.turning import turn_frame, turn_image

ZOOM = 1.6


def cropped(frame: LabelledFrame, top: int, left: int, size: tuple[int, int]) -> LabelledFrame:
    """Without these margins on both sides, and resized."""
    height, width = frame.size

    def middle(image: NDArray[Any], how: int = cv2.INTER_NEAREST_EXACT) -> NDArray[Any]:
        return cv2.resize(
            image[top : height - top, left : width - left], size[::-1], interpolation=how
        )

    camera = replace(frame.intrinsics, cx=frame.intrinsics.cx - left, cy=frame.intrinsics.cy - top)
    return LabelledFrame(
        middle(frame.color, cv2.INTER_CUBIC),
        None if frame.depth is None else middle(frame.depth),
        camera.scaled(size[1] / (width - 2 * left), size[0] / (height - 2 * top)),
        middle(frame.labels),
    )


def zoomed(frame: LabelledFrame, zoom: float = ZOOM) -> LabelledFrame:
    """The view through a longer lens."""
    top, left = (round(n * (1 - 1 / zoom) / 2) for n in frame.size)
    return cropped(frame, top, left, frame.size)


def high_definition(frame: LabelledFrame) -> LabelledFrame:
    height, width = frame.size
    top, left = max(0, height - width * 9 // 16) // 2, max(0, width - height * 16 // 9) // 2
    return cropped(frame, top, left, (720, 1280))


def turned(frame: LabelledFrame, degrees: tuple[float, ...], zoom: float = 1) -> LabelledFrame:
    """From a camera turned about x, y and z. What it newly sees is grey and unlabelled."""
    fx, fy, cx, cy = frame.intrinsics.pinhole
    camera = Intrinsics(fx * zoom, fy * zoom, cx, cy)
    rays = np.dstack([pixel_rays(camera, *frame.size), np.ones(frame.size)])
    x, y, z = np.moveaxis(rays @ cv2.Rodrigues(np.radians(degrees))[0].T, 2, 0).astype(np.float32)
    sample: Any = partial(cv2.remap, map1=fx * x / z + cx, map2=fy * y / z + cy)
    nearest = partial(sample, interpolation=cv2.INTER_NEAREST)
    return LabelledFrame(
        sample(frame.color, interpolation=cv2.INTER_LINEAR, borderValue=(128, 128, 128)),
        None if frame.depth is None else nearest(depth_in_metres(frame.depth)) / z,
        camera,
        nearest(frame.labels, borderValue=UNLABELLED),
    )


def rolled(frame: LabelledFrame, degrees: int) -> LabelledFrame:
    """From a camera on its side or upside down, whose picture needs this turn to be upright."""
    turned = turn_frame(frame, -degrees)
    labels = turn_image(frame.labels, -degrees)
    return LabelledFrame(turned.color, turned.depth, turned.intrinsics, labels)


def with_noise(frame: LabelledFrame, gain: float, deviation: float, seed: int = 0) -> LabelledFrame:
    noise = _random(frame, seed).standard_normal(frame.color.shape, np.float32) * deviation
    return replace(frame, color=np.rint(frame.color * gain + noise).clip(0, 255).astype(np.uint8))


def blurred(frame: LabelledFrame) -> LabelledFrame:
    """By a sideways motion of a fortieth of the width."""
    return replace(frame, color=np.asarray(cv2.blur(frame.color, (frame.size[1] // 80 * 2 + 1, 1))))


def with_stereo_depth(frame: LabelledFrame) -> LabelledFrame:
    """An error of 4 cm at 2 m that grows with range squared, patches of holes, and 4 m of range."""
    if frame.depth is None:
        return frame
    random, depth = _random(frame), depth_in_metres(frame.depth)
    grain, patches = (
        cv2.resize(
            random.standard_normal((n, n), np.float32),
            depth.shape[::-1],
            interpolation=cv2.INTER_CUBIC,
        )
        for n in (120, 16)
    )
    kept = (patches > np.quantile(patches[::4, ::4], 0.2)) & (depth < 4)
    return replace(frame, depth=(depth + 0.01 * depth**2 * grain) * kept)


def _random(frame: LabelledFrame, seed: int = 0) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(frame.color[::8].tobytes()), seed])


ALTERATIONS: dict[str, Callable[[LabelledFrame], LabelledFrame]] = {
    "none": lambda frame: frame,
    "no-depth": lambda frame: replace(frame, depth=None),
    "stereo": with_stereo_depth,
    "dim": partial(with_noise, gain=0.25, deviation=5),
    "blur": blurred,
    "hd": high_definition,
    "no-border": partial(zoomed, zoom=1.05),
    "zoom": zoomed,
    "zoom-fixed-focal": lambda frame: replace(zoomed(frame), intrinsics=frame.intrinsics),
    "wide": partial(turned, degrees=(0, 0, 0), zoom=0.65),
    "tilt": partial(turned, degrees=(10, 0, 15)),
    **{f"roll-{degrees}": partial(rolled, degrees=degrees) for degrees in (90, 180, 270)},
}
