"""The one thing in which rclpy and rosbags differ here: how a message is made."""

from typing import Any, Protocol, TypeAlias

Message: TypeAlias = Any
"""An instance of either library's class for a message type. Both name the fields alike."""


class MessageTypes(Protocol):
    def build(self, typename: str, /, **fields: Any) -> Message:
        """Make a message of a type such as "sensor_msgs/msg/Image".

        A field that is left out is zero or empty, but a quaternion must be given. Arrays of numbers
        are flat NumPy arrays of the field's own type, and arrays of messages are lists.
        """


def stamp_of(message: Message) -> int:
    """Nanoseconds."""
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)
