"""A labelled frame's outputs, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import Fault
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.outputs.cloud import labelled_cloud
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.outputs.picture import overlay
from rgbd_seg_ros.outputs.segments import Segment, find_segments


@dataclass(frozen=True)
class Result:
    """What `Pipeline` gives for a frame. Each array is made when it is first asked for.

    All images have the colour image's height and width.

    Example:
        result = pipeline(frame)
        people = [each.center for each in result.segments if each.kind.name == "person"]
    """

    frame: Frame
    segmentation: Segmentation
    """With the pipeline's groups and confidence threshold."""
    label_filter: LabelFilter
    faults: tuple[Fault, ...] = ()
    """What was wrong with this frame."""
    rotation: int = 0
    """The degrees by which it was turned clockwise for the model. No output is turned."""

    @property
    def classes(self) -> ClassTable:
        return self.segmentation.classes

    @property
    def labels(self) -> NDArray[np.uint8]:
        """Class ids. 255 is unlabelled."""
        return self.segmentation.labels

    @property
    def confidence(self) -> NDArray[np.uint8]:
        """255 is certain."""
        return self.segmentation.confidence

    @cached_property
    def overlay(self) -> NDArray[np.uint8]:
        """The colour image, tinted by class, in RGB."""
        return overlay(self.frame.color, self.labels, self.classes)

    @cached_property
    def mask(self) -> NDArray[np.uint8]:
        """255 on `mask_classes`, and 0 elsewhere."""
        return self.label_filter.mask(self.segmentation)

    @cached_property
    def points(self) -> NDArray[Any] | None:
        """A record for each pixel, with x, y, z, rgb and label. None without depth."""
        return None if self.frame.depth is None else labelled_cloud(self.frame, self.segmentation)

    @cached_property
    def segments(self) -> list[Segment]:
        """The regions of one class, largest first."""
        return find_segments(self.frame, self.segmentation)
