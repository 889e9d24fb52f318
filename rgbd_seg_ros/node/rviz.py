"""Starts rviz in the camera's own frame: `in_camera_frame RVIZ ARGUMENTS...`.

rviz draws nothing that TF does not link to its fixed frame, and each driver names its frames anew.
"""

import os
import sys
import time

import rclpy
from rclpy.node import Node
from sensor_msgs.msg import Image

from rgbd_seg_ros.camera.transforms import frame_name
from rgbd_seg_ros.node.process import POLL_SECONDS, start_ros, stop_ros

_PATIENCE_SECONDS = 60


def _frame_of_labels() -> str:
    node, frames = Node("rviz_starter"), []
    node.get_logger().info("rviz opens with the first labels, or in a minute.")
    node.create_subscription(
        Image, "segmentation/label", lambda label: frames.append(label.header.frame_id), 1
    )
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not frames and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=POLL_SECONDS)
    node.destroy_node()
    return frame_name(frames[0]) if frames else ""


def main() -> None:
    rviz, *arguments = sys.argv[1:]
    start_ros()
    frame = _frame_of_labels()
    stop_ros()
    os.execv(rviz, [rviz, *(["--fixed-frame", frame] if frame else []), *arguments])
