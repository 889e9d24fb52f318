"""Exact depth maps of planes."""

import math

import torch

from rgbd_seg_ros import Intrinsics


def back_project(camera, columns, rows, normal, distance):
    """The points of the plane `normal . P = distance` that these pixels see."""
    x, y = (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy
    rays = torch.stack([x, y, torch.ones_like(x)], dim=-1)
    return rays * (distance / (rays @ normal))[..., None]


def plane_depth(camera, size, normal, distance):
    """1x1xHxW float64, with holes where the plane is behind the camera or very far."""
    rows, columns = torch.meshgrid(*(torch.arange(n).double() for n in size), indexing="ij")
    depth = back_project(camera, columns, rows, normal, distance)[..., 2]
    return torch.where((depth > 0) & (depth < 50), depth, 0)[None, None]


def wall_normal(yaw, pitch):
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    parts = math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)
    return torch.tensor(parts, dtype=torch.float64)


def floor_normal(pitch, roll):
    pitch, roll = math.radians(pitch), math.radians(roll)
    parts = math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch), math.sin(pitch)
    return torch.tensor(parts, dtype=torch.float64)


def camera_for(size, fx=60.0, fy=None):
    return Intrinsics(fx, fy or fx, size[1] / 2 - 1.2, size[0] / 2 + 0.7)
