"""rgbd_seg_ros/ClassTable to the class table and back."""

import numpy as np

from rgbd_seg_ros.core.classes import ClassTable, SemanticClass
from rgbd_seg_ros.messages.types import Message, MessageTypes


def class_table_message(types: MessageTypes, classes: ClassTable) -> Message:
    entries = [
        types.build(
            "rgbd_seg_ros/msg/SemanticClass",
            id=entry.id,
            name=entry.name,
            color=np.array(entry.color, np.uint8),
        )
        for entry in classes
    ]
    return types.build("rgbd_seg_ros/msg/ClassTable", classes=entries)


def classes_from_message(message: Message) -> ClassTable:
    return ClassTable(tuple(_semantic_class(entry) for entry in message.classes))


def _semantic_class(message: Message) -> SemanticClass:
    red, green, blue = map(int, message.color)
    return SemanticClass(int(message.id), message.name, (red, green, blue))


def label_info_message(
    types: MessageTypes, header: Message, classes: ClassTable, threshold: float
) -> Message:
    class_map = [
        types.build("vision_msgs/msg/VisionClass", class_id=entry.id, class_name=entry.name)
        for entry in classes
    ]
    return types.build(
        "vision_msgs/msg/LabelInfo", header=header, class_map=class_map, threshold=float(threshold)
    )
