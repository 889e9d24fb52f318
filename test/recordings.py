"""A camera's recordings, in every kind of bag."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from tiny import block_frame

from rgbd_seg_ros.bags.decoding import decode
from rgbd_seg_ros.bags.labelled import CAMERA_INFO_TOPIC as INFO
from rgbd_seg_ros.bags.labelled import COLOR_TOPIC as COLOR
from rgbd_seg_ros.bags.labelled import DEPTH_TOPIC as DEPTH
from rgbd_seg_ros.bags.message_types import TYPES, header_at, typestore
from rgbd_seg_ros.bags.recording import open_recording
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message

START, PERIOD = 100 * 10**9, 33_000_000
MCAP = rosbag2.StoragePlugin.MCAP


def numbered_frame(number, size=(48, 64)):
    """Its number is in the first pixel of colour and of depth."""
    frame = block_frame(number, size)
    frame.color[0, 0], frame.depth[0, 0] = number, 1000 + number
    return frame


def frame_events(frame, time, stamp=None):
    """Time, topic and message, for CameraInfo, colour and depth."""
    header = header_at(time if stamp is None else stamp, "colour")
    height, width = frame.size
    return [
        (time, INFO, camera_info_message(TYPES, header, frame.intrinsics, width, height)),
        (time, COLOR, image_message(TYPES, header, frame.color, "rgb8")),
        (time, DEPTH, image_message(TYPES, header, frame.depth, "16UC1")),
    ]


def camera_events(count, size=(48, 64)):
    frames = ((numbered_frame(n, size), START + n * PERIOD) for n in range(count))
    return [event for frame, time in frames for event in frame_events(frame, time)]


def transform(x=0.0, rotation=(0.0, 0.0, 0.0, 1.0)):
    quaternion = dict(zip("xyzw", rotation, strict=True))
    return TYPES.build(
        "geometry_msgs/msg/Transform",
        translation=TYPES.build("geometry_msgs/msg/Vector3", x=x),
        rotation=TYPES.build("geometry_msgs/msg/Quaternion", **quaternion),
    )


def static_tf(parent, child, x):
    link = TYPES.build(
        "geometry_msgs/msg/TransformStamped",
        header=header_at(0, parent),
        child_frame_id=child,
        transform=transform(x),
    )
    return TYPES.build("tf2_msgs/msg/TFMessage", transforms=[link])


def in_frame(message, frame_id):
    return replace(message, header=replace(message.header, frame_id=frame_id))


def write_ros2(path, events, storage=rosbag2.StoragePlugin.SQLITE3, compression=None):
    writer = rosbag2.Writer(path, version=9, storage_plugin=storage)
    if compression:
        mode = rosbag2.CompressionMode[compression.upper()]
        writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for time, topic, message in sorted(events, key=lambda event: event[0]):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=typestore())
            writer.write(connections[topic], time, typestore().serialize_cdr(message, kind))
    return path


def ros1_types():
    store = get_typestore(Stores.ROS1_NOETIC)
    transforms = "geometry_msgs/TransformStamped[] transforms"
    store.register(get_types_from_msg(transforms, "tf2_msgs/msg/TFMessage"))
    return store


def write_ros1(path, events, compression=None, latched=(), store=None, ending=b""):
    """A message can also be its type's name and its bytes. Every Image gets `ending`."""
    store, writer = store or ros1_types(), rosbag1.Writer(path)
    writer.chunk_threshold = 30_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression.upper()])
    with writer:
        connections = {}
        for time, topic, message in sorted(events, key=lambda event: event[0]):
            if isinstance(message, tuple):
                kind, data = message
            else:
                kind = message.__msgtype__
                data = typestore().cdr_to_ros1(typestore().serialize_cdr(message, kind), kind)
            if topic not in connections:
                latching = int(topic in latched)
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=store, latching=latching
                )
            writer.write(connections[topic], time, bytes(data) + ending * kind.endswith("/Image"))
    return path


def run_sql(bag, script):
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database:
        database.executescript(script)
    return bag


def read_topic(path, topic):
    with open_recording(path) as recording:
        return [decode(record) for record in recording.records([topic])]


def first_pixels(messages):
    return [int(np.asarray(message.data)[0]) for message in messages]
