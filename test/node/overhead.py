"""Prints what the node costs beside the bare call: time to start, latency, idle load and memory.

source scripts/env.sh && PYTHONPATH=test:$PYTHONPATH python -m node.overhead [WIDTH HEIGHT]
"""

import itertools
import re
import statistics
import sys
import time
from pathlib import Path

import rclpy
from node.harness import Camera, Viewer, messages_of, preset_topics, started

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.bench.segmenter import bench_frame
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.node.messages import message_class
from rgbd_seg_ros.node.process import start_ros, stop_ros
from rgbd_seg_ros.node.transport import isolate

ROUNDS, PAUSE_SECONDS, RATE, IDLE_SECONDS = 80, 0.05, 30, 15
_seconds = itertools.count(1)


def publish(camera, messages):
    now = next(_seconds)
    for message in messages:
        message.header.stamp.sec = now
    camera.publish(messages)


def latency_over_call(node, camera, segmenter, frame, names):
    """From the camera's last publish to the last output's arrival, less a call made in between."""
    arrived, extra, messages = [], [], messages_of(frame)
    subscriptions = [
        node.create_subscription(
            message_class(OUTPUTS[name].typename),
            f"/segmentation/{name}",
            arrived.append,
            2,
            raw=True,
        )
        for name in names
    ]
    for _ in range(ROUNDS):
        for _ in range(5):
            rclpy.spin_once(node, timeout_sec=PAUSE_SECONDS / 5)
        start = time.monotonic()
        segmenter(frame.color, frame.depth, frame.intrinsics)
        call = time.monotonic() - start
        time.sleep(PAUSE_SECONDS)
        arrived.clear()
        publish(camera, messages)
        start = time.monotonic()
        while len(arrived) < len(names) and time.monotonic() < start + 2:
            rclpy.spin_once(node, timeout_sec=0.1)
        extra.append(time.monotonic() - start - call)
    for subscription in subscriptions:
        node.destroy_subscription(subscription)
    return 1000 * statistics.median(extra)


def idle_load(camera, frame, pid):
    def busy_seconds():
        tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    messages, start, before = messages_of(frame), time.monotonic(), busy_seconds()
    for tick in range(1, RATE * IDLE_SECONDS + 1):
        publish(camera, messages)
        time.sleep(max(0, start + tick / RATE - time.monotonic()))
    return 100 * (busy_seconds() - before) / IDLE_SECONDS


if __name__ == "__main__":
    isolate()
    start_ros()
    peer, frame = (
        rclpy.create_node("overhead"),
        bench_frame([*map(int, sys.argv[:0:-1])] or (480, 640)),
    )
    segmenter, camera = Segmenter(), Camera(peer, preset_topics("/overhead"))
    segmenter(frame.color, frame.depth, frame.intrinsics)
    launched = time.monotonic()
    with started() as process:
        viewer = Viewer(peer, "/segmentation/label", process)
        messages = messages_of(frame)
        viewer.wait_for(lambda: publish(camera, messages) or viewer.messages)
        print(f"First label: {time.monotonic() - launched:.1f} s")
        for subscription in list(peer.subscriptions):
            peer.destroy_subscription(subscription)
        for names in (["label"], [name for name in OUTPUTS if name != "objects"]):
            extra = latency_over_call(peer, camera, segmenter, frame, names)
            status = Path(f"/proc/{process.popen.pid}/status").read_text()
            peak = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6
            print(f"With {len(names)} outputs: {extra:.1f} ms over the call, at most {peak:.0f} MB")
        print(f"With no subscriber: {idle_load(camera, frame, process.popen.pid):.1f}% of a core")
    peer.destroy_node()
    stop_ros()
