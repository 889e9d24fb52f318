"""Starts rviz in the camera's own frame: `in_camera_frame RVIZ ARGUMENTS...`.

rviz draws nothing that TF does not link to its fixed frame, and each driver names its frames anew.
"""

import math
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
import yaml
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2

from rgbd_seg_ros.camera.transforms import frame_name
from rgbd_seg_ros.node.process import POLL_SECONDS, start_ros, stop_ros
from rgbd_seg_ros.outputs.cloud import POINT

_PATIENCE_SECONDS = 60
_CLOUD_SECONDS = 2
_BODY_VIEW = {"Focal Point": {"X": 2, "Y": 0, "Z": 0}, "Pitch": 0, "Yaw": math.pi}


def _look_at_outputs() -> tuple[str, bool]:
    """The labels' frame, and whether the cloud shows it to be a body frame."""
    node, labels, clouds = Node("rviz_starter"), [], []
    node.get_logger().info("rviz opens with the first labels, or in a minute.")
    node.create_subscription(Image, "segmentation/label", lambda label: labels.append(label), 1)
    node.create_subscription(
        PointCloud2, "segmentation/points", lambda cloud: clouds.append(cloud), 1
    )
    for messages, seconds in ((labels, _PATIENCE_SECONDS), (clouds, _CLOUD_SECONDS)):
        deadline = time.monotonic() + seconds
        while not messages and time.monotonic() < deadline:
            rclpy.spin_once(node, timeout_sec=POLL_SECONDS)
    node.destroy_node()
    # In an optical frame, every point is ahead along z.
    body = bool(clouds and (np.frombuffer(clouds[0].data, POINT)["z"] < 0).any())
    return frame_name(labels[0].header.frame_id) if labels else "", body


def _with_body_view(config: str) -> str:
    view = yaml.safe_load(Path(config).read_bytes())
    view["Visualization Manager"]["Views"]["Current"] |= _BODY_VIEW
    with tempfile.NamedTemporaryFile("w", suffix=".rviz", delete=False) as copy:
        yaml.safe_dump(view, copy)
    return copy.name


def main() -> None:
    rviz, *arguments = sys.argv[1:]
    start_ros()
    frame, body = _look_at_outputs()
    stop_ros()
    arguments = [_with_body_view(a) if body and a.endswith(".rviz") else a for a in arguments]
    os.execv(rviz, [rviz, *(["--fixed-frame", frame] if frame else []), *arguments])
