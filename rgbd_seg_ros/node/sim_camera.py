"""A camera on a robot in the rendered room, for trying the node with no hardware."""

import itertools
from functools import cache
from importlib.util import find_spec
from typing import NoReturn

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from rgbd_seg_ros.camera.transforms import TF, TF_STATIC
from rgbd_seg_ros.core.frames import LabelledFrame, Pose
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message
from rgbd_seg_ros.messages.shapes import tf_message
from rgbd_seg_ros.node.faults import forward_logs
from rgbd_seg_ros.node.messages import TYPES, message_class
from rgbd_seg_ros.node.parameters import declare_settings
from rgbd_seg_ros.node.process import run
from rgbd_seg_ros.node.publishers import LATCHED
from rgbd_seg_ros.pipeline.settings import SimCameraSettings
from rgbd_seg_ros.sim.camera import render
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, base_pose, mount_pose, room_scene

FRAME_ID = "camera_color_optical_frame"  # As a RealSense names it.
_VIEWS = 32
_FRAMES_PER_VIEW = 6
FRAMES_PER_SWEEP = _VIEWS * _FRAMES_PER_VIEW


class SimCameraNode(Node):
    def __init__(self) -> None:
        super().__init__("sim_camera")
        forward_logs(self.get_logger())
        settings = declare_settings(self, SimCameraSettings)
        self._path, self._mount = (
            settings.path,
            mount_pose(settings.height, settings.pitch, settings.roll),
        )
        self._color = self.create_publisher(Image, "~/color", 2)
        self._depth = self.create_publisher(Image, "~/depth", 2)
        self._info = self.create_publisher(CameraInfo, "~/camera_info", 2)
        self._tf = None
        if find_spec("tf2_msgs"):
            kind = message_class("tf2_msgs/msg/TFMessage")
            self._tf = self.create_publisher(kind, TF, 10)
            mount = tf_message(TYPES, Header(frame_id="base_link"), FRAME_ID, self._mount)
            self.create_publisher(kind, TF_STATIC, LATCHED).publish(mount)
        # Rendering is slower than a camera, so only the first lap does it.
        self._view = cache(self._render)
        self._frame_numbers = itertools.cycle(range(FRAMES_PER_SWEEP))
        self.create_timer(1 / settings.rate, self._publish)

    def _render(self, number: int) -> tuple[Pose, LabelledFrame]:
        base = base_pose(self._path, number / _VIEWS)
        return base, render(room_scene(), base @ self._mount, SIM_INTRINSICS, 640, 480)

    def _publish(self) -> None:
        base, frame = self._view(
            next(self._frame_numbers) // _FRAMES_PER_VIEW * (self._path != "still")
        )
        assert frame.depth is not None
        height, width = frame.size
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=FRAME_ID)
        if self._tf:
            self._tf.publish(
                tf_message(TYPES, Header(stamp=header.stamp, frame_id="odom"), "base_link", base)
            )
        self._info.publish(camera_info_message(TYPES, header, frame.intrinsics, width, height))
        self._depth.publish(image_message(TYPES, header, frame.depth, "32FC1"))
        self._color.publish(image_message(TYPES, header, frame.color, "rgb8"))


def main() -> NoReturn:
    run(SimCameraNode, lambda _: True)
