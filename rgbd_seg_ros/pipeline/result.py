"""A labelled frame to the messages that are published for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.camera.frames import CameraFrame
from rgbd_seg_ros.camera.pairing import stamp_of
from rgbd_seg_ros.core.frames import Segmentation
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message
from rgbd_seg_ros.messages.shapes import cloud_message, markers_message, segments_message
from rgbd_seg_ros.messages.types import Message, MessageTypes
from rgbd_seg_ros.outputs.cloud import labelled_cloud
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.outputs.overlay import overlay
from rgbd_seg_ros.outputs.segments import Segment, find_segments
from rgbd_seg_ros.outputs.steadiness import Steadier


@dataclass(frozen=True)
class Result:
    """Each method makes one output's message, or None where it would be false."""

    types: MessageTypes
    header: Message
    frame: CameraFrame
    unfiltered: Segmentation
    label_filter: LabelFilter

    def steadied(self, steadier: Steadier | None) -> "Result":
        if steadier is None:
            return self
        return replace(self, unfiltered=steadier(self.frame, self.unfiltered, stamp_of(self)))

    @cached_property
    def _filtered(self) -> Segmentation:
        return self.label_filter(self.unfiltered)

    @cached_property
    def _segments(self) -> list[Segment]:
        return find_segments(self.frame, self._filtered)

    def _image(self, pixels: NDArray[np.uint8]) -> Message:
        return image_message(
            self.types, self.header, pixels, "mono8" if pixels.ndim == 2 else "rgb8"
        )

    def label(self) -> Message:
        return self._image(self._filtered.labels)

    def confidence(self) -> Message:
        return self._image(self.unfiltered.confidence)

    def overlay(self) -> Message:
        return self._image(overlay(self.frame.color, self._filtered.labels, self._filtered.classes))

    def mask(self) -> Message:
        return self._image(self.label_filter.mask(self._filtered))

    def camera_info(self) -> Message | None:
        if not self.frame.calibrated:
            return None
        height, width = self.frame.size
        return camera_info_message(self.types, self.header, self.frame.intrinsics, width, height)

    def points(self) -> Message | None:
        if self.frame.depth is None:
            return None
        return cloud_message(self.types, self.header, labelled_cloud(self.frame, self._filtered))

    def segments(self) -> Message:
        return segments_message(self.types, self.header, self._segments)

    def markers(self) -> Message | None:
        if self.frame.depth is None:
            return None
        return markers_message(self.types, self.header, self._segments)


class Output(NamedTuple):
    typename: str
    message: Callable[[Result], Message | None]


OUTPUTS = {
    "label": Output("sensor_msgs/msg/Image", Result.label),
    "confidence": Output("sensor_msgs/msg/Image", Result.confidence),
    "overlay": Output("sensor_msgs/msg/Image", Result.overlay),
    "mask": Output("sensor_msgs/msg/Image", Result.mask),
    "camera_info": Output("sensor_msgs/msg/CameraInfo", Result.camera_info),
    "points": Output("sensor_msgs/msg/PointCloud2", Result.points),
    "segments": Output("rgbd_seg_ros/msg/SegmentArray", Result.segments),
    "markers": Output("visualization_msgs/msg/MarkerArray", Result.markers),
}
"""By topic name, below the node's own."""
