"""The shipped model's floor, on real cameras and in the rendered room."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.core.frames import depth_at
from rgbd_seg_ros.evaluation.floor_in_air import count_floor_in_air
from rgbd_seg_ros.geometry.floor_tracker import FloorSource, FloorTracker
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.geometry.planes import GRID, find_planes, sample_cells
from rgbd_seg_ros.geometry.poses import pose_from
from rgbd_seg_ros.pipeline.settings import InputSettings
from rgbd_seg_ros.replay.image_source import ImageSource
from rgbd_seg_ros.sim import fittings
from rgbd_seg_ros.sim.boxes import box
from rgbd_seg_ros.sim.camera import look_at, render
from rgbd_seg_ros.sim.room import ROOM_SIZE, SIM_INTRINSICS
from rgbd_seg_ros.sim.scene import build_scene
from rgbd_seg_ros.sim.shadows import Light

FLOORS, CHAIR, BOX = (2, 20), 5, 29


def frames_of(folder, numbers, scale=1000):
    source = ImageSource(folder, InputSettings(depth_scale=scale))
    return [stored.load() for stored in source.take(numbers)]


def floor_in(segmenter, frame, probabilities):
    return np.isin(segmenter.decode(frame, probabilities).labels, FLOORS)


@pytest.mark.parametrize("number", [0, 1])
def test_a_real_table_top_is_not_floor(segmenter, sample_data, number):
    (frame,) = frames_of(sample_data / "cameras/tabletop", [number])
    probabilities, depth = segmenter.probabilities(frame), depth_at(frame, frame.size)
    table, beyond = depth < 1.8, depth > 1.8
    table[:135] &= depth[:135] > 0  # Lower down, all holes are on the table.
    samples = sample_cells(depth, pixel_rays(frame.intrinsics, *frame.size))[0]
    (up, height), _ = find_planes(samples, np.ones(GRID))[0]
    ahead = np.cross(up, (1, 0, 0)) / np.hypot(*up[1:])
    mount = np.eye(4)
    mount[:3, :3], mount[2, 3] = [ahead, np.cross(up, ahead), up], height + 0.76
    off = pose_from((0, 0, 0.04, 0.02, 0.03, 0, 1)) @ mount
    hip = pose_from((0, 0, -0.95, 0, 0, 0, 1)) @ mount

    networks = probabilities[..., [1, 19]].sum(-1).numpy()
    networks = cv2.resize(networks, (640, 480)) > 0.6
    assert networks[table].mean() > 0.1
    for each in (None, mount, off, hip):
        floor = floor_in(segmenter, replace(frame, mount=each), probabilities)
        assert floor[table].mean() < 0.01
        assert floor[beyond & networks].mean() > 0.9
    hidden = replace(frame, depth=depth * table, mount=off)
    assert floor_in(segmenter, hidden, probabilities)[table].mean() < 0.01


def test_the_step_can_be_turned_off(segmenter, sample_data):
    (frame,) = frames_of(sample_data / "cameras/tabletop", [0])
    assert floor_in(Segmenter(floor=False), frame, segmenter.probabilities(frame)).mean() > 0.5


@pytest.mark.parametrize(
    ("video", "scale", "numbers", "most"),
    [
        ("lounge", 1000, [21, 22, 23, 103, 116, 117, 120, 132, 136, 148], 0.3),
        ("desk", 5000, range(3, 120, 4), 2),
    ],
)
def test_little_floor_is_in_the_air(segmenter, sample_data, video, scale, numbers, most):
    """The lounge's frames are its worst, and those in which the floor was seen before them."""
    folder, tracker, counts, sources = sample_data / "videos" / video, FloorTracker(), [], set()
    poses = np.loadtxt(folder / "poses.txt", usecols=range(1, 8))[numbers]
    for frame, pose in zip(frames_of(folder, numbers, scale), poses, strict=True):
        result = segmenter.decode(frame, segmenter.probabilities(frame), tracker=tracker)
        pose = pose_from(pose)
        if video == "desk":  # Its poses are 4 degrees off, which lifts the far floor by 0.15 m.
            pose[2, 3] -= 0.15
        counts.append(count_floor_in_air(result, replace(frame, pose=pose)))
        sources.add(tracker.status.source)
    in_air, floor = np.sum(counts, axis=0)
    assert floor > 100_000
    assert 100 * in_air / floor < most
    assert sources == {FloorSource.DEPTH, FloorSource.REMEMBERED}


@pytest.mark.parametrize("distance", [0.9, 1.8])
def test_a_low_robot_sees_a_box_and_legs_of_the_floors_colour(segmenter, distance):
    boxes = list(fittings.shell(*ROOM_SIZE))
    boards, y = boxes[0].material, 0.5 + distance
    boxes.append(box("box", boards, (2.9, 3.15), (y, y + 0.2), (0, 0.03)))
    boxes += [box("chair", boards, (x, x + 0.02), (y, y + 0.02), (0, 0.45)) for x in (2.65, 3.35)]
    lamp = Light((2.9, 1.9, 2.2), (0.4, 0.4, 0.05), (1.3, 1.2, 1.1))
    scene, pose = build_scene(boxes, (lamp, lamp)), look_at((3, 0.5, 0.3), (3, 2.5, 0.1))
    room = render(scene, pose, SIM_INTRINSICS, 640, 480)
    probabilities = segmenter.probabilities(room)
    grain = np.random.default_rng(0).standard_normal((120, 160), np.float32)
    noise = 0.004 * room.depth**2 * cv2.resize(grain, (640, 480), interpolation=cv2.INTER_CUBIC)
    for depth in (room.depth, room.depth + noise):
        floor = floor_in(segmenter, replace(room, depth=depth), probabilities)
        assert floor[room.labels == BOX].mean() < 0.1
        assert floor[room.labels == CHAIR].mean() < 0.02
        assert floor[room.labels == FLOORS[0]].mean() > 0.97
