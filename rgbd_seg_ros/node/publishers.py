"""The segmentation node's output topics."""

from rclpy.lifecycle import LifecycleNode
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.msg import ClassTable as ClassTableMessage
from rgbd_seg_ros.node.messages import TYPES
from rgbd_seg_ros.streams.class_table import class_table_message
from rgbd_seg_ros.streams.message_types import Message
from rgbd_seg_ros.streams.results import IMAGE_OUTPUTS

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Publishers:
    def __init__(self, node: LifecycleNode) -> None:
        # Reliable serves both kinds of subscriber, and rviz asks for it. Keeping only the last
        # few images means that a stalled subscriber loses some instead of blocking the node.
        self._images = {
            name: node.create_lifecycle_publisher(
                Image,
                f"~/{name}",
                QoSProfile(depth=2),
                qos_overriding_options=QoSOverridingOptions.with_default_policies(),
            )
            for name in IMAGE_OUTPUTS
        }
        self._classes = node.create_lifecycle_publisher(ClassTableMessage, "~/classes", LATCHED)

    def wanted(self) -> list[str]:
        return [name for name, topic in self._images.items() if topic.get_subscription_count()]

    def publish_classes(self, classes: ClassTable) -> None:
        self._classes.publish(class_table_message(TYPES, classes))

    def publish(self, header: Message, frame: Frame, result: Segmentation) -> None:
        for name in self.wanted():
            self._images[name].publish(IMAGE_OUTPUTS[name].message(TYPES, header, frame, result))
