"""Kills the camera and the node at random moments, from an empty cache on, and times the recovery.

After `source scripts/env.sh`, in test/: python -m node.chaos ROUNDS
"""

import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack

import rclpy
from node.harness import Viewer, started

from rgbd_seg_ros.messages.images import labels_from_message
from rgbd_seg_ros.node.process import start_ros, stop_ros
from rgbd_seg_ros.node.transport import isolate


def kill_and_restart(peer, victims, longest_life, env=None):
    """Yields the seconds from a restart to the first label of a later image, and that label."""
    rng = random.Random(0)
    with ExitStack() as stack:

        def start(name):
            return stack.enter_context(
                started("-r", "__ns:=/chaos", executable=f"{name}_node", env=env)
            )

        processes = {name: start(name) for name in ("sim_camera", "segmentation")}
        for victim in victims:
            for _ in range(2):  # The second dies while it starts.
                time.sleep(rng.uniform(0, longest_life))
                processes[victim].popen.kill()
                processes[victim].exit_status()
                processes[victim], restarted = start(victim), time.time()
            labels = Viewer(peer, "/chaos/segmentation/label", processes["segmentation"])
            labels.wait_for(
                lambda seen=labels.messages, since=restarted: any(
                    label.header.stamp.sec > since for label in seen
                )
            )
            assert "Traceback" not in processes["segmentation"].log
            yield time.time() - restarted, labels_from_message(labels.messages[-1])
            labels.close()


def main(rounds):
    isolate()
    start_ros()
    peer, victims = rclpy.create_node("peer"), ["segmentation", "sim_camera"] * int(rounds)
    with tempfile.TemporaryDirectory() as cache:
        recoveries = kill_and_restart(peer, victims, 8, os.environ | {"RGBD_SEG_CACHE": cache})
        for victim, (seconds, _) in zip(victims, recoveries, strict=True):
            shared = shutil.disk_usage("/dev/shm").used / 1e6
            print(
                f"{victim}: labels after {seconds:.1f} s; /dev/shm holds {shared:.0f} MB",
                flush=True,
            )
    peer.destroy_node()
    stop_ros()


if __name__ == "__main__":
    main(*sys.argv[1:])
