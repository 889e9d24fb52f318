"""The segmentation node: its lifecycle, and the path of one frame."""

import logging
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from rgbd_seg_ros.node.camera import CameraInput
from rgbd_seg_ros.node.logs import forward_logs, log_failure
from rgbd_seg_ros.node.process import run
from rgbd_seg_ros.node.publishers import Publishers
from rgbd_seg_ros.node.settings import SETTING_NAMES, Settings, declare_settings, read_settings
from rgbd_seg_ros.node.worker import Worker
from rgbd_seg_ros.streams.frames import frame_from_pair
from rgbd_seg_ros.streams.pairing import Pair
from rgbd_seg_ros.streams.topics import CameraTopics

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
        self._settings = Settings()
        self._segmenter: Segmenter | None = None
        self._camera: CameraInput | None = None
        declare_settings(self)
        self.add_on_set_parameters_callback(self._refuse_while_configured)

    def autostart(self) -> bool:
        if not self.get_parameter("autostart").value:
            return True
        return bool(self.trigger_configure() == SUCCESS and self.trigger_activate() == SUCCESS)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        # rclpy swallows an exception from a transition without a word.
        try:
            self._settings = read_settings(self)
            self._segmenter = self._worker.call(partial(_load_model, self._settings))
        except Exception as error:
            log_failure(error, "Cannot configure.")
        return FAILURE if self._segmenter is None else SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._segmenter is not None
        super().on_activate(state)
        self._outputs.publish_classes(self._segmenter.classes)
        self._camera = CameraInput(self, self._settings, self._offer)
        _logger.info("Ready: %s, %s.", self._settings.model, self._segmenter.runtime)
        return SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._stop_labelling()
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._segmenter = None
        return SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        self._stop_labelling()
        super().destroy_node()

    def _stop_labelling(self) -> None:
        if self._camera is not None:
            self._camera.close()
            self._camera = None
            self._worker.drain()

    def _refuse_while_configured(self, parameters: list[Parameter]) -> SetParametersResult:
        fixed = [parameter.name for parameter in parameters if parameter.name in SETTING_NAMES]
        if fixed and self._segmenter is not None:
            reason = f"{fixed[0]} is read on configure. Deactivate and clean up the node first."
            return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)

    def _offer(self, pair: Pair, topics: CameraTopics) -> None:
        self._worker.offer(partial(self._label, pair, topics))

    def _label(self, pair: Pair, topics: CameraTopics) -> None:
        # Decoded even with no subscriber, so that a camera's faults show at start-up.
        frame = frame_from_pair(pair, topics, assume_registered=self._settings.assume_registered)
        segmenter = self._segmenter
        if segmenter is not None and self._outputs.wanted():
            result = segmenter(frame.color, frame.depth, frame.intrinsics)
            self._outputs.publish(pair.color.header, frame, result)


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
