"""A camera that sweeps the rendered room, for trying the node with no hardware."""

import itertools
from functools import cache
from typing import NoReturn

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message
from rgbd_seg_ros.node.faults import forward_logs
from rgbd_seg_ros.node.messages import TYPES
from rgbd_seg_ros.node.parameters import declare_settings
from rgbd_seg_ros.node.process import run
from rgbd_seg_ros.pipeline.settings import SimCameraSettings
from rgbd_seg_ros.sim.room import render_room

FRAME_ID = "camera_color_optical_frame"  # As a RealSense names it.
_VIEWS = 32
_FRAMES_PER_VIEW = 6
FRAMES_PER_SWEEP = _VIEWS * _FRAMES_PER_VIEW


class SimCameraNode(Node):
    def __init__(self) -> None:
        super().__init__("sim_camera")
        forward_logs(self.get_logger())
        rate = declare_settings(self, SimCameraSettings).rate
        self._color = self.create_publisher(Image, "~/color", 2)
        self._depth = self.create_publisher(Image, "~/depth", 2)
        self._info = self.create_publisher(CameraInfo, "~/camera_info", 2)
        self._frame_numbers = itertools.cycle(range(FRAMES_PER_SWEEP))
        self.create_timer(1 / rate, self._publish)

    def _publish(self) -> None:
        frame = _view(next(self._frame_numbers) // _FRAMES_PER_VIEW)
        assert frame.depth is not None
        height, width = frame.depth.shape
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=FRAME_ID)
        self._info.publish(camera_info_message(TYPES, header, frame.intrinsics, width, height))
        self._depth.publish(image_message(TYPES, header, frame.depth, "32FC1"))
        self._color.publish(image_message(TYPES, header, frame.color, "rgb8"))


@cache
def _view(number: int) -> LabelledFrame:
    """Rendering is slower than a camera, so only the first sweep does it."""
    return render_room(phase=number / _VIEWS)


def main() -> NoReturn:
    run(SimCameraNode, lambda _: True)
