"""Rendered rooms with random furniture, in which every pixel's true object is known."""

import math
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from rgbd_seg_ros.core.classes import SURFACES
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.sim import fittings, furniture
from rgbd_seg_ros.sim.boxes import Material, around, box, placed
from rgbd_seg_ros.sim.camera import look_at, render
from rgbd_seg_ros.sim.room import SIM_INTRINSICS
from rgbd_seg_ros.sim.scene import build_scene
from rgbd_seg_ros.sim.shadows import Light

IDS = dict(zip(NYUDV2_CLASSES.names, NYUDV2_CLASSES.ids, strict=True))
SIDE = 6.6


class Room:
    """Each piece is a list of boxes, and those of one class in it are one object, but pillows."""

    def __init__(self, pieces, texel=1.0):
        pieces = [placed(fittings.shell(SIDE, SIDE, 2.5), -SIDE / 2, -SIDE / 2), *pieces]
        self.objects = [[each] for piece in pieces for each in piece if each.label == "pillow"]
        self.objects += [
            [each for each in piece if each.label == label]
            for piece in pieces
            for label in sorted({each.label for each in piece} - {"pillow"})
        ]
        self.names = [boxes[0].label for boxes in self.objects]
        self.things = [n for n, name in enumerate(self.names) if name not in SURFACES]
        lights = (
            Light((-1.5, 1.2, 2.1), (0.4, 0.4, 0.05), (1.3, 1.35, 1.45)),
            Light((1.5, -1.2, 2.2), (0.4, 0.4, 0.05), (1.6, 1.45, 1.2)),
        )
        scene = build_scene([each for boxes in self.objects for each in boxes], lights, texel)
        owners = [n for n, boxes in enumerate(self.objects) for _ in boxes]
        self._scene = scene._replace(labels=np.uint8([*owners, 255]))

    def centre(self, index):
        """The middle of the object's box, which is turned as its first part is."""
        boxes, signs = self.objects[index], np.array(list(product((-1, 1), repeat=3)))
        corners = np.vstack([b.center + signs * b.half_size @ b.rotation.T for b in boxes])
        local = corners @ boxes[0].rotation
        return boxes[0].rotation @ (local.min(0) + local.max(0)) / 2

    def view(self, pose, stamp=0, scale=1.0):
        """The frame, its true labels, and each pixel's object."""
        camera = SIM_INTRINSICS.scaled(scale, scale)
        seen = render(self._scene, pose, camera, round(640 * scale), round(480 * scale))
        labels = np.uint8([IDS[name] for name in self.names])[seen.labels]
        truth = Segmentation(labels, np.full_like(labels, 230), NYUDV2_CLASSES)
        return Frame(seen.color, seen.depth, camera, stamp=stamp), truth, seen.labels


def person(x, y, heading=0, shirt=(170, 40, 40), height=1.75):
    skin, cloth, jeans = Material((214, 164, 130)), Material(shirt), Material((50, 60, 100))
    neck, hip = height - 0.27, height / 2
    parts = [
        box("person", cloth, around(0, 0.38), around(0, 0.24), (hip, neck), 0.08),
        box("person", skin, around(0, 0.17), around(0, 0.2), (neck - 0.02, height), 0.08),
    ]
    for side in (-1, 1):
        parts += [
            box("person", jeans, around(0.1 * side, 0.17), around(0, 0.18), (0, hip + 0.1), 0.07),
            box("person", cloth, around(0.22 * side, 0.09), around(0, 0.1), (hip, neck), 0.04),
        ]
    return placed(parts, x, y, heading=heading)


def random_room(seed):
    """A table with chairs in the middle, and the other furniture along the walls."""
    random = np.random.default_rng(seed)
    each_side, pitch = random.integers(2, 4), random.uniform(0.52, 0.7)
    length = each_side * pitch + 0.25
    group = [placed(furniture.table(length, 0.9, 0.75), 0, 0.45)]
    seats = [
        ((n - (each_side - 1) / 2) * pitch, 0.45, turn)
        for n in range(each_side)
        for turn in (0, 180)
    ]
    for x, edge, turn in [*seats, (0, length / 2, 90)][: len(seats) + random.integers(2)]:
        out, askew = random.uniform(0.15, 0.45), random.uniform(-8, 8)
        chair = placed(furniture.chair(), x, edge + out, heading=askew)
        group.append(placed(chair, 0, 0, heading=turn))
    heading = random.uniform(0, 180)
    pieces = [placed(piece, 0, 0, heading=heading) for piece in group]
    along_walls = [
        [furniture.sofa(), placed(fittings.picture("hills", 0.7, 0.48), 0, 0, 1.5)],
        [furniture.cabinet(), placed(furniture.television(), 0, 0, 0.75)],
        [furniture.bookshelf()],
        [fittings.door()],
        [fittings.window()],
        [placed(furniture.floor_lamp(), 0, -0.3)],
        [placed(furniture.chair(), 0, -0.2, heading=random.uniform(-30, 30))],
        [
            furniture.table(1.05, 0.55, 0.44),
            placed(fittings.picture("sunset", 0.4, 0.5), 0, 0, 1.4),
        ],
    ]
    for slot, chosen in enumerate(random.permutation(len(along_walls))):
        x = (-1.3, 1.1)[slot % 2] + random.uniform(-0.2, 0.2)
        for piece in along_walls[chosen]:
            pieces.append(placed(placed(piece, x, SIDE / 2 - 0.02), 0, 0, heading=slot // 2 * 90))
    return Room(pieces, texel=0.06)


def lap_pose(phase):
    """Once round the table as `phase` goes from 0 to 1, looking across it and to both sides."""
    angle = 2 * math.pi * phase
    position = np.array([2.15 * math.cos(angle), 2.15 * math.sin(angle), 1.3])
    heading = angle + math.pi - 0.45 + 0.5 * math.sin(3 * angle)
    return look_at(position, position + np.array([math.cos(heading), math.sin(heading), -0.24]))


def with_sensor_depth(frame, random):
    """Noise that grows with the square of the distance, and holes along steps, as in a Kinect."""
    depth = frame.depth
    grain = cv2.resize(random.standard_normal((120, 160), np.float32), depth.shape[::-1])
    steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((2, 3), np.uint8)) > 0.05 * depth
    return replace(frame, depth=np.uint16(1000 * (depth + 0.002 * depth**2 * grain) * ~steps))
