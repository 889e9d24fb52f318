"""`rgbd-seg doctor`'s look at the graph: it reads a camera as the node would."""

import time

import rclpy
from rclpy.node import Node

from rgbd_seg_ros.camera.frames import frame_from_pair
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.topics import CameraTopics, check_camera
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.node.camera import CameraInput
from rgbd_seg_ros.node.diagnostics import Meter
from rgbd_seg_ros.node.logs import RecentProblems, collecting
from rgbd_seg_ros.node.process import POLL_SECONDS, start_ros, stop_ros
from rgbd_seg_ros.node.settings import Settings


def examine_camera(camera: str, seconds: float) -> tuple[list[str], list[str]]:
    """What was seen, and what should change."""
    check_camera(camera)
    start_ros()
    node, problems = Node("rgbd_seg_doctor"), RecentProblems()
    try:
        with collecting(problems):
            seen = _watch(node, Settings(camera=camera), seconds)
    except InputError as error:
        return [], [str(error)]
    finally:
        node.destroy_node()
        del node
        stop_ros()
    nothing = [f"No frame came in {seconds:g} s. Check the driver and ROS_DOMAIN_ID."]
    return seen, problems.read() or ([] if seen else nothing)


def _watch(node: Node, settings: Settings, seconds: float) -> list[str]:
    alignment, meter = settings.alignment(), Meter()
    newest: list[tuple[Pair, CameraTopics]] = []
    arrivals: list[float] = []

    def keep(pair: Pair, topics: CameraTopics) -> None:
        newest[:] = [(pair, topics)]
        arrivals.append(time.monotonic())

    CameraInput(node, settings, alignment.transforms, meter, keep, needed=lambda: True)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=POLL_SECONDS)
    if not newest:
        return []
    pair, topics = newest[0]
    frame = frame_from_pair(pair, topics, alignment)
    meter.saw_depth(frame.depth)
    rate = (len(arrivals) - 1) / max(arrivals[-1] - arrivals[0], POLL_SECONDS)
    seen = [f"Colour: {topics.color}, {frame.size[1]}x{frame.size[0]} at {rate:.0f} Hz"]
    if frame.calibrated:
        seen.append(f"CameraInfo: {topics.info}, fx {frame.intrinsics.fx:.0f}")
    if frame.depth is not None:
        seen.append(f"Depth: {topics.depth}, {meter.read()['valid depth (%)']}% valid")
    return seen
