"""Real node processes, and a camera and a viewer for them in the test's own process."""

import itertools
import subprocess
import threading
import time
from contextlib import contextmanager

import numpy as np
import rclpy
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from rgbd_seg_ros.camera.presets import PRESETS
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message
from rgbd_seg_ros.node.executables import running
from rgbd_seg_ros.node.messages import TYPES

# Only a failing test waits this long. A model's first compilation takes a good part of it.
TIMEOUT = 180
RELIABLE = QoSProfile(depth=10)
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
_seconds = itertools.count(1000)


def wait_for(condition, *, node=None, explain=lambda: ""):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out. {explain()}"
        if node is None:
            time.sleep(0.02)
        else:
            rclpy.spin_once(node, timeout_sec=0.02)
    return result


class Process:
    def __init__(self, popen):
        self.popen = popen
        self.lines = []
        self._reader = threading.Thread(target=self.lines.extend, args=[popen.stdout], daemon=True)
        self._reader.start()

    @property
    def log(self):
        return "".join(self.lines)

    def said(self, text):
        return [line for line in self.lines if text in line]

    def wait_to_say(self, text):
        wait_for(lambda: self.said(text) or not self._reader.is_alive(), explain=lambda: self.log)
        assert self.said(text), self.log
        return self.said(text)

    def exit_status(self):
        status = self.popen.wait(TIMEOUT)
        self._reader.join(TIMEOUT)
        return status


@contextmanager
def started(*ros_args, executable="segmentation_node", env=None, **parameters):
    settings = [word for item in parameters.items() for word in ("-p", "{}:={}".format(*item))]
    with running(executable, *ros_args, *settings, env=env, **PIPES) as popen:
        yield Process(popen)


def preset_topics(prefix, name="realsense"):
    preset = next(preset for preset in PRESETS if preset.name == name)
    return [f"{prefix}/{topic}" for topic in (preset.color, preset.depth, preset.info)]


def messages_of(frame, seconds=None):
    """Colour, depth and CameraInfo, under a stamp that was never used before unless given."""
    height, width = frame.color.shape[:2]
    headers = [Header(frame_id="colour_frame") for _ in range(3)]
    seconds = next(_seconds) if seconds is None else seconds
    for header in headers:
        header.stamp.sec, header.stamp.nanosec = seconds, 250 if seconds else 0
    depth_encoding = "16UC1" if frame.depth.dtype == np.uint16 else "32FC1"
    return [
        image_message(TYPES, headers[0], frame.color, "rgb8"),
        image_message(TYPES, headers[1], frame.depth, depth_encoding),
        camera_info_message(TYPES, headers[2], frame.intrinsics, width, height),
    ]


class Camera:
    """Publishes on colour, depth and CameraInfo topics, leaving out any that is None."""

    def __init__(self, node, topics, qos=RELIABLE, kinds=(Image, Image, CameraInfo)):
        self._node = node
        self._publishers = [
            topic and node.create_publisher(kind, topic, qos)
            for kind, topic in zip(kinds, topics, strict=True)
        ]

    def wait_until_read(self):
        topics = [publisher for publisher in self._publishers if publisher]
        wait_for(lambda: all(topic.get_subscription_count() for topic in topics))
        return self

    def publish(self, messages):
        for publisher, message in reversed(list(zip(self._publishers, messages, strict=True))):
            if publisher and message:
                publisher.publish(message)

    def close(self):
        for publisher in filter(None, self._publishers):
            self._node.destroy_publisher(publisher)


class Viewer:
    def __init__(self, node, topic, process, kind=Image, qos=RELIABLE):
        self._node, self._process = node, process
        self.messages = []
        self._subscription = node.create_subscription(kind, topic, self.messages.append, qos)

    def close(self):
        self._node.destroy_subscription(self._subscription)

    def wait_for(self, condition):
        def met():
            assert self._process.popen.poll() is None, self._process.log
            return condition()

        return wait_for(met, node=self._node, explain=lambda: self._process.log)

    def under(self, header):
        return next((image for image in self.messages if image.header == header), None)

    def answer(self, camera, messages, accept=lambda image: True):
        """Stream one frame until its output comes: what is sent during discovery is lost."""
        self.messages.clear()
        due = 0

        def answered():
            nonlocal due
            if time.monotonic() > due:
                camera.publish(messages)
                due = time.monotonic() + 0.5
            answers = (image for image in self.messages if image.header == messages[0].header)
            return next(filter(accept, answers), None)

        return self.wait_for(answered)


def call(node, kind, name, harmless=None, **request):
    """A new client's first replies can be lost, so it asks something `harmless` until one comes."""
    client = node.create_client(kind, name)
    assert client.wait_for_service(TIMEOUT)

    def connected():
        probe = client.call_async(kind.Request(**(harmless or {})))
        rclpy.spin_until_future_complete(node, probe, timeout_sec=1)
        return probe.done()

    wait_for(connected)
    future = client.call_async(kind.Request(**request))
    wait_for(future.done, node=node)
    node.destroy_client(client)
    return future.result()
