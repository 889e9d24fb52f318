"""A record of either ROS to a ROS 2 message."""

import re
import struct

from rosbags.serde import SerdeError

from rgbd_seg_ros.bags.message_types import typestore
from rgbd_seg_ros.bags.storage.base import Record, is_ros1
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.system.zstd import zstd

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
SDK_IMAGE_TOPIC = re.compile(r"(/device_\d+/sensor_\d+)/(\w+)_\d+/image/data")
"""The RealSense SDK's: the sensor, and the kind of stream."""
DECODING_ERRORS = (SerdeError, zstd.ZstdError, struct.error, AssertionError, IndexError, ValueError)

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_FRAME_ID = slice(12, 17)
_SDK_VERSION_1 = b"\x01\x00\x00\x001"
_DEPTH_UNIT = struct.Struct("<f")


def sdk_depth_unit(record: Record) -> float | None:
    """Newer RealSense SDKs set the frame id to "1", and append a float that no definition has."""
    if record.data[_FRAME_ID] == _SDK_VERSION_1 and SDK_IMAGE_TOPIC.fullmatch(record.topic):
        return float(_DEPTH_UNIT.unpack(record.data[-_DEPTH_UNIT.size :])[0])
    return None


def payload(record: Record) -> memoryview:
    """The message as its definition describes it."""
    if is_ros1(record.connection):
        extra = 0 if sdk_depth_unit(record) is None else _DEPTH_UNIT.size
        return memoryview(record.data)[: len(record.data) - extra]
    # CDR starts with a zero, so this needs no metadata.yaml to tell.
    compressed = record.data[: len(_ZSTD_MAGIC)] == _ZSTD_MAGIC
    return memoryview(zstd.decompress(record.data) if compressed else record.data)


def decode(record: Record) -> Message:
    """For the types that we know, all of which have the same fields in both ROS."""
    typename = record.connection.msgtype
    typename = TF_TYPES[0] if typename in TF_TYPES else typename
    try:
        data = payload(record)
        if is_ros1(record.connection):
            data = typestore().ros1_to_cdr(data, typename)
        return typestore().deserialize_cdr(data, typename)
    except DECODING_ERRORS as error:
        raise InputError(
            f"A message on {record.topic} is not a whole {typename}. The bag is damaged there: "
            "copy or make it again."
        ) from error
