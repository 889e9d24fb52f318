"""Running one node as a process, from start-up to the exit status."""

import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from rgbd_seg_ros.core.errors import FaultKind, InputError
from rgbd_seg_ros.node.faults import FaultLog, forward_logs
from rgbd_seg_ros.node.transport import allow_large_images
from rgbd_seg_ros.system.signals import defer_interrupts, interrupted

POLL_SECONDS = 0.1


def start_ros() -> None:
    allow_large_images()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        if "initialize logging" in str(error):
            raise InputError(
                f"ROS cannot write its log: {error}. Set ROS_LOG_DIR to a writable folder."
            ) from error
        raise InputError(
            f"ROS refused its arguments: {error}. Check what follows --ros-args, and the "
            "parameter file's path and syntax."
        ) from error


def stop_ros() -> None:
    rclpy.try_shutdown()
    # Only once every node is collected does DDS say goodbye and free its shared memory.
    gc.collect()


def run(make_node: Callable[[], Node], start: Callable[[Node], bool]) -> NoReturn:
    """Spin until interrupted. `start` returns False, having said why, if the node cannot run."""
    defer_interrupts()
    forward_logs(get_logger("rgbd_seg_ros"))
    started = False
    with FaultLog().surviving(FaultKind.FAILED_CALLBACK, "Cannot start."):
        start_ros()
        started = _spin(make_node(), start)
    stop_ros()
    sys.stdout.flush()
    # A normal exit would wait for the model's thread, which may be downloading or compiling.
    os._exit(0 if started or interrupted() else 1)


def _spin(node: Node, start: Callable[[Node], bool]) -> bool:
    executor, faults = SingleThreadedExecutor(), FaultLog()
    try:
        if not start(node):
            return False
        executor.add_node(node)
        while not interrupted():
            with faults.surviving(FaultKind.FAILED_CALLBACK, "A callback failed."):
                executor.spin_once(timeout_sec=POLL_SECONDS)
        return True
    finally:
        executor.shutdown()
        node.destroy_node()
