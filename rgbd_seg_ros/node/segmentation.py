"""The segmentation node's lifecycle."""

import logging
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.node.camera import CameraInput
from rgbd_seg_ros.node.diagnostics import DIAGNOSTICS, Diagnostics
from rgbd_seg_ros.node.labelling import Labelling
from rgbd_seg_ros.node.logs import forward_logs, log_failure
from rgbd_seg_ros.node.process import run
from rgbd_seg_ros.node.publishers import Publishers
from rgbd_seg_ros.node.settings import (
    LIVE_SETTINGS,
    SETTING_NAMES,
    Settings,
    declare_settings,
    read_settings,
)
from rgbd_seg_ros.node.worker import Worker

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
        declare_settings(self)
        self.add_on_set_parameters_callback(self._change_settings)

    def autostart(self) -> bool:
        if not self.get_parameter("autostart").value:
            return True
        return bool(self.trigger_configure() == SUCCESS and self.trigger_activate() == SUCCESS)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        # rclpy swallows an exception from a transition without a word.
        try:
            settings = read_settings(self)
            if segmenter := self._worker.call(partial(_load_model, settings)):
                self._labelling = Labelling(segmenter, settings, self._outputs, self._worker)
        except Exception as error:
            log_failure(error, "Cannot configure.")
        return FAILURE if self._labelling is None else SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        labelling = self._labelling
        assert labelling is not None
        super().on_activate(state)
        self._outputs.publish_classes(labelling.label_filter)
        settings, segmenter, meter = labelling.settings, labelling.segmenter, labelling.meter

        def needed() -> bool:
            return bool(self._outputs.wanted() or self.count_subscribers(DIAGNOSTICS))

        transforms = labelling.alignment.transforms
        camera = CameraInput(self, settings, transforms, meter, labelling.offer, needed)

        def describe() -> dict[str, str]:
            runtime, _, device = segmenter.runtime.rpartition(" on ")
            color = camera.topics.color if camera.topics else ""
            return {"model": settings.model, "runtime": runtime, "device": device, "camera": color}

        self._while_active = [camera, Diagnostics(self, meter, describe)]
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
        changes = {each.name: each.value for each in parameters if each.name in SETTING_NAMES}
        if changes and self._labelling is not None:
            try:
                for name in changes.keys() - LIVE_SETTINGS:
                    raise InputError(
                        f"{name} is read on configure. Deactivate and clean up the node first."
                    )
                self._labelling.apply(replace(self._labelling.settings, **changes))
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            self._outputs.publish_classes(self._labelling.label_filter)
        return SetParametersResult(successful=True)


def _load_model(settings: Settings) -> "Segmenter":
    # Imported here because torch takes seconds, in which Ctrl-C must still work.
    from rgbd_seg_ros.inference.segmenter import Segmenter

    return Segmenter(
        settings.model,
        detail=settings.detail,
        device=settings.device,
        threads=settings.threads or None,
    )


def main() -> NoReturn:
    run(SegmentationNode, SegmentationNode.autostart)
