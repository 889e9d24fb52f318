"""Draws the README's picture: a low camera's labels without and with the steps."""

from pathlib import Path

import cv2
import numpy as np

from rgbd_seg_ros import Pipeline, Segmenter
from rgbd_seg_ros.outputs.picture import legend, overlay, panel_row, save_picture
from rgbd_seg_ros.sim.camera import look_at, render
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, mount_pose, room_scene

alone, segmenter = Segmenter(edges=False, floor=False), Segmenter()
rows = []
for title, roll in (("A low camera", 0), ("The same camera, upside down", 180)):
    pose = (
        look_at((2.3, 1.2, 0.4), (1.2, 3.0, 0.35))
        @ np.linalg.inv(mount_pose())
        @ mount_pose(roll=roll)
    )
    frame = render(room_scene(), pose, SIM_INTRINSICS, 640, 480)
    before, after = alone(frame.color, frame.depth, frame.intrinsics), Pipeline(segmenter)(frame)
    panels = [
        (title, frame.color),
        ("The network alone", overlay(frame.color, before.labels, before.classes)),
        ("With the steps", after.overlay),
    ]
    rows.append(panel_row(panels))
rows += legend(np.stack([before.labels, after.labels]), after.classes, rows[0].shape[1])
smaller = cv2.resize(np.vstack(rows), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
save_picture(Path(__file__).parents[1] / "docs/demo.jpg", smaller, overwrite=True)
