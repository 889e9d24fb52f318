"""Recordings of the RealSense SDK and its viewer, whose topics are no ROS driver's."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rgbd_seg_ros.bags.decoding import SDK_IMAGE_TOPIC, decode, sdk_depth_unit
from rgbd_seg_ros.bags.message_types import TYPES
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.storage.base import Record
from rgbd_seg_ros.camera.frames import Alignment, CameraFrame, decode_pair
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.topics import CameraTopics
from rgbd_seg_ros.camera.transforms import Pose, pose_from_message
from rgbd_seg_ros.core.depth import METRES_PER_MILLIMETRE
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.images import depth_from_message, image_message
from rgbd_seg_ros.messages.types import Message

_IMAGE = "/image/data"


def sdk_topics(images: Collection[str], given: dict[str, str | None]) -> dict[str, str | None]:
    """Fills in the topics that the user did not name."""
    color = given["color"] or next((topic for topic in images if "/Color_" in topic), None)
    depth = given["depth"] or next((topic for topic in images if "/Depth_" in topic), None)
    infos = {
        role: given[role] or (image and image.removesuffix(_IMAGE) + "/info/camera_info")
        for role, image in (("info", color), ("depth_info", depth))
    }
    return {"color": color, "depth": depth, **infos}


class SdkCamera:
    """Makes the SDK's messages what a ROS driver would have published."""

    def __init__(self, recording: Recording, topics: CameraTopics) -> None:
        self._recording = recording
        # Both images have the same frame id, though depth is not aligned.
        self._topics = replace(topics, registered=False)
        self.depth_to_color: Pose | None = None
        self._unit = None
        if stream := SDK_IMAGE_TOPIC.fullmatch(topics.depth or ""):
            unit = self._first(f"{stream[1]}/option/Depth[ _]Units/value")
            self._unit = unit and float(unit.data)
            color, depth = self._pose(topics.color), self._pose(stream[0])
            if color is not None and depth is not None:
                self.depth_to_color = color @ np.linalg.inv(depth).astype(np.float64)

    def decode(self, pair: Pair, depth_record: Record | None, alignment: Alignment) -> CameraFrame:
        color = replace(pair.color, encoding=pair.color.encoding.lower())
        info, depth_info = _plumb_bob(pair.info), _plumb_bob(pair.depth_info)
        pair = replace(pair, color=color, info=info, depth_info=depth_info)
        if depth_record is not None:
            try:
                unit = sdk_depth_unit(depth_record) or self._unit
                pair = replace(pair, depth=_in_ros_units(pair.depth, unit))
            except InputError as error:
                frame = decode_pair(replace(pair, depth=None), self._topics, alignment)
                return replace(frame, depth_problem=str(error))
        return decode_pair(pair, self._topics, alignment)

    def _first(self, pattern: str) -> Message | None:
        topics = [each.topic for each in self._recording.connections]
        records = self._recording.records([each for each in topics if re.fullmatch(pattern, each)])
        return next(map(decode, records), None)

    def _pose(self, image: str) -> Pose | None:
        """Takes points from the device's reference stream to this one: the reverse of tf."""
        transform = self._first(rf"{re.escape(image.removesuffix(_IMAGE))}/tf/_?\d+")
        return pose_from_message(transform) if transform else None


def _plumb_bob(info: Message | None) -> Message | None:
    # The SDK also has an inverse and a modified form, which its ROS driver calls plumb_bob too.
    if info is None or "Brown Conrady" not in info.distortion_model:
        return info
    return replace(info, distortion_model="plumb_bob")


def _in_ros_units(message: Message, unit: float | None) -> Message:
    if unit is None or not 0 < unit < 1:
        raise InputError(
            "The recording does not say how long a unit of depth is. Record it again with a "
            "newer RealSense SDK."
        )
    if np.isclose(unit, METRES_PER_MILLIMETRE):
        return message
    metres = depth_from_message(message).astype(np.float32) * np.float32(unit)
    return image_message(TYPES, message.header, metres, "32FC1")
