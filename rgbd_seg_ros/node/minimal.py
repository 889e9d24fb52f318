"""The classic form of the node, to run or to copy: message_filters, cv_bridge and `Segmenter`.

It trusts that depth is registered to colour, and labels inside its callback.
"""

from contextlib import suppress

import rclpy
from cv_bridge import CvBridge
from message_filters import ApproximateTimeSynchronizer, Subscriber
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from rgbd_seg_ros import Intrinsics, RgbdSegError, Segmenter


class MinimalNode(Node):
    def __init__(self) -> None:
        super().__init__("segmentation")
        self._segmenter = Segmenter(self.declare_parameter("model", "dcanet").value)
        self._bridge = CvBridge()
        self._labels = self.create_publisher(Image, "~/label", 1)
        # A queue of one drops the frames that come while the model is busy.
        inputs = [
            Subscriber(self, Image, "color/image_raw", qos_profile=1),
            Subscriber(self, Image, "aligned_depth_to_color/image_raw", qos_profile=1),
            Subscriber(self, CameraInfo, "color/camera_info", qos_profile=1),
        ]
        self._synchronizer = ApproximateTimeSynchronizer(inputs, queue_size=5, slop=0.02)
        self._synchronizer.registerCallback(self._label)

    def _label(self, color: Image, depth: Image, info: CameraInfo) -> None:
        # An exception that escaped would leave the synchroniser locked.
        try:
            result = self._segmenter(
                self._bridge.imgmsg_to_cv2(color, "rgb8"),
                self._bridge.imgmsg_to_cv2(depth),
                Intrinsics(fx=info.k[0], fy=info.k[4], cx=info.k[2], cy=info.k[5]),
            )
        except Exception as error:
            self.get_logger().error(f"Skipping a frame. {error}", throttle_duration_sec=5)
            return
        message = self._bridge.cv2_to_imgmsg(result.labels, "mono8")
        message.header = color.header
        self._labels.publish(message)


def main() -> None:
    rclpy.init()
    try:
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(MinimalNode())
    except RgbdSegError as error:
        raise SystemExit(str(error)) from error
