"""What the ROS graph offers, and the QoS that matches it."""

from collections.abc import Sequence

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_IMAGES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
# Enough to ride out a busy moment. The pairer, not this queue, drops what is stale.
_QUEUE_DEPTH = 5
# Each publisher of /tf_static sends once, and all at the same moment.
_LATCHED_QUEUE_DEPTH = 100


def published_images(node: Node) -> list[str]:
    """Other nodes' image topics. The graph also lists topics that only have subscribers."""
    own = f"{node.get_fully_qualified_name()}/"
    return [
        topic
        for topic, types in node.get_topic_names_and_types()
        if _IMAGES.intersection(types)
        and not topic.startswith(own)
        and node.count_publishers(topic)
    ]


def remapped(node: Node, name: str) -> str | None:
    topic: str = node.resolve_topic_name(name)
    return None if topic == node.resolve_topic_name(name, only_expand=True) else topic


def offered_type(node: Node, topic: str, types: Sequence[type]) -> type:
    """The one of `types` that is published, or else the first."""
    offered = {publisher.topic_type for publisher in node.get_publishers_info_by_topic(topic)}
    names = {name.rpartition("/")[2] for name in offered}
    return next((kind for kind in types if kind.__name__ in names), types[0])


def matching_qos(node: Node, topic: str, *, latched: bool) -> QoSProfile | None:
    """The most that every publisher offers, or None while there is no publisher.

    Reliable is worth having: best effort loses a whole image with any one of its fragments.
    `latched` also asks for the last message from before now.
    """
    offers = [publisher.qos_profile for publisher in node.get_publishers_info_by_topic(topic)]
    if not offers:
        return None
    qos = QoSProfile(depth=_LATCHED_QUEUE_DEPTH if latched else _QUEUE_DEPTH)
    if any(offer.reliability != ReliabilityPolicy.RELIABLE for offer in offers):
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    if latched and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return qos
