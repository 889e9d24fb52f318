"""Following /tf_static, where its message type is installed."""

import logging

from rclpy.node import Node

from rgbd_seg_ros.camera.transforms import StaticTransforms
from rgbd_seg_ros.node.subscription import MatchedSubscription

_logger = logging.getLogger(__name__)

_TOPIC = "/tf_static"


def follow_static_tf(node: Node, transforms: StaticTransforms) -> list[MatchedSubscription]:
    try:
        from tf2_msgs.msg import TFMessage
    except ImportError:
        if node.count_publishers(_TOPIC):
            _logger.warning("Cannot read %s, which registers depth. Install tf2_msgs.", _TOPIC)
        return []
    return [MatchedSubscription(node, _TOPIC, [TFMessage], transforms.add, latched=True)]
