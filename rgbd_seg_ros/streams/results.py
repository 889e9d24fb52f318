"""A segmentation to the images that are published for it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.outputs.overlay import overlay
from rgbd_seg_ros.streams.images import image_message
from rgbd_seg_ros.streams.message_types import Message, MessageTypes


class ImageOutput(NamedTuple):
    encoding: str
    pixels: Callable[[Frame, Segmentation], NDArray[np.uint8]]

    def message(
        self, types: MessageTypes, header: Message, frame: Frame, result: Segmentation
    ) -> Message:
        return image_message(types, header, self.pixels(frame, result), self.encoding)


IMAGE_OUTPUTS = {
    "label": ImageOutput("mono8", lambda _, result: result.labels),
    "confidence": ImageOutput("mono8", lambda _, result: result.confidence),
    "overlay": ImageOutput(
        "rgb8", lambda frame, result: overlay(frame.color, result.labels, result.classes)
    ),
}
"""By topic name, below the node's own."""
