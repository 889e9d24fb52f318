"""Subscriptions that follow their publishers' QoS, and can be left unread."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import CallbackGroup, MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from rgbd_seg_ros.messages.types import Message

# Enough to ride out a busy moment. The pairer, not this queue, drops what is stale.
_QUEUE_DEPTH = 5
# Each publisher of /tf_static sends once, and all at the same moment.
_LATCHED_QUEUE_DEPTH = 100


@dataclass
class MatchedSubscription:
    """`types` are those that the topic may have. `latched` also asks for an earlier message."""

    node: Node
    topic: str
    types: Sequence[type]
    callback: Callable[[Message], None]
    latched: bool = False
    group: CallbackGroup | None = None
    _subscription: Any = None

    def may_lose_images(self) -> bool:
        lossy = self._subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
        return bool(lossy and self._subscription.msg_type is Image)

    def refresh(self) -> bool:
        """Subscribe once a publisher is there, or one offers another QoS. True if it did."""
        publishers = self.node.get_publishers_info_by_topic(self.topic)
        qos = self._most_offered([publisher.qos_profile for publisher in publishers])
        if not publishers or (self._subscription and self._subscription.qos_profile == qos):
            return False
        self.close()
        names = {publisher.topic_type.rpartition("/")[2] for publisher in publishers}
        kind = next((kind for kind in self.types if kind.__name__ in names), self.types[0])
        self._subscription = self.node.create_subscription(
            kind, self.topic, self.callback, qos, callback_group=self.group
        )
        return True

    def close(self) -> None:
        if self._subscription is not None:
            self.node.destroy_subscription(self._subscription)
            self._subscription = None

    def _most_offered(self, offers: list[QoSProfile]) -> QoSProfile:
        """Reliable is worth having: best effort loses a whole image with any of its fragments."""
        qos = QoSProfile(depth=_LATCHED_QUEUE_DEPTH if self.latched else _QUEUE_DEPTH)
        if any(offer.reliability != ReliabilityPolicy.RELIABLE for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self.latched and all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos


class PausingGroup(MutuallyExclusiveCallbackGroup):
    """Leaves its messages unread while nobody needs them.

    Its subscriptions stay, since some drivers restart their streams when one comes or goes.
    """

    def __init__(self, needed: Callable[[], bool]) -> None:
        super().__init__()
        self._needed, self._until = needed, 0.0

    def pause(self, seconds: float) -> bool:
        """False if messages are needed. A pause ends as soon as they are."""
        if self._needed():
            return False
        self._until = time.monotonic() + seconds
        return True

    def can_execute(self, entity: Any) -> bool:
        paused = time.monotonic() < self._until and not self._needed()
        return not paused and super().can_execute(entity)
