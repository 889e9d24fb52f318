"""Rendering any scene from any pose, with any intrinsics."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.sim.scene import GAMMA, Scene
from rgbd_seg_ros.sim.shading import cast_rays

_SUBPIXELS = np.array([(-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125)])
_RAYS_PER_TASK = 16384


def look_at(position: ArrayLike, target: ArrayLike) -> NDArray[np.float64]:
    """The pose of a camera with no roll. It must not look straight up or down."""
    forward = np.subtract(target, position, dtype=np.float64)
    right = np.cross(forward, (0, 0, 1))
    axes = np.column_stack([right, np.cross(forward, right), forward])
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = axes / np.linalg.norm(axes, axis=0), position
    return pose


def render(
    scene: Scene, pose: NDArray[np.float64], intrinsics: Intrinsics, width: int, height: int
) -> LabelledFrame:
    """`pose` is 4x4, from the optical frame (x right, y down, z ahead) to the scene's.

    Depth and labels are those at each pixel's centre. Where there is nothing, depth is infinite.
    """
    pixels = np.indices((height, width), np.float64)[::-1].reshape(2, -1).T
    colors, depth, boxes = _cast(scene, pose, intrinsics, pixels)
    # Textures are smooth, so only the outlines of boxes need more rays.
    box_image = boxes.reshape(height, width).astype(np.float32)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    edges = np.flatnonzero(cv2.morphologyEx(box_image, cv2.MORPH_GRADIENT, cross))
    if edges.size:
        subpixels = (pixels[edges, None] + _SUBPIXELS).reshape(-1, 2)
        samples = _cast(scene, pose, intrinsics, subpixels)[0]
        colors[edges] = samples.reshape(len(edges), -1, 3).mean(axis=1)
    # Like a sensor's, the response flattens towards white.
    exposed = np.tanh(colors.reshape(height, width, 3)) ** np.float32(1 / GAMMA)
    return LabelledFrame(
        np.asarray(cv2.convertScaleAbs(exposed, alpha=255)),
        depth.reshape(height, width),
        intrinsics,
        scene.labels[boxes].reshape(height, width),
    )


def _cast(
    scene: Scene, pose: NDArray[np.float64], intrinsics: Intrinsics, pixels: NDArray[np.float64]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    fx, fy, cx, cy = intrinsics.pinhole
    plane: NDArray[Any] = (pixels - (cx, cy)) / (fx, fy)
    if intrinsics.distortion:
        distorted = np.ascontiguousarray(plane[:, None])
        plane = cv2.undistortPoints(distorted, np.eye(3), np.array(intrinsics.distortion))[:, 0]
    # Each ray advances 1 along the optical axis, so its distance is the depth.
    rays = np.ascontiguousarray(
        plane[:, :1] * pose[:3, 0] + plane[:, 1:] * pose[:3, 1] + pose[:3, 2]
    )
    origin = float(pose[0, 3]), float(pose[1, 3]), float(pose[2, 3])
    colors = np.empty((len(rays), 3), np.float32)
    depth, boxes = np.empty(len(rays), np.float32), np.empty(len(rays), np.int64)

    def cast_from(first: int) -> None:
        part = slice(first, first + _RAYS_PER_TASK)
        cast_rays(scene, origin, rays[part], colors[part], depth[part], boxes[part])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(cast_from, range(0, len(rays), _RAYS_PER_TASK)))
    return colors, depth, boxes
