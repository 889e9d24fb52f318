"""`make demo`: the real node on the simulated camera, timed, and a picture of its labels."""

import statistics
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from rgbd_seg_ros.core.errors import RgbdSegError
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.messages.camera_info import intrinsics_from_message
from rgbd_seg_ros.messages.class_table import classes_from_message
from rgbd_seg_ros.messages.images import color_from_message, depth_from_message, labels_from_message
from rgbd_seg_ros.messages.types import Message, stamp_of
from rgbd_seg_ros.msg import ClassTable
from rgbd_seg_ros.node.executables import running
from rgbd_seg_ros.node.process import POLL_SECONDS, start_ros, stop_ros
from rgbd_seg_ros.node.publishers import LATCHED
from rgbd_seg_ros.node.sim_camera import FRAMES_PER_SWEEP
from rgbd_seg_ros.node.transport import isolate
from rgbd_seg_ros.outputs.picture import picture, save_picture, unused_path
from rgbd_seg_ros.system.signals import defer_interrupts, interrupted

_TIMED_FRAMES = 30
_PATIENCE_SECONDS = 600
_PICTURED = (
    "sim_camera/color",
    "sim_camera/depth",
    "segmentation/label",
    "segmentation/confidence",
    "segmentation/instances",
)


class _Viewer(Node):
    def __init__(self, processes: list[subprocess.Popen[Any]]) -> None:
        super().__init__("demo")
        self._processes = processes
        self._infos: list[Message] = []
        self._tables: list[Message] = []
        self.create_subscription(CameraInfo, "sim_camera/camera_info", self._infos.append, 10)
        self.create_subscription(ClassTable, "segmentation/classes", self._tables.append, LATCHED)

    def labelled_frame(self) -> tuple[Frame, Segmentation, NDArray[np.uint16]]:
        streams: list[deque[Message]] = [deque(maxlen=FRAMES_PER_SWEEP) for _ in _PICTURED]
        subscriptions = [
            self.create_subscription(Image, topic, partial(_keep, stream), 10)
            for topic, stream in zip(_PICTURED, streams, strict=True)
        ]

        def complete_set() -> list[Message]:
            stamp = stamp_of(streams[-1][-1]) if streams[-1] else None
            images = [image for stream in streams for image in stream if stamp_of(image) == stamp]
            return images if len(images) == len(streams) else []

        self._spin_until(lambda: self._infos and self._tables and complete_set())
        for subscription in subscriptions:
            self.destroy_subscription(subscription)
        color, depth, labels, confidence, instances = complete_set()
        intrinsics = intrinsics_from_message(self._infos[-1], color.width, color.height)
        classes = classes_from_message(self._tables[-1])
        return (
            Frame(color_from_message(color), depth_from_message(depth), intrinsics),
            Segmentation(labels_from_message(labels), labels_from_message(confidence), classes),
            np.asarray(depth_from_message(instances), np.uint16),  # Both are 16-bit images.
        )

    def rate_and_latency(self) -> tuple[float, float]:
        """Labels a second, and median seconds from an image's stamp to its labels' arrival."""
        # During its first sweep the camera is busy rendering.
        self._spin_until(lambda: len(self._infos) > FRAMES_PER_SWEEP)
        arrivals: list[tuple[float, float]] = []

        def note(label: Message) -> None:
            arrivals.append((time.time(), stamp_of(label) / 1e9))

        self.create_subscription(Image, "segmentation/label", note, 10)
        self._spin_until(lambda: len(arrivals) > _TIMED_FRAMES)
        rate = _TIMED_FRAMES / (arrivals[-1][0] - arrivals[0][0])
        return rate, statistics.median(arrival - stamp for arrival, stamp in arrivals)

    def _spin_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if interrupted():
                sys.exit(130)
            if any(process.poll() is not None for process in self._processes):
                raise RgbdSegError("A node stopped. Its message above says why.")
            if time.monotonic() > deadline:
                raise RgbdSegError("No labels came. Check that no firewall blocks loopback UDP.")
            rclpy.spin_once(self, timeout_sec=POLL_SECONDS)


def _keep(stream: deque[Message], message: Message) -> None:
    # rclpy reads its callback's signature, and `deque.append` has none.
    stream.append(message)


def _demo() -> None:
    with running("sim_camera_node") as camera, running("segmentation_node") as node:
        viewer = _Viewer([camera, node])
        try:
            frame, segmentation, instances = viewer.labelled_frame()
            rate, latency = viewer.rate_and_latency()
        finally:
            viewer.destroy_node()
    path = unused_path(Path("demo.png"))
    save_picture(path, picture(frame, segmentation, instances))
    height, width = segmentation.labels.shape
    print(f"Labelled {rate:.1f} frames a second at {width}x{height}.")
    print(f"Median latency, from camera to labels: {latency * 1000:.0f} ms.")
    print(f"Saved colour, depth, labels and objects to {path}.")


def main() -> None:
    defer_interrupts()
    isolate()
    try:
        start_ros()
        _demo()
    except RgbdSegError as error:
        sys.exit(str(error))
    finally:
        stop_ros()
