"""Finding a camera in the graph, following it, and pairing its images."""

import logging
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rgbd_seg_ros.camera.frames import FrameDecoder, frame_id_of
from rgbd_seg_ros.camera.pairing import Pair, Pairer
from rgbd_seg_ros.camera.topics import CameraTopics, choose_topics
from rgbd_seg_ros.camera.transforms import TF, TF_STATIC, Transforms
from rgbd_seg_ros.core.errors import Fault, FaultKind, InputError
from rgbd_seg_ros.messages.types import Message, stamp_of
from rgbd_seg_ros.node.diagnostics import Meter
from rgbd_seg_ros.node.faults import INPUTS, FaultLog
from rgbd_seg_ros.node.messages import message_class
from rgbd_seg_ros.node.subscription import MatchedSubscription, PausingGroup
from rgbd_seg_ros.node.transport import best_effort_advice
from rgbd_seg_ros.pipeline.settings import CameraSettings

_logger = logging.getLogger(__name__)

IDLE_SECONDS = 2.0
"""With no subscriber a frame is still read this often, so that a camera's faults show."""
_POLL_SECONDS = 0.5
_SILENCE_SECONDS = 5.0
_IMAGES, _INFOS = (Image, CompressedImage), (CameraInfo,)


class CameraFinder:
    """Looks for a camera's topics in the graph."""

    def __init__(self, node: Node, camera: str) -> None:
        self._node, self._camera = node, camera
        self._given = {
            setting: topic
            for setting, name in INPUTS.items()
            if (topic := node.resolve_topic_name(name))
            != node.resolve_topic_name(name, only_expand=True)
        }
        self._samples: dict[str, Message] = {}
        self._sampling: dict[str, MatchedSubscription] = {}

    def find(self, current: CameraTopics | None) -> CameraTopics:
        own = f"{self._node.get_fully_qualified_name()}/"
        # The graph also lists topics that only have subscribers.
        types = {
            topic: kinds[0]
            for topic, kinds in self._node.get_topic_names_and_types()
            if kinds and not topic.startswith(own) and self._node.count_publishers(topic)
        }
        self._samples = {topic: each for topic, each in self._samples.items() if topic in types}
        for topic in [t for t in self._sampling if t in self._samples or t not in types]:
            self._sampling.pop(topic).close()
        # A second camera that starts later must not take the first one's place.
        kept = {"color": current.color} if current and current.color in types else {}
        found = choose_topics(
            types,
            self._camera,
            namespace=self._node.get_namespace(),
            sample=self._sample,
            **self._given | kept,
        )
        return current if current and kept and not found.depth and current.depth in types else found

    def close(self) -> None:
        for subscription in self._sampling.values():
            subscription.close()

    def _sample(self, topic: str) -> Message | None:
        if topic not in self._samples:
            keep = partial(self._keep, topic)
            subscription = MatchedSubscription(self._node, topic, _IMAGES, keep)
            self._sampling.setdefault(topic, subscription).refresh()
        return self._samples.get(topic)

    def _keep(self, topic: str, image: Message) -> None:
        self._samples[topic] = image


class CameraInput:
    """Calls `on_pair` on the executor's thread until closed; seldom, unless `needed`."""

    def __init__(
        self,
        node: Node,
        settings: CameraSettings,
        meter: Meter,
        faults: FaultLog,
        on_pair: Callable[[Pair, FrameDecoder], None],
        needed: Callable[[], bool],
        tracking: Callable[[], bool] = lambda: False,
    ) -> None:
        self._node, self._settings, self._meter, self._faults = node, settings, meter, faults
        self._on_pair, self._group = on_pair, PausingGroup(needed)
        self._tracking = tracking
        self._finder, self._transforms = CameraFinder(node, settings.camera), Transforms()
        self.decoder: FrameDecoder | None = None
        self._subscriptions: list[MatchedSubscription] = []
        self._pairer, self._frame_id = Pairer(), ""
        self._last_pair_time = time.monotonic()
        self._last_found: CameraTopics | str | None = None
        self._tf: dict[str, MatchedSubscription] = {}
        for topic in (TF_STATIC, TF) if find_spec("tf2_msgs") else ():
            kind, static = message_class("tf2_msgs/msg/TFMessage"), topic == TF_STATIC
            add = partial(self._add_tf, static)
            group = None if static else self._group
            self._tf[topic] = MatchedSubscription(node, topic, [kind], add, True, group)
        # The node's own clock stands still under simulated time with no /clock.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_POLL_SECONDS, self._poll, clock=steady)
        self._poll()

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._finder.close()
        for subscription in (*self._subscriptions, *self._tf.values()):
            subscription.close()

    def _poll(self) -> None:
        self._follow_graph()
        self._follow_tf()
        for subscription in self._subscriptions:
            if subscription.refresh() and subscription.may_lose_images():
                self._faults.report(Fault(FaultKind.LOSSY_TRANSPORT, best_effort_advice()))
        self._deliver(self._pairer.poll(time.monotonic()))

    def _follow_graph(self) -> None:
        current = self.decoder.topics if self.decoder else None
        # A driver's topics appear one by one, so act only on what is seen twice running.
        last = self._last_found
        try:
            self._last_found = found = self._finder.find(current)
        except InputError as error:
            self._last_found = str(error)
            if self._last_found == last:
                fix = f" To name the topics yourself, remap {', '.join(INPUTS.values())}."
                self._faults.report(
                    Fault(FaultKind.NO_CAMERA, "Waiting for a camera. ", error, fix)
                )
            return
        if found == last and found != current:
            self._follow(found)
        elif found == last and time.monotonic() - self._last_pair_time > _SILENCE_SECONDS:
            text = f"No image is arriving on {found.color}. Check that the camera is streaming."
            self._faults.report(Fault(FaultKind.NO_IMAGES, text))

    def _follow_tf(self) -> None:
        if not self._tf and self._node.count_publishers(TF_STATIC):
            text = f"Cannot read {TF_STATIC}, which tells where the camera is. Install tf2_msgs."
            self._faults.report(Fault(FaultKind.MISSING_MESSAGES, text))
        for topic, subscription in self._tf.items():
            moving = self.decoder and (
                self._tracking() or self.decoder.locate.needs_tf(self._frame_id)
            )
            if topic == TF_STATIC or moving:
                subscription.refresh()
            else:
                subscription.close()

    def _follow(self, topics: CameraTopics) -> None:
        for subscription in self._subscriptions:
            subscription.close()
        self.decoder = FrameDecoder(topics, self._settings, self._transforms)
        self._last_pair_time = time.monotonic()
        self._pairer = Pairer(self._settings.max_time_offset, expect_depth=bool(topics.depth))
        self._subscriptions = [
            MatchedSubscription(
                self._node, topic, types, partial(self._receive, add), types is _INFOS, self._group
            )
            for topic, types, add in (
                (topics.info, _INFOS, self._pairer.add_info),
                (topics.depth_info, _INFOS, self._pairer.add_depth_info),
                (topics.depth, _IMAGES, self._pairer.add_depth),
                (topics.color, _IMAGES, self._count_color),
            )
            if topic is not None
        ]
        _logger.info("%s", topics)

    def _add_tf(self, static: bool, message: Message) -> None:
        self._transforms.add(message, static=static)

    def _count_color(self, message: Message, now: float) -> Pair | None:
        self._meter.totals["received"] += 1
        return self._pairer.add_color(message, now)

    def _receive(self, add: Callable[[Message, float], Pair | None], message: Message) -> None:
        self._deliver(add(message, time.monotonic()))

    def _deliver(self, pair: Pair | None) -> None:
        if pair is None or self.decoder is None:
            return
        self._last_pair_time, self._frame_id = time.monotonic(), frame_id_of(pair)
        self._meter.totals["paired"] += pair.depth is not None
        if pair.depth is not None and not (stamp_of(pair.color) and stamp_of(pair.depth)):
            text = "Images have zero stamps, so colour and depth are paired by arrival."
            self._faults.report(Fault(FaultKind.ZERO_STAMPS, text))
        self._on_pair(pair, self.decoder)
        if self._group.pause(IDLE_SECONDS):
            self._pairer.forget_images()
