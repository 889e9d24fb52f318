"""Clouds, segments, objects, rviz markers and transforms as messages."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.geometry.poses import values_of
from rgbd_seg_ros.messages.types import Message, MessageTypes
from rgbd_seg_ros.outputs.objects import TrackedObject
from rgbd_seg_ros.outputs.segments import Segment, Vector
from rgbd_seg_ros.pipeline.result import Result

_POINT_FIELD_TYPES = {"uint32": 6, "float32": 7}
_CUBE, _TEXT_VIEW_FACING, _DELETE_ALL = 1, 9, 3
_THINNEST_METRES = 0.01  # rviz refuses a side of 0.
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
    return types.build(
        f"geometry_msgs/msg/{kind}", **dict(zip("xyz", map(float, values), strict=True))
    )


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


def _quaternion(types: MessageTypes, values: list[float]) -> Message:
    return types.build("geometry_msgs/msg/Quaternion", **dict(zip("xyzw", values, strict=True)))


def _pose(types: MessageTypes, pose: Pose) -> Message:
    x, y, z, *turn = values_of(pose)
    position, orientation = _xyz(types, "Point", (x, y, z)), _quaternion(types, turn)
    return types.build("geometry_msgs/msg/Pose", position=position, orientation=orientation)


def _objects_header(types: MessageTypes, header: Message, result: Result) -> Message:
    frame_id = result.objects_frame or header.frame_id
    return types.build("std_msgs/msg/Header", stamp=header.stamp, frame_id=frame_id)


def objects_message(types: MessageTypes, header: Message, result: Result) -> Message:
    header = _objects_header(types, header, result)

    def one(thing: TrackedObject) -> Message:
        center, size = _pose(types, thing.pose), _xyz(types, "Vector3", thing.size)
        guess = types.build(
            "vision_msgs/msg/ObjectHypothesisWithPose",
            hypothesis=types.build(
                "vision_msgs/msg/ObjectHypothesis",
                class_id=thing.kind.name,
                score=float(thing.confidence),
            ),
            pose=types.build("geometry_msgs/msg/PoseWithCovariance", pose=center),
        )
        box = types.build("vision_msgs/msg/BoundingBox3D", center=center, size=size)
        return types.build(
            "vision_msgs/msg/Detection3D",
            header=header,
            results=[guess],
            bbox=box,
            id=str(thing.id),
        )

    return types.build(
        "vision_msgs/msg/Detection3DArray", header=header, detections=[*map(one, result.objects)]
    )


def markers_message(types: MessageTypes, header: Message, result: Result) -> Message:
    """The last frame's are cleared. Each object gets a box, with its name and id above it."""
    marker = partial(
        types.build,
        "visualization_msgs/msg/Marker",
        header=_objects_header(types, header, result),
        lifetime=types.build("builtin_interfaces/msg/Duration", sec=_MARKER_SECONDS),
    )
    color = partial(types.build, "std_msgs/msg/ColorRGBA")
    markers = [marker(action=_DELETE_ALL, pose=_pose(types, np.eye(4)))]
    for thing in result.objects:
        red, green, blue = (part / 255 for part in thing.kind.color)
        above = thing.pose.copy()
        above[:3, 3] += above[:3, 2] * (thing.size[2] + _TEXT_METRES) / 2
        length, width, height = (max(side, _THINNEST_METRES) for side in thing.size)
        markers += [
            marker(
                ns="boxes",
                id=thing.id,
                type=_CUBE,
                pose=_pose(types, thing.pose),
                scale=_xyz(types, "Vector3", (length, width, height)),
                color=color(r=red, g=green, b=blue, a=0.3),
            ),
            marker(
                ns="names",
                id=thing.id,
                type=_TEXT_VIEW_FACING,
                text=f"{thing.kind.name} {thing.id}",
                pose=_pose(types, above),
                scale=_xyz(types, "Vector3", (0.0, 0.0, _TEXT_METRES)),
                color=color(r=1.0, g=1.0, b=1.0, a=1.0),
            ),
        ]
    return types.build("visualization_msgs/msg/MarkerArray", markers=markers)


def tf_message(types: MessageTypes, header: Message, child: str, pose: Pose) -> Message:
    x, y, z, *turn = values_of(pose)
    transform = types.build(
        "geometry_msgs/msg/Transform",
        translation=_xyz(types, "Vector3", (x, y, z)),
        rotation=_quaternion(types, turn),
    )
    stamped = types.build(
        "geometry_msgs/msg/TransformStamped",
        header=header,
        child_frame_id=child,
        transform=transform,
    )
    return types.build("tf2_msgs/msg/TFMessage", transforms=[stamped])
