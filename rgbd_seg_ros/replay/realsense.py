"""Recordings of the RealSense SDK and its viewer, whose topics are no ROS driver's."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from rgbd_seg_ros.bags.decoding import SDK_IMAGE_TOPIC, decode, sdk_depth_unit
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.storage.base import Record
from rgbd_seg_ros.camera.frames import FrameDecoder
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.placement import Placement
from rgbd_seg_ros.camera.topics import CameraTopics
from rgbd_seg_ros.camera.transforms import transform_values
from rgbd_seg_ros.core.depth import Depth
from rgbd_seg_ros.core.errors import InputError, Setting
from rgbd_seg_ros.core.frames import Frame, Pose
from rgbd_seg_ros.geometry.poses import pose_from
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.pipeline.settings import AUTO

_IMAGE = "/image/data"


def sdk_topics(images: Collection[str], given: dict[str, str | None]) -> dict[str, str | None]:
    """Fills in the topics that the user did not name."""
    color = given["color"] or next((topic for topic in images if "/Color_" in topic), None)
    depth = given["depth"] or next((topic for topic in images if "/Depth_" in topic), None)
    infos = {
        role: given[role] or (image and image.removesuffix(_IMAGE) + "/info/camera_info")
        for role, image in (("camera_info", color), ("depth_camera_info", depth))
    }
    return {"color": color, "depth": depth, **infos}


def sdk_depth_scale(depth: Record) -> float | None:
    return _scale(sdk_depth_unit(depth))


def _scale(unit: float | None) -> float | None:
    return round(1 / unit, 2) if unit and 0 < unit < 1 else None  # Its unit is a float32.


class SdkDecoder(FrameDecoder):
    """Reads the SDK's messages as what a ROS driver would have published."""

    def __init__(self, recording: Recording, topics: CameraTopics, *more: Any) -> None:
        # Both images have the same frame id, though depth is not aligned.
        super().__init__(replace(topics, registered=False), *more)
        self._recording, self._depth_scale = recording, None
        if stream := SDK_IMAGE_TOPIC.fullmatch(topics.depth or ""):
            unit = self._first(f"{stream[1]}/option/Depth[ _]Units/value")
            self._depth_scale = _scale(unit and float(unit.data))
            color, depth = self._pose(topics.color), self._pose(stream[0])
            if self.depth_to_color is None and color is not None and depth is not None:
                self.depth_to_color = color @ np.linalg.inv(depth).astype(np.float64)

    def __call__(self, pair: Pair, placement: Placement | None = None) -> Frame:
        pair = replace(
            pair,
            color=replace(pair.color, encoding=pair.color.encoding.lower()),
            info=_plumb_bob(pair.info),
            depth_info=_plumb_bob(pair.depth_info),
            depth_scale=pair.depth_scale or self._depth_scale,
        )
        return super().__call__(pair, placement)

    def _depth(self, pair: Pair) -> Depth:
        if pair.depth_scale is None and self._settings.depth_scale == AUTO:
            raise InputError(
                "The recording does not say how long a unit of depth is. Set ",
                Setting("depth_scale"),
                ", which is usually 1000.",
            )
        return super()._depth(pair)

    def _first(self, pattern: str) -> Message | None:
        topics = [each.topic for each in self._recording.connections]
        records = self._recording.records([each for each in topics if re.fullmatch(pattern, each)])
        return next(map(decode, records), None)

    def _pose(self, image: str) -> Pose | None:
        """Takes points from the device's reference stream to this one: the reverse of tf."""
        transform = self._first(rf"{re.escape(image.removesuffix(_IMAGE))}/tf/_?\d+")
        values = transform and transform_values(transform)
        return pose_from(values) if values else None


def _plumb_bob(info: Message | None) -> Message | None:
    # The SDK also has an inverse and a modified form, which its ROS driver calls plumb_bob too.
    if info is None or "Brown Conrady" not in info.distortion_model:
        return info
    return replace(info, distortion_model="plumb_bob")
