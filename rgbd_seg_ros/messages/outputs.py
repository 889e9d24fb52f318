"""The topics that are published for a `Result`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message
from rgbd_seg_ros.messages.shapes import (
    cloud_message,
    markers_message,
    objects_message,
    segments_message,
)
from rgbd_seg_ros.messages.types import Message, MessageTypes
from rgbd_seg_ros.pipeline.result import Result


class Output(NamedTuple):
    typename: str
    content: Callable[[Result], Any]
    """Gives None where the output would be false."""
    build: Callable[[MessageTypes, Message, Any], Message]
    tracks: bool = False
    """Whether it needs the objects, which must be tracked in the frames' order."""

    def message(self, types: MessageTypes, header: Message, result: Result) -> Message | None:
        content = self.content(result)
        return None if content is None else self.build(types, header, content)


def _image(content: Callable[[Result], Any], encoding: str = "mono8") -> Output:
    return Output("sensor_msgs/msg/Image", content, partial(image_message, encoding=encoding))


IMAGE_OUTPUTS = {
    "label": _image(lambda result: result.labels),
    "confidence": _image(lambda result: result.confidence),
    "overlay": _image(lambda result: result.overlay, "rgb8"),
    "mask": _image(lambda result: result.mask),
    "instances": _image(lambda result: result.instances, "mono16")._replace(tracks=True),
}
OUTPUTS = IMAGE_OUTPUTS | {
    "camera_info": Output(
        "sensor_msgs/msg/CameraInfo",
        lambda result: result.frame if result.frame.calibrated else None,
        lambda types, header, f: camera_info_message(types, header, f.intrinsics, *f.size[::-1]),
    ),
    "points": Output("sensor_msgs/msg/PointCloud2", lambda result: result.points, cloud_message),
    "segments": Output(
        "rgbd_seg_ros/msg/SegmentArray", lambda result: result.segments, segments_message
    ),
    "markers": Output(
        "visualization_msgs/msg/MarkerArray",
        lambda result: None if result.frame.depth is None else result,
        markers_message,
        tracks=True,
    ),
    "objects": Output(
        "vision_msgs/msg/Detection3DArray",
        lambda result: None if result.frame.depth is None else result,
        objects_message,
        tracks=True,
    ),
}
"""By topic name, below the node's own."""
