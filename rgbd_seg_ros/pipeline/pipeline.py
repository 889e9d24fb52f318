"""The one way from a frame to its result."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rgbd_seg_ros.core.errors import Fault, FaultKind, InputError, Setting
from rgbd_seg_ros.core.frames import Frame, Segmentation, check_frame
from rgbd_seg_ros.geometry.floor_tracker import FloorSource, FloorTracker
from rgbd_seg_ros.geometry.turning import turn_frame, turn_image
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.outputs.objects import TrackedObject, Tracker, Tracking
from rgbd_seg_ros.pipeline.result import Result, world_of
from rgbd_seg_ros.pipeline.settings import ModelSettings, PipelineSettings, is_live

if TYPE_CHECKING:
    from torch import Tensor

    from rgbd_seg_ros.inference.segmenter import Segmenter


_WRONG_MOUNT = Fault(
    FaultKind.BAD_TF,
    "Depth shows the floor where the camera's mount in TF allows none, so the mount is ignored for "
    "the floor. Check TF, and ",
    Setting("base_frame"),
    ".",
)


class Turned(NamedTuple):
    original: Frame
    upright: Frame
    degrees: int


class Pipeline:
    """Labels one camera's frames in order, and holds what is known between them.

    Args:
        segmenter: The model. Several pipelines may share one.
        **settings: `rotation`, `steady`, `confidence_threshold`, `class_groups` and
            `mask_classes`, which are the node's parameters of those names.

    Example:
        pipeline = Pipeline(Segmenter(), class_groups="floor = floor, floor mat; obstacle = *")
        for color, depth, stamp in camera:
            result = pipeline(Frame(color, depth, intrinsics, stamp=stamp))
            print(result.labels.shape, len(result.segments), *result.faults)
    """

    def __init__(self, segmenter: "Segmenter", **settings: object) -> None:
        self.segmenter = segmenter
        self._apply(PipelineSettings.parse(settings))
        self.reset()

    def __call__(self, frame: Frame) -> Result:
        """Label the next frame. Raises `RgbdSegError` if it is unusable."""
        return self.finish(self.predict(self.turn(frame)))

    def update(self, **changes: object) -> None:
        """Change the threshold, the groups or the mask between frames. An error changes nothing."""
        settings = self.settings.changed(**changes)
        for name, field in PipelineSettings.model_fields.items():
            if not is_live(field) and getattr(settings, name) != getattr(self.settings, name):
                raise InputError(Setting(name), " cannot change. Make a new Pipeline.")
        self._apply(settings)

    def reset(self) -> None:
        """Forget all earlier frames, as for another camera."""
        # These import torch, which a wrong setting should not wait for.
        from rgbd_seg_ros.outputs.steadiness import Steadier
        from rgbd_seg_ros.outputs.upright import Upright

        self._upright = Upright(self.settings.rotation, self.segmenter.probabilities)
        self._steadier = Steadier()
        self._floor = FloorTracker()
        self._tracker = Tracker()
        self._tracked_in: object = None

    def status(self) -> dict[str, str]:
        """What the steps know of the camera now, for people to read."""
        degrees, source = self._upright.degrees, self._upright.source
        floor, height, _ = self._floor.status
        return {
            "rotation": f"{degrees}, from {source}" if source else "0, unconfirmed",
            "floor": floor.value,
            "camera height (m)": "" if height is None else f"{height:.2f}",
        }

    def turn(self, frame: Frame) -> Turned:
        """The first part of a call, for one frame at a time and in order."""
        check_frame(frame)
        degrees = self._upright(frame)
        frame = replace(frame, faults=frame.faults + self._upright.faults)
        return Turned(frame, turn_frame(frame, degrees), degrees)

    def predict(self, turned: Turned) -> tuple[Turned, "Tensor"]:
        """The slow second part. Several threads may run it at once, in any order."""
        return turned, self.segmenter.probabilities(turned.upright)

    def finish(self, prediction: tuple[Turned, "Tensor"]) -> Result:
        """The last part, for one frame at a time and in order."""
        (original, frame, degrees), probabilities = prediction
        if self.settings.steady:
            probabilities = self._steadier.carry(frame, probabilities)
        result = self.segmenter.decode(
            frame, probabilities, groups=self.label_filter.groups, tracker=self._floor
        )
        if self._floor.status.conflict and self._floor.status.source is FloorSource.DEPTH:
            result = replace(result, faults=(*result.faults, _WRONG_MOUNT))
        labels, confidence = (turn_image(x, -degrees) for x in (result.labels, result.confidence))
        result = self.label_filter(replace(result, labels=labels, confidence=confidence))
        track = partial(self._track, original, result, degrees)
        return Result(original, result, self.label_filter, track, degrees)

    def known_objects(self) -> list[TrackedObject]:
        """All that are remembered, in view or not, with their poses in the fixed frame."""
        return self._tracker.known()

    def _track(self, frame: Frame, result: Segmentation, degrees: int) -> Tracking:
        name, pose = world_of(frame) or ("", None)
        if (name, result.classes) != self._tracked_in:
            self._tracker, self._tracked_in = Tracker(), (name, result.classes)
        return self._tracker(frame, result, pose, degrees)

    def _apply(self, settings: PipelineSettings) -> None:
        self.label_filter = LabelFilter(
            self.segmenter.classes,
            settings.class_groups,
            settings.confidence_threshold,
            settings.mask_classes,
        )
        self.settings = settings


def load_segmenter(
    settings: ModelSettings, lanes: int | None = 1, *, tuned: bool = True
) -> "Segmenter":
    # Imported here because torch takes seconds, which a wrong setting should not wait for.
    from rgbd_seg_ros.inference.segmenter import Segmenter

    threads = settings.threads or None
    return Segmenter(
        settings.model,
        settings.detail,
        settings.device,
        threads=threads,
        lanes=lanes,
        tuned=tuned,
        edges=settings.edges,
        floor=settings.floor,
    )
