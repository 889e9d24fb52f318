"""The whole pipeline on cameras that move."""

import json
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_seg_ros import Pipeline
from rgbd_seg_ros.evaluation.alterations import blurred, with_noise, with_stereo_depth
from rgbd_seg_ros.sim.camera import render
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, base_pose, mount_pose, room_scene


def drive(count, step=1 / 240, height=0.8):
    """At 15 frames a second, with noise, and blur in every other frame."""
    for n in range(count):
        pose = base_pose("drive", n * step) @ mount_pose(height)
        frame = with_stereo_depth(render(room_scene(), pose, SIM_INTRINSICS, 640, 480))
        frame = with_noise(blurred(frame) if n % 2 else frame, gain=1, deviation=6)
        yield replace(frame, stamp=(n + 1) * 66_000_000)


def test_accuracy_along_a_path_with_blur_and_noise_rises(segmenter):
    pipelines = [Pipeline(segmenter, rotation=0, steady=steady) for steady in (False, True)]
    right = [
        [(each(frame).labels == frame.labels).mean() for each in pipelines] for frame in drive(12)
    ]
    alone, steadied = np.mean(right, axis=0)
    assert steadied > alone + 0.005


def test_a_real_person_who_steps_in_is_labelled_in_that_frame(segmenter, room, sample_data):
    folder = sample_data / "nyudv2/train"
    masks = (
        (path.stem, cv2.imread(str(path), 0) == 31) for path in sorted(folder.glob("labels_40/*"))
    )
    name, person = next((name, mask) for name, mask in masks if 0.06 < mask.mean() < 0.12)
    color = np.where(
        person[..., None], cv2.imread(str(folder / f"rgb/{name}.jpg"))[..., ::-1], room.color
    )
    entered = replace(room, color=color, depth=np.where(person, 1.5, room.depth))
    pipeline = Pipeline(segmenter)
    for _ in range(8):
        pipeline(room)
    alone, steadied = (
        (each(entered).labels[person] == 31).mean() for each in (Pipeline(segmenter), pipeline)
    )
    assert steadied >= alone - 0.01 > 0.7


@pytest.mark.parametrize(("video", "scale", "most"), [("lounge", 1000, 5), ("desk", 5000, 7.5)])
def test_eval_counts_few_flips_on_real_videos(sample_data, tmp_path, video, scale, most):
    folder = sample_data / "videos" / video
    command = [sys.executable, "-m", "rgbd_seg_ros", "eval", folder, "--depth-scale", str(scale)]
    subprocess.run([*command, "--json", tmp_path / "scores"], check=True)
    scores = json.loads((tmp_path / "scores").read_text())["scores"]
    assert 1 < scores["Flips"] < most + 0.2  # Other processors round differently.
    assert video == "desk" or scores["FloorInAir"] < 0.3  # The poses of desk tilt its floor.
