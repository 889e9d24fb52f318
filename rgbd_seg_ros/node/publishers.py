"""The segmentation node's output topics."""

import logging
from importlib.util import find_spec

from rclpy.lifecycle import LifecycleNode
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_msgs.msg import Header

from rgbd_seg_ros.messages.class_table import class_table_message, label_info_message
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.msg import ClassTable
from rgbd_seg_ros.node.messages import TYPES, message_class
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.pipeline.result import Result

_logger = logging.getLogger(__name__)

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Publishers:
    def __init__(self, node: LifecycleNode) -> None:
        self._clock = node.get_clock()
        # Reliable serves both kinds of subscriber, and rviz asks for it. Keeping only the last
        # few messages means that a stalled subscriber loses some instead of blocking the node.
        self._outputs = {
            name: node.create_lifecycle_publisher(
                message_class(output.typename),
                f"~/{name}",
                QoSProfile(depth=2),
                qos_overriding_options=QoSOverridingOptions.with_default_policies(),
            )
            for name, output in OUTPUTS.items()
            if find_spec(output.typename.partition("/")[0])
        }
        self._classes = node.create_lifecycle_publisher(ClassTable, "~/classes", LATCHED)
        self._label_info = find_spec("vision_msgs") and node.create_lifecycle_publisher(
            message_class("vision_msgs/msg/LabelInfo"), "~/label_info", LATCHED
        )

    def warn_of_missing_messages(self) -> None:
        if not self._label_info:
            _logger.warning(
                "vision_msgs is not installed, so there is no ~/objects and no ~/label_info, and "
                "Nav2's layer will ignore the labels. Run: sudo apt install "
                "ros-$ROS_DISTRO-vision-msgs"
            )

    def wanted(self) -> list[str]:
        return [name for name, topic in self._outputs.items() if topic.get_subscription_count()]

    def tracking(self) -> bool:
        return any(OUTPUTS[name].tracks for name in self.wanted())

    def publish_classes(self, label_filter: LabelFilter) -> None:
        classes, threshold = label_filter.classes, label_filter.threshold
        self._classes.publish(class_table_message(TYPES, classes))
        if self._label_info:
            header = Header(stamp=self._clock.now().to_msg())
            self._label_info.publish(label_info_message(TYPES, header, classes, threshold))

    def publish(self, header: Header, result: Result) -> None:
        for name in self.wanted():
            if (message := OUTPUTS[name].message(TYPES, header, result)) is not None:
                self._outputs[name].publish(message)
