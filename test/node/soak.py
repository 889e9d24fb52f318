"""Streams frames at 30 Hz with a fault every ten seconds, and prints memory and latency by minute.

source scripts/env.sh && PYTHONPATH=test:$PYTHONPATH python -m node.soak MINUTES
"""

import itertools
import re
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import rclpy
from node.harness import Camera, messages_of, preset_topics, started
from node.model_faults import environment_with_faults, marked
from rgbd_seg_ros.msg import SegmentArray
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from transports import picture_file

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.node.process import start_ros, stop_ros
from rgbd_seg_ros.node.transport import isolate
from rgbd_seg_ros.sim.room import render_room

RATE, CYCLE_SECONDS, FAULT_SECONDS = 30, 10, 3


def variants(room):
    """Each is colour, depth and CameraInfo, and what to do to their stamps in seconds."""
    cut, empty, unregistered, uncalibrated = (messages_of(room) for _ in range(4))
    cut[0].height += 1
    empty[1].data = b""
    unregistered[1].header.frame_id = "depth_frame"
    uncalibrated[2].k, uncalibrated[2].p = [float("nan")] * 9, [0.0] * 12
    half = Frame(room.color[::2, ::2], room.depth[::2, ::2], room.intrinsics.scaled(0.5, 0.5))
    millimetres = messages_of(replace(room, depth=room.depth * 1000))
    jpeg = messages_of(room)
    picture = picture_file(room.depth.astype("u1"), "jpg")
    jpeg[1] = CompressedImage(format="16UC1; jpeg compressed mono8", data=picture)
    broken = [cut, empty, unregistered, uncalibrated, millimetres, messages_of(half), jpeg]
    broken += [marked(room, fault) for fault in (1, 2, 3)]
    restamped = (lambda t: (t, t - 0.7), lambda t: (0, t), lambda t: (t - 500, t - 500))
    return [(messages, lambda t: (t, t)) for messages in (messages_of(room), *broken)] + [
        (messages_of(room), stamps) for stamps in restamped
    ]


def stream(node, process, minutes):
    healthy, *faults = variants(render_room())
    topics, sent, latencies = preset_topics("/soak"), {}, []
    camera, depth_kind = Camera(node, topics).wait_until_read(), Image

    def note(label):
        if when := sent.pop((label.header.stamp.sec, label.header.stamp.nanosec), None):
            latencies.append(1000 * (time.monotonic() - when))

    node.create_subscription(Image, "/segmentation/label", note, 2)
    for kind, name in ((Image, "overlay"), (PointCloud2, "points"), (SegmentArray, "segments")):
        node.create_subscription(kind, f"/segmentation/{name}", lambda _: None, 2, raw=True)
    start = time.monotonic()
    for tick in itertools.islice(itertools.count(1), minutes * 60 * RATE):
        cycle, seconds = divmod(tick / RATE, CYCLE_SECONDS)
        messages, stamps = faults[int(cycle) % len(faults)] if seconds < FAULT_SECONDS else healthy
        for message, stamp in zip(messages, stamps(1000 + tick / RATE), strict=False):
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(int(stamp * 1e9), 10**9)
        if seconds >= FAULT_SECONDS:
            sent[messages[0].header.stamp.sec, messages[0].header.stamp.nanosec] = time.monotonic()
        if type(messages[1]) is not depth_kind:  # The driver restarts with another transport.
            camera.close()
            depth_kind = type(messages[1])
            depth = topics[1] + ("" if depth_kind is Image else "/compressed")
            camera = Camera(node, [topics[0], depth, topics[2]], kinds=[*map(type, messages)])
        camera.publish(messages)
        while (wait := start + tick / RATE - time.monotonic()) > 0:
            rclpy.spin_once(node, timeout_sec=wait)
        if tick % (60 * RATE) == 0:
            status = Path(f"/proc/{process.popen.pid}/status").read_text()
            resident = int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1000
            cuts = statistics.quantiles(latencies, n=100)
            print(
                f"minute {tick // (60 * RATE):2}: {resident:.0f} MB, {len(latencies)} frames, "
                f"latency p50 {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms",
                flush=True,
            )
            latencies.clear()
            sent.clear()


if __name__ == "__main__":
    isolate()
    start_ros()
    peer = rclpy.create_node("soak")
    folder = tempfile.TemporaryDirectory()
    with folder, started(env=environment_with_faults(Path(folder.name)), device="cpu") as process:
        stream(peer, process, int(sys.argv[1]))
    print(f"Exit {process.exit_status()}, {len(process.said('Traceback'))} tracebacks")
    peer.destroy_node()
    stop_ros()
