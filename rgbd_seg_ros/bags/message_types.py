"""rosbags' classes for the standard messages and ours."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from rgbd_seg_ros.streams.message_types import Message

# A pip install has no msg/ folder. A test holds these equal to its files.
DEFINITIONS = {
    "rgbd_seg_ros/msg/SemanticClass": "uint8 id\nstring name\nuint8[3] color",
    "rgbd_seg_ros/msg/ClassTable": "SemanticClass[] classes",
}


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for typename, definition in DEFINITIONS.items():
        store.register(get_types_from_msg(definition, typename))
    return store


class BagMessageTypes:
    def build(self, typename: str, /, **fields: Any) -> Message:
        return typestore().types[typename](**fields)
