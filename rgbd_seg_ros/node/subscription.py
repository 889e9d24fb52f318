"""A subscription that follows its publishers' QoS."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import Image

from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.node.graph import matching_qos, offered_type
from rgbd_seg_ros.node.transport import large_image_profile

_logger = logging.getLogger(__name__)


class MatchedSubscription:
    def __init__(
        self,
        node: Node,
        topic: str,
        types: Sequence[type],
        callback: Callable[[Message], None],
        *,
        latched: bool,
        group: CallbackGroup | None = None,
    ) -> None:
        self._node = node
        self._types = types
        self._latched = latched
        self._group = group
        self._topic = topic
        self._callback = callback
        self._subscription: Any = None

    def refresh(self) -> None:
        """Subscribe once a publisher is there, and again if a new one offers another QoS."""
        qos = matching_qos(self._node, self._topic, latched=self._latched)
        if qos is None or (self._subscription and self._subscription.qos_profile == qos):
            return
        self.close()
        message_type = offered_type(self._node, self._topic, self._types)
        self._subscription = self._node.create_subscription(
            message_type, self._topic, self._callback, qos, callback_group=self._group
        )
        if message_type is Image and qos.reliability == ReliabilityPolicy.BEST_EFFORT:
            _logger.warning(
                "The camera publishes best effort, and Fast DDS then loses most large images. If "
                "labels are sparse, have the driver publish reliably, or start it with %s=%s",
                *large_image_profile(),
            )

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
