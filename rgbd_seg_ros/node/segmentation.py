"""The segmentation node's lifecycle."""

import logging
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from rgbd_seg_ros.camera.topics import check_camera
from rgbd_seg_ros.core.errors import FaultKind, InputError
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.node.camera import CameraInput
from rgbd_seg_ros.node.diagnostics import DIAGNOSTICS, Diagnostics
from rgbd_seg_ros.node.faults import FaultLog, forward_logs
from rgbd_seg_ros.node.labelling import Labelling
from rgbd_seg_ros.node.parameters import declare_settings, read_settings
from rgbd_seg_ros.node.process import run
from rgbd_seg_ros.node.publishers import Publishers
from rgbd_seg_ros.node.worker import Worker
from rgbd_seg_ros.pipeline.pipeline import Pipeline, load_segmenter
from rgbd_seg_ros.pipeline.settings import NodeSettings, is_live

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.segmenter import Segmenter

_logger = logging.getLogger(__name__)

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class SegmentationNode(LifecycleNode):
    """Holds the model from configure to cleanup, and the camera from activate to deactivate."""

    def __init__(self) -> None:
        super().__init__("segmentation")
        forward_logs(self.get_logger())
        self._outputs = Publishers(self)
        self._worker = Worker()
        self._labelling: Labelling | None = None
        self._while_active: list[CameraInput | Diagnostics] = []
        declare_settings(self, NodeSettings)
        self.add_on_set_parameters_callback(self._change_settings)

    def autostart(self) -> bool:
        if not read_settings(self, NodeSettings).autostart:
            return True
        return bool(self.trigger_configure() == SUCCESS and self.trigger_activate() == SUCCESS)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        # rclpy swallows an exception from a transition without a word.
        with FaultLog().surviving(FaultKind.FAILED_CALLBACK, "Cannot configure."):
            settings = read_settings(self, NodeSettings)
            check_camera(settings.camera)
            if segmenter := self._worker.call(partial(_load_and_compile, settings)):
                self._labelling = Labelling(segmenter, settings, self._outputs, self._worker)
        return FAILURE if self._labelling is None else SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        labelling = self._labelling
        assert labelling is not None
        super().on_activate(state)
        self._outputs.warn_of_missing_messages()
        self._outputs.publish_classes(labelling.pipeline.label_filter)
        settings, segmenter = labelling.settings, labelling.pipeline.segmenter
        meter, faults = labelling.meter, labelling.faults

        def needed() -> bool:
            return bool(self._outputs.wanted() or self.count_subscribers(DIAGNOSTICS))

        camera = CameraInput(
            self, settings, meter, faults, labelling.offer, needed, self._outputs.tracking
        )

        def describe() -> dict[str, str]:
            return {
                "model": settings.model,
                "runtime": segmenter.runtime_name,
                "device": segmenter.device,
                "camera": camera.decoder.topics.color if camera.decoder else "",
                **labelling.pipeline.status(),
            }

        self._while_active = [camera, Diagnostics(self, meter, faults, describe)]
        _logger.info("Ready: %s, %s.", settings.model, segmenter.runtime)
        return SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._stop_labelling()
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._labelling is not None:
            from rgbd_seg_ros.inference.resources import release_memory

            self._labelling = None
            self._worker.call(release_memory)  # After the frame in hand, which holds the model.
        return SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        self._stop_labelling()
        super().destroy_node()

    def _stop_labelling(self) -> None:
        if self._while_active:
            for part in self._while_active:
                part.close()
            self._while_active = []
            self._worker.drain()

    def _change_settings(self, parameters: list[Parameter]) -> SetParametersResult:
        fields = NodeSettings.model_fields
        changes = {each.name: each.value for each in parameters if each.name in fields}
        try:
            settings = read_settings(self, NodeSettings).changed(**changes)
            if changes and self._labelling is not None:
                for name in (name for name in changes if not is_live(fields[name])):
                    raise InputError(
                        f"{name} is read on configure. Deactivate and clean up the node first."
                    )
                self._labelling.apply(settings)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _load_and_compile(settings: NodeSettings) -> "Segmenter":
    """A kernel that compiled at its first use would hold the labels up for seconds."""
    segmenter = load_segmenter(settings)
    from rgbd_seg_ros.inference.selection import probe_frame

    pipeline, frame = Pipeline(segmenter, rotation=0), probe_frame((240, 320))
    for _ in range(3):
        result = pipeline(frame)
        for output in OUTPUTS.values():
            output.content(result)
    return segmenter


def main() -> NoReturn:
    run(SegmentationNode, SegmentationNode.autostart)
