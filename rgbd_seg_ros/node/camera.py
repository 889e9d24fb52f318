"""Finding a camera in the graph, following it, and pairing its images."""

import logging
import time
from collections.abc import Callable
from functools import partial

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rgbd_seg_ros.camera.pairing import Pair, Pairer
from rgbd_seg_ros.camera.topics import CameraTopics, choose_topics
from rgbd_seg_ros.camera.transforms import StaticTransforms
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.node.diagnostics import Meter
from rgbd_seg_ros.node.doze import Doze
from rgbd_seg_ros.node.graph import published_images, remapped
from rgbd_seg_ros.node.settings import Settings
from rgbd_seg_ros.node.static_tf import follow_static_tf
from rgbd_seg_ros.node.subscription import MatchedSubscription

_logger = logging.getLogger(__name__)

INPUTS = {
    "color": "input/color",
    "depth": "input/depth",
    "info": "input/camera_info",
    "depth_info": "input/depth_camera_info",
}
"""The names to remap, by field of `CameraTopics`."""

_POLL_SECONDS = 0.5
_SILENCE_SECONDS = 5.0


class CameraInput:
    """Calls `on_pair` on the executor's thread until closed; seldom, unless `needed`."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        transforms: StaticTransforms,
        meter: Meter,
        on_pair: Callable[[Pair, CameraTopics], None],
        needed: Callable[[], bool],
    ) -> None:
        self._node = node
        self._settings = settings
        self._transforms = transforms
        self._meter = meter
        self._on_pair = on_pair
        self._doze = Doze(needed)
        self._given = {role: remapped(node, name) for role, name in INPUTS.items()}
        self.topics: CameraTopics | None = None
        self._subscriptions: list[MatchedSubscription] = []
        self._pairer = Pairer()
        self._last_pair_time = time.monotonic()
        # The node's own clock stands still under simulated time with no /clock.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_POLL_SECONDS, self._poll, clock=steady)
        self._last_found: CameraTopics | str = self._find()

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._unsubscribe()

    def _poll(self) -> None:
        found = self._find()
        # A driver's topics appear one by one, so act only on what is seen twice running.
        settled, self._last_found = found == self._last_found, found
        if settled and isinstance(found, str):
            _logger.warning("Waiting for a camera. %s", found)
        elif settled and isinstance(found, CameraTopics):
            if found != self.topics:
                self._follow(found)
            elif time.monotonic() - self._last_pair_time > _SILENCE_SECONDS:
                _logger.warning(
                    "No image is arriving on %s. Check that the camera is streaming.", found.color
                )
        for subscription in self._subscriptions:
            subscription.refresh()
        self._deliver(self._pairer.poll(time.monotonic()))

    def _find(self) -> CameraTopics | str:
        """The camera's topics, or why there are none."""
        images = published_images(self._node)
        given = dict(self._given)
        # A second camera that starts later must not take the first one's place.
        if self.topics is not None and self.topics.color in images:
            given["color"] = self.topics.color
        try:
            return choose_topics(
                images, self._settings.camera, namespace=self._node.get_namespace(), **given
            )
        except InputError as error:
            return f"{error} To name the topics yourself, remap {', '.join(INPUTS.values())}."

    def _follow(self, topics: CameraTopics) -> None:
        self._unsubscribe()
        self.topics = topics
        self._last_pair_time = time.monotonic()
        self._pairer = Pairer(self._settings.max_time_offset, expect_depth=bool(topics.depth))
        infos, images = [CameraInfo], [Image, CompressedImage]
        self._subscriptions = follow_static_tf(self._node, self._transforms) + [
            MatchedSubscription(
                self._node,
                topic,
                types,
                partial(self._receive, add),
                latched=types is infos,
                group=self._doze,
            )
            for topic, types, add in (
                (topics.info, infos, self._pairer.add_info),
                (topics.depth_info, infos, self._pairer.add_depth_info),
                (topics.depth, images, self._pairer.add_depth),
                (topics.color, images, self._count_color),
            )
            if topic is not None
        ]
        _logger.info(
            "Reading colour from %s, depth from %s and CameraInfo from %s.",
            topics.color,
            topics.depth or "nowhere",
            topics.info,
        )

    def _count_color(self, message: Message, now: float) -> Pair | None:
        self._meter.totals["received"] += 1
        return self._pairer.add_color(message, now)

    def _unsubscribe(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()

    def _receive(self, add: Callable[[Message, float], Pair | None], message: Message) -> None:
        self._deliver(add(message, time.monotonic()))

    def _deliver(self, pair: Pair | None) -> None:
        if pair is not None and self.topics is not None:
            self._last_pair_time = time.monotonic()
            self._on_pair(pair, self.topics)
            if self._doze.start():
                self._pairer.forget_images()
