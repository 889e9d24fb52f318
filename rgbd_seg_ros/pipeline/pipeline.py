"""The one way from a frame to its result."""

from typing import TYPE_CHECKING, NamedTuple

from rgbd_seg_ros.core.errors import InputError, Setting
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.outputs.steadiness import Steadier
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.pipeline.settings import ModelSettings, PipelineSettings, is_live

if TYPE_CHECKING:
    from torch import Tensor

    from rgbd_seg_ros.inference.segmenter import Segmenter


class Prediction(NamedTuple):
    frame: Frame
    probabilities: "Tensor"


class Pipeline:
    """Labels one camera's frames in order, and holds what is known between them.

    Args:
        segmenter: The model. Several pipelines may share one.
        **settings: `steady`, `confidence_threshold`, `class_groups` and `mask_classes`, which are
            the node's parameters of those names.

    Example:
        pipeline = Pipeline(Segmenter(), class_groups="floor = floor, floor mat; obstacle = *")
        for color, depth, stamp in camera:
            result = pipeline(Frame(color, depth, intrinsics, stamp=stamp))
            print(result.labels.shape, len(result.segments), *result.faults)
    """

    def __init__(self, segmenter: "Segmenter", **settings: object) -> None:
        self.segmenter = segmenter
        self._apply(PipelineSettings.parse(settings))
        self._steadier = Steadier()

    def __call__(self, frame: Frame) -> Result:
        """Label the next frame. Raises `RgbdSegError` if it is unusable."""
        return self.finish(self.predict(frame))

    def update(self, **changes: object) -> None:
        """Change the threshold, the groups or the mask between frames. An error changes nothing."""
        settings = self.settings.changed(**changes)
        for name, field in PipelineSettings.model_fields.items():
            if not is_live(field) and getattr(settings, name) != getattr(self.settings, name):
                raise InputError(Setting(name), " cannot change. Make a new Pipeline.")
        self._apply(settings)
        self._steadier = Steadier()

    def predict(self, frame: Frame) -> Prediction:
        """The slow first part of a call. Several threads may run it at once, in any order."""
        return Prediction(frame, self.segmenter.probabilities(frame))

    def finish(self, prediction: Prediction) -> Result:
        """The rest of a call, for one frame at a time and in order."""
        frame, probabilities = prediction
        labels = self.segmenter.decode(frame, probabilities, groups=self.label_filter.groups)
        if self.settings.steady:
            labels = self._steadier(frame, labels, frame.stamp)
        return Result(
            frame, self.label_filter(labels), self.label_filter, frame.faults + labels.faults
        )

    def _apply(self, settings: PipelineSettings) -> None:
        self.label_filter = LabelFilter(
            self.segmenter.classes,
            settings.class_groups,
            settings.confidence_threshold,
            settings.mask_classes,
        )
        self.settings = settings


def load_segmenter(settings: ModelSettings, lanes: int | None = 1) -> "Segmenter":
    # Imported here because torch takes seconds, which a wrong setting should not wait for.
    from rgbd_seg_ros.inference.segmenter import Segmenter

    threads = settings.threads or None
    return Segmenter(settings.model, settings.detail, settings.device, threads=threads, lanes=lanes)
