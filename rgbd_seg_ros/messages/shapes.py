"""Clouds, segments, rviz markers and transforms as messages."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.geometry.poses import values_of
from rgbd_seg_ros.messages.types import Message, MessageTypes
from rgbd_seg_ros.outputs.segments import Segment, Vector

_POINT_FIELD_TYPES = {"uint32": 6, "float32": 7}
_TEXT_VIEW_FACING, _DELETE_ALL = 9, 3
_TEXT_METRES = 0.12
_MARKER_SECONDS = 2  # So that names fade when the camera or its depth stops.


def cloud_message(types: MessageTypes, header: Message, cloud: NDArray[Any]) -> Message:
    fields = [
        types.build(
            "sensor_msgs/msg/PointField",
            name=name,
            offset=offset,
            datatype=_POINT_FIELD_TYPES[kind.name],
            count=1,
        )
        for name, (kind, offset, *_) in (cloud.dtype.fields or {}).items()
    ]
    return types.build(
        "sensor_msgs/msg/PointCloud2",
        header=header,
        height=cloud.shape[0],
        width=cloud.shape[1],
        fields=fields,
        is_bigendian=False,
        point_step=cloud.itemsize,
        row_step=cloud.strides[0],
        data=cloud.reshape(-1).view(np.uint8),
        is_dense=False,
    )


def _xyz(types: MessageTypes, kind: str, values: Vector) -> Message:
    return types.build(f"geometry_msgs/msg/{kind}", **dict(zip("xyz", values, strict=True)))


def segments_message(types: MessageTypes, header: Message, segments: list[Segment]) -> Message:
    def one(segment: Segment) -> Message:
        box = dict(zip(("x_offset", "y_offset", "width", "height"), segment.box, strict=True))
        return types.build(
            "rgbd_seg_ros/msg/Segment",
            class_id=segment.kind.id,
            class_name=segment.kind.name,
            confidence=segment.confidence,
            area=segment.area,
            box=types.build("sensor_msgs/msg/RegionOfInterest", **box, do_rectify=False),
            center=_xyz(types, "Point", segment.center),
            extent=_xyz(types, "Vector3", segment.extent),
        )

    return types.build(
        "rgbd_seg_ros/msg/SegmentArray", header=header, segments=[*map(one, segments)]
    )


def markers_message(types: MessageTypes, header: Message, segments: list[Segment]) -> Message:
    """The last frame's names are cleared, and each segment with depth is named at its near side."""
    upright = types.build("geometry_msgs/msg/Quaternion", w=1.0)
    origin = types.build("geometry_msgs/msg/Pose", orientation=upright)
    markers = [
        types.build("visualization_msgs/msg/Marker", header=header, action=_DELETE_ALL, pose=origin)
    ]
    for id_, segment in enumerate(segments):
        if math.isnan(segment.center[0]):
            continue
        position = _xyz(types, "Point", segment.near_side)
        markers.append(
            types.build(
                "visualization_msgs/msg/Marker",
                header=header,
                ns="segments",
                id=id_,
                type=_TEXT_VIEW_FACING,
                text=segment.kind.name,
                pose=types.build("geometry_msgs/msg/Pose", position=position, orientation=upright),
                scale=_xyz(types, "Vector3", (0.0, 0.0, _TEXT_METRES)),
                color=types.build("std_msgs/msg/ColorRGBA", r=1.0, g=1.0, b=1.0, a=1.0),
                lifetime=types.build("builtin_interfaces/msg/Duration", sec=_MARKER_SECONDS),
            )
        )
    return types.build("visualization_msgs/msg/MarkerArray", markers=markers)


def tf_message(types: MessageTypes, header: Message, child: str, pose: Pose) -> Message:
    x, y, z, *turn = values_of(pose)
    transform = types.build(
        "geometry_msgs/msg/Transform",
        translation=_xyz(types, "Vector3", (x, y, z)),
        rotation=types.build(
            "geometry_msgs/msg/Quaternion", **dict(zip("xyzw", turn, strict=True))
        ),
    )
    stamped = types.build(
        "geometry_msgs/msg/TransformStamped",
        header=header,
        child_frame_id=child,
        transform=transform,
    )
    return types.build("tf2_msgs/msg/TFMessage", transforms=[stamped])
