"""A labelled frame's outputs, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import Fault, FaultKind, Setting
from rgbd_seg_ros.core.frames import Frame, NamedPose, Segmentation
from rgbd_seg_ros.geometry.poses import BODY_FROM_OPTICAL
from rgbd_seg_ros.outputs.cloud import labelled_cloud
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.outputs.objects import TrackedObject, Tracking
from rgbd_seg_ros.outputs.picture import overlay
from rgbd_seg_ros.outputs.segments import Segment, find_segments


@dataclass(frozen=True)
class Result:
    """What `Pipeline` gives for a frame. Each array is made when it is first asked for.

    All images have the colour image's height and width. Objects are tracked only in the frames
    in which they are asked for, so ask before the next frame's.

    Example:
        result = pipeline(frame)
        people = [each.center for each in result.segments if each.kind.name == "person"]
    """

    frame: Frame
    segmentation: Segmentation
    """With the pipeline's groups and confidence threshold."""
    label_filter: LabelFilter
    track: Callable[[], Tracking]
    rotation: int
    """The degrees by which it was turned clockwise for the model. No output is turned."""

    @property
    def faults(self) -> tuple[Fault, ...]:
        """What was wrong with this frame, and with its objects once they have been asked for."""
        faults, wanted = self.frame.faults + self.segmentation.faults, self._wanted_frame
        if "tracking" in vars(self) and wanted and wanted.pose is None:
            text = (
                f"TF does not place the camera in {wanted.name} at the image's stamp, so objects "
                "are given in the camera's frame. Check TF and its clock, or change "
            )
            faults += (Fault(FaultKind.UNPLACED_OBJECTS, text, Setting("target_frame"), "."),)
        return faults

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
        """Each object, and each region of wall, floor or ceiling, largest first."""
        return find_segments(self.frame, self.segmentation, self.rotation)

    @cached_property
    def tracking(self) -> Tracking:
        return self.track()

    @property
    def instances(self) -> NDArray[np.uint16]:
        """Each pixel's track id, or 0."""
        return self.tracking.instances

    @property
    def objects_frame(self) -> str:
        """The name of the frame that `objects` are in. Empty is the image's own."""
        wanted = self._wanted_frame
        return wanted.name if wanted and wanted.pose is not None else ""

    @cached_property
    def objects(self) -> list[TrackedObject]:
        """The objects in view. Each one's `pose` is that of its box in `objects_frame`."""
        wanted = self._wanted_frame
        placement = BODY_FROM_OPTICAL if self.frame.body_axes else np.eye(4)
        placement = wanted.pose if wanted and wanted.pose is not None else placement
        return [replace(each, pose=placement @ each.pose) for each in self.tracking.objects]

    @property
    def _wanted_frame(self) -> NamedPose | None:
        return self.frame.target or world_of(self.frame)


def world_of(frame: Frame) -> NamedPose | None:
    return frame.world or (None if frame.pose is None else NamedPose("world", frame.pose))
