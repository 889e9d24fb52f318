"""`rgbd-seg doctor`'s look at the graph: it reads a camera as the node would."""

import time

import rclpy
from rclpy.node import Node

from rgbd_seg_ros.camera.frames import FrameDecoder
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.topics import check_camera
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.node.camera import CameraInput
from rgbd_seg_ros.node.diagnostics import Meter
from rgbd_seg_ros.node.faults import FaultLog
from rgbd_seg_ros.node.process import POLL_SECONDS, start_ros, stop_ros
from rgbd_seg_ros.pipeline.settings import CameraSettings


def examine_camera(settings: CameraSettings, seconds: float) -> tuple[list[str], list[str]]:
    """What was seen, and what should change."""
    check_camera(settings.camera)
    start_ros()
    node, faults = Node("rgbd_seg_doctor"), FaultLog(logger=None)
    try:
        seen = _watch(node, settings, faults, seconds)
    except InputError as error:
        return [], [str(error)]
    finally:
        node.destroy_node()
        del node
        stop_ros()
    nothing = [f"No frame came in {seconds:g} s. Check the driver and ROS_DOMAIN_ID."]
    return seen, faults.current() or ([] if seen else nothing)


def _watch(node: Node, settings: CameraSettings, faults: FaultLog, seconds: float) -> list[str]:
    meter = Meter()
    newest: list[tuple[Pair, FrameDecoder]] = []
    arrivals: list[float] = []

    def keep(pair: Pair, decode: FrameDecoder) -> None:
        newest[:] = [(pair, decode)]
        arrivals.append(time.monotonic())

    CameraInput(node, settings, meter, faults, keep, needed=lambda: True)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=POLL_SECONDS)
    if not newest:
        return []
    pair, decode = newest[0]
    frame, topics = decode(pair), decode.topics
    for fault in frame.faults:
        faults.report(fault)
    meter.saw_depth(frame.depth)
    rate = (len(arrivals) - 1) / max(arrivals[-1] - arrivals[0], POLL_SECONDS)
    seen = [f"Colour: {topics.color}, {frame.size[1]}x{frame.size[0]} at {rate:.0f} Hz"]
    if frame.calibrated:
        seen.append(f"CameraInfo: {topics.info}, fx {frame.intrinsics.fx:.0f}")
    if frame.depth is not None:
        seen.append(f"Depth: {topics.depth}, {meter.read()['valid depth (%)']}% valid")
    return seen
