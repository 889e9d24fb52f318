"""The simulated camera's living room.

For another viewpoint, give `room_scene()` and a pose to `camera.render`.
"""

import math
from functools import cache

from rgbd_seg_ros.core.frames import LabelledFrame, Pose
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.poses import BODY_FROM_OPTICAL, pose_from
from rgbd_seg_ros.sim import fittings, furniture
from rgbd_seg_ros.sim.boxes import Material, box, placed
from rgbd_seg_ros.sim.camera import render
from rgbd_seg_ros.sim.scene import Scene, build_scene
from rgbd_seg_ros.sim.shadows import Light

SIM_INTRINSICS = Intrinsics(fx=525.0, fy=525.0, cx=319.5, cy=239.5)
ROOM_SIZE = (5.2, 4.4, 2.5)
"""Metres along x, y and z, from a corner of the floor."""


def render_room(
    intrinsics: Intrinsics = SIM_INTRINSICS, width: int = 640, height: int = 480, phase: float = 0.0
) -> LabelledFrame:
    """Labels are NYUDv2's 40 ids, and depth is float metres."""
    return render(room_scene(), sweep_pose(phase), intrinsics, width, height)


def sweep_pose(phase: float) -> Pose:
    """The usual camera's optical frame in the room."""
    return base_pose("sweep", phase) @ mount_pose()


def base_pose(path: str, phase: float) -> Pose:
    """The robot on the floor, with x ahead, as `phase` goes from 0 to 1 and the path closes."""
    angle = 2 * math.pi * (phase % 1) * (path != "still")
    sine, cosine = math.sin(angle), math.cos(angle)
    if path == "drive":
        x, y, heading = (
            2.9 + 1.2 * sine,
            1.1 - 0.6 * cosine,
            112 + 22 * sine - 15 * math.sin(2 * angle),
        )
    else:
        x, y, heading = (
            3.2 - 0.3 * sine,
            0.6 - 0.15 * cosine,
            112 - 20 * sine - 22 * max(sine, 0) ** 2,
        )
    half = math.radians(heading) / 2
    return pose_from((x, y, 0, 0, 0, math.sin(half), math.cos(half)))


def mount_pose(height: float = 1.4, pitch: float = 10.76, roll: float = 0) -> Pose:
    """The optical frame on the robot. It looks down by `pitch`, and rolls clockwise, in degrees."""
    pitch, roll = math.radians(pitch) / 2, math.radians(roll) / 2
    pitched = pose_from((0, 0, height, 0, math.sin(pitch), 0, math.cos(pitch)))
    return pitched @ BODY_FROM_OPTICAL @ pose_from((0, 0, 0, 0, 0, math.sin(roll), math.cos(roll)))


@cache
def room_scene() -> Scene:
    right, back, _ = ROOM_SIZE
    rug = Material((255, 255, 255), "rug", None)
    boxes = [
        *fittings.shell(*ROOM_SIZE),
        *placed(fittings.window(), 0, 3.15, heading=90),
        *placed(fittings.curtains(), 0, 3.15, heading=90),
        *placed(fittings.picture("hills", 0.7, 0.48), 1.4, back, 1.55),
        *placed(fittings.picture("sunset", 0.36, 0.48), 2.35, back, 1.55),
        *placed(fittings.door(), 4.55, back),
        box("floor mat", rug, (0.95, 2.95), (2.05, 3.4), (0, 0.012), 0.006),
        *placed(furniture.sofa(), 1.8, back - 0.04),
        *placed(furniture.floor_lamp(), 0.52, back - 0.25),
        *placed(furniture.table(1.05, 0.55, 0.44), 1.95, 3.0),
        *placed(furniture.chair(), 0.42, 2.75, heading=70),
        *placed(furniture.bookshelf(), 3.42, back - 0.02),
        *placed(furniture.cabinet(), right - 0.02, 3.0, heading=-90),
        *placed(furniture.television(), right - 0.02, 3.0, 0.75, heading=-90),
    ]
    daylight = Light((0.2, 3.15, 1.55), (0, 0.45, 0.55), (1.1, 1.2, 1.35))
    ceiling_lamp = Light((2.9, 1.9, 2.2), (0.4, 0.4, 0.05), (1.5, 1.35, 1.12))
    return build_scene(boxes, (daylight, ceiling_lamp))
