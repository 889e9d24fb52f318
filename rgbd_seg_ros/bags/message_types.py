"""rosbags' classes for the standard messages and ours."""

from functools import cache
from typing import Any

from rosbags.convert.converter import default_message
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from rgbd_seg_ros.messages.types import Message

# A pip install has no msg/ folder. A test holds these equal to its files.
DEFINITIONS = {
    "rgbd_seg_ros/msg/SemanticClass": "uint8 id\nstring name\nuint8[3] color",
    "rgbd_seg_ros/msg/ClassTable": "SemanticClass[] classes",
    "rgbd_seg_ros/msg/Segment": (
        "uint8 class_id\nstring class_name\nfloat32 confidence\nuint32 area\n"
        "sensor_msgs/RegionOfInterest box\ngeometry_msgs/Point center\ngeometry_msgs/Vector3 extent"
    ),
    "rgbd_seg_ros/msg/SegmentArray": "std_msgs/Header header\nSegment[] segments",
}
VISION_MSGS = {
    "vision_msgs/msg/ObjectHypothesis": "string class_id\nfloat64 score",
    "vision_msgs/msg/ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose"
    ),
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "vision_msgs/msg/Detection3D": (
        "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox3D bbox\nstring id"
    ),
    "vision_msgs/msg/Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
    "vision_msgs/msg/VisionClass": "uint16 class_id\nstring class_name",
    "vision_msgs/msg/LabelInfo": (
        "std_msgs/Header header\nVisionClass[] class_map\nfloat32 threshold"
    ),
}


@cache
def typestore() -> Typestore:
    """Humble's, the last release whose bags hold no definitions. Ours are the same in Jazzy."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for typename, definition in (DEFINITIONS | VISION_MSGS).items():
        store.register(get_types_from_msg(definition, typename))
    return store


@cache
def _defaults(typename: str) -> dict[str, Any]:
    return vars(default_message(typestore(), typename))


class BagMessageTypes:
    def build(self, typename: str, /, **fields: Any) -> Message:
        return typestore().types[typename](**_defaults(typename) | fields)


TYPES = BagMessageTypes()


def header_at(nanoseconds: int, frame_id: str = "") -> Message:
    sec, nanosec = divmod(nanoseconds, 10**9)
    stamp = TYPES.build("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
    return TYPES.build("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)
