"""A node among a robot's other parts: odd cameras before it, and consumers behind it."""

import re
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from node.extra_messages import environment_with_extra_messages
from node.harness import (
    PIPES,
    TIMEOUT,
    Camera,
    Process,
    Viewer,
    call,
    messages_of,
    preset_topics,
    started,
)
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rgbd_seg_ros.msg import ClassTable, SegmentArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from transports import compressed_depth, picture_file
from visualization_msgs.msg import Marker, MarkerArray

from rgbd_seg_ros import Intrinsics
from rgbd_seg_ros.messages.images import image_message, labels_from_message
from rgbd_seg_ros.node.messages import TYPES
from rgbd_seg_ros.node.publishers import LATCHED
from rgbd_seg_ros.outputs.cloud import POINT
from rgbd_seg_ros.sim.camera import render
from rgbd_seg_ros.sim.room import room_scene, sweep_pose

PREAMBLE = """
import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
rclpy.init()
node = rclpy.create_node("part")
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""
STATIC_TF = """
from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage
links = [TransformStamped(child_frame_id=name) for name in ("depth_frame", "colour_frame")]
for link, x in zip(links, (0.15, 0.05)):
    link.header.frame_id, link.transform.translation.x = "camera_link", x
node.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=links))
input()
node.destroy_node()
"""
READ_LABEL_INFO = """
from vision_msgs.msg import LabelInfo
came = rclpy.task.Future()
topic = "/segmentation/label_info"
node.create_subscription(LabelInfo, topic, lambda info: came.set_result(info), latched)
rclpy.spin_until_future_complete(node, came)
info = came.result()
print([(each.class_id, each.class_name) for each in info.class_map], info.threshold)
node.destroy_node()
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return environment_with_extra_messages(tmp_path_factory.mktemp("workspace"))


@pytest.fixture(scope="module")
def process(segmenter, environment):
    with started(env=environment) as process:
        yield process
    assert process.exit_status() == 0
    assert "Traceback" not in process.log


@pytest.fixture
def view(peer, process):
    return lambda name, kind=Image, **more: Viewer(
        peer, f"/segmentation/{name}", process, kind, **more
    )


@pytest.fixture
def camera(peer, prefix, process):
    return Camera(peer, preset_topics(prefix)).wait_until_read()


@pytest.fixture
def change(peer):
    def set_parameters(**values):
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        service = "/segmentation/set_parameters"
        return [r.reason for r in call(peer, SetParameters, service, parameters=parameters).results]

    yield set_parameters
    set_parameters(mask_classes="", class_groups="", confidence_threshold=0.0, max_rate=0.0)


def points_of(cloud):
    return np.frombuffer(cloud.data, POINT).reshape(cloud.height, cloud.width)


def readings(diagnostics):
    (status,) = diagnostics.status
    return {value.key: value.value for value in status.values}


def test_one_scene_in_every_raw_encoding_gives_the_same_labels(camera, view, room, segmenter):
    millimetres = (room.depth * 1000).astype(np.uint16)
    expected, labels = segmenter(room.color, millimetres, room.intrinsics).labels, view("label")
    bgr, metres = room.color[..., ::-1], millimetres * np.float32(0.001)
    colors = {"rgb8": room.color, "bgr8": bgr, "bgra8": np.dstack([bgr, bgr[..., 0]])}
    for (encoding, color), depth in zip(colors.items(), (millimetres, metres, metres), strict=True):
        messages = messages_of(replace(room, depth=depth))
        messages[0] = image_message(TYPES, messages[0].header, color, encoding)
        np.testing.assert_array_equal(
            labels_from_message(labels.answer(camera, messages)), expected
        )


def test_a_camera_with_compressed_topics_alone(peer, prefix, process, view, room, segmenter):
    color, depth, info = preset_topics(prefix)
    topics = [f"{color}/compressed", f"{depth}/compressedDepth", info]
    camera = Camera(peer, topics, kinds=(CompressedImage, CompressedImage, CameraInfo))
    millimetres, confidence = (room.depth * 1000).astype(np.uint16), view("confidence")
    png = "rgb8; png compressed bgr8", picture_file(room.color[..., ::-1])
    jpeg = "16UC1; jpeg compressed mono8", picture_file(np.uint8(millimetres >> 8), "jpg")
    cases = [(compressed_depth(millimetres, codec), millimetres) for codec in ("png", "rvl")]
    for sent, used in [*cases, (jpeg, None)]:
        messages = messages_of(room)
        for index, (format_, data) in enumerate((png, sent)):
            messages[index] = CompressedImage(
                header=messages[index].header, format=format_, data=data
            )
        answer = labels_from_message(confidence.answer(camera.wait_until_read(), messages))
        np.testing.assert_array_equal(
            answer, segmenter(room.color, used, room.intrinsics).confidence
        )
    assert process.wait_to_say("such as JPEG")


def test_a_realsense_with_no_arguments_is_registered_from_tf(
    peer, prefix, process, view, room, environment
):
    pose = np.eye(4)
    pose[0, 3] = 0.1
    seen = render(room_scene(), sweep_pose(0) @ pose, Intrinsics(385, 385, 320, 240), 640, 480)
    (color, _, info), (_, depth, depth_info) = messages_of(room, 77), messages_of(seen, 77)
    depth.header.frame_id = depth_info.header.frame_id = "depth_frame"
    names = "color/image_raw", "depth/image_rect_raw", "color/camera_info", "depth/camera_info"
    kinds = Image, Image, CameraInfo, CameraInfo
    camera = Camera(peer, [f"{prefix}/{name}" for name in names], kinds=kinds).wait_until_read()
    messages, points = [color, depth, info, depth_info], view("points", PointCloud2)

    view("label").answer(camera, messages, lambda _: process.said("relative pose on /tf_static"))
    assert not points.messages
    command = [sys.executable, "-c", PREAMBLE + STATIC_TF]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as publisher:
        cloud = points_of(points.answer(camera, messages))
        publisher.communicate(b"\n")
    assert (abs(cloud["z"] - room.depth) < 0.05).mean() > 0.92


def test_3d_outputs_describe_the_scene(camera, view, room, with_depth):
    messages, markers = messages_of(room), view("markers", MarkerArray)
    cloud = view("points", PointCloud2).answer(camera, messages)
    assert [(f.name, f.offset, f.datatype) for f in cloud.fields] == [
        ("x", 0, 7), ("y", 4, 7), ("z", 8, 7), ("rgb", 12, 7), ("label", 16, 6),
    ]  # fmt: skip
    assert cloud.row_step * cloud.height == len(cloud.data)
    np.testing.assert_array_equal(points_of(cloud)["label"], with_depth.labels)
    np.testing.assert_array_equal(points_of(cloud)["z"], room.depth)

    segments = view("segments", SegmentArray).answer(camera, messages).segments
    sofa = next(segment for segment in segments if segment.class_name == "sofa")
    assert sofa.center.z == pytest.approx(np.median(room.depth[room.labels == 6]), abs=0.3)
    assert 1.3 < sofa.extent.x < 2.2
    clear, *drawn = markers.wait_for(lambda: markers.messages)[-1].markers
    box, name = next(pair for pair in pairwise(drawn) if pair[1].text.startswith("sofa"))
    assert (clear.action, box.type, name.text) == (Marker.DELETEALL, Marker.CUBE, f"sofa {box.id}")
    assert box.pose.position.z == pytest.approx(sofa.center.z, abs=0.4)
    assert list(view("camera_info", CameraInfo).answer(camera, messages).k) == list(messages[2].k)


@pytest.mark.parametrize("cause", ["implausible", "no calibration"])
def test_false_geometry_stops_3d_outputs_and_shows_in_diagnostics(
    cause, peer, process, camera, view, room, without_depth
):
    messages = messages_of(replace(room, depth=room.depth * 1000))
    if cause == "no calibration":
        messages[2].k, messages[2].p = [np.nan] * 9, [0.0] * 12
    silent = [view("points", PointCloud2), view("markers", MarkerArray)]
    info, diagnostics = (
        view("camera_info", CameraInfo),
        Viewer(peer, "/diagnostics", process, DiagnosticArray),
    )

    def reported(_):
        return [each for each in diagnostics.messages if cause in each.status[0].message]

    answer = view("confidence").answer(camera, messages, reported)
    np.testing.assert_array_equal(labels_from_message(answer), without_depth.confidence)
    assert reported(None)[0].status[0].level == DiagnosticStatus.WARN
    assert readings(reported(None)[0])["valid depth (%)"] == "0"
    assert not any(viewer.messages for viewer in silent)
    assert cause == "implausible" or not info.messages


def test_settings_apply_while_running(camera, view, change, room, segmenter, environment):
    assert "Use: floor" in change(class_groups="ground = flor")[0]
    groups = "ground = floor, floor mat; obstacle = *"
    assert (
        change(class_groups=groups, confidence_threshold=0.75, mask_classes="obstacle") == [""] * 3
    )
    ids = [2, 20], sorted({*range(1, 41)} - {2, 20})
    merged = segmenter(room.color, room.depth, room.intrinsics, groups=ids)
    expected = np.where(merged.labels == 2, 1, 2)
    expected[merged.confidence < 192] = 255
    label, mask = (view(name).answer(camera, messages_of(room)) for name in ("label", "mask"))
    np.testing.assert_array_equal(labels_from_message(label), expected)
    np.testing.assert_array_equal(labels_from_message(mask), 255 * (expected == 2))
    tables = view("classes", ClassTable, qos=LATCHED)
    assert [each.name for each in tables.wait_for(lambda: tables.messages)[0].classes] == [
        "ground",
        "obstacle",
    ]
    command = [sys.executable, "-c", PREAMBLE + READ_LABEL_INFO]
    printed = subprocess.check_output(command, env=environment, text=True, timeout=TIMEOUT)
    assert printed == "[(1, 'ground'), (2, 'obstacle')] 0.75\n"


def test_no_frame_has_the_old_ids_once_the_groups_have_changed(camera, view, change, room):
    labels = view("label")
    labels.answer(camera, messages_of(room))
    for groups, ids in (("a = floor; b = wall; c = *", {1, 2, 3}), ("a = *", {1})):
        camera.publish(messages_of(room))
        change(class_groups=groups)
        later = [messages_of(room, 77) for _ in range(3)]
        for n, messages in enumerate(later):
            for message in messages:
                message.header.stamp.nanosec = (n + 1 + 3 * len(ids)) * 33_000_000
            assert {*np.unique(labels_from_message(labels.answer(camera, messages)))} == ids


def test_a_gazebo_cameras_cloud_lies_ahead_along_x(peer, prefix, view, room):
    camera = Camera(peer, preset_topics(prefix, "gazebo")).wait_until_read()
    cloud = points_of(view("points", PointCloud2).answer(camera, messages_of(room)))
    np.testing.assert_array_equal(cloud["x"], room.depth)


def test_a_blank_picture_shows_in_diagnostics(peer, process, camera, view, room):
    diagnostics = Viewer(peer, "/diagnostics", process, DiagnosticArray)
    messages = messages_of(replace(room, color=room.color * 0, depth=room.depth * 0))
    answer = view("label").answer(
        camera,
        messages,
        lambda _: any("blank" in each.status[0].message for each in diagnostics.messages),
    )
    assert (labels_from_message(answer) == 255).all()


def test_frames_over_the_rate_limit_are_skipped_and_counted(
    peer, process, camera, view, change, room, segmenter
):
    labels, diagnostics = view("label"), Viewer(peer, "/diagnostics", process, DiagnosticArray)
    labels.answer(camera, messages_of(room))
    before = readings(diagnostics.wait_for(lambda: diagnostics.messages)[-1])
    assert f"{before['runtime']} on {before['device']}" == segmenter.runtime
    assert change(max_rate=5) == change(max_rate=0.001) == [""]
    labels.messages.clear()

    def skipped_many():
        camera.publish(messages_of(room))
        time.sleep(0.03)
        return (
            int(readings(diagnostics.messages[-1])["skipped frames"])
            > int(before["skipped frames"]) + 20
        )

    diagnostics.wait_for(skipped_many)
    assert len(labels.messages) <= 3
    after = readings(diagnostics.messages[-1])
    assert (
        float(after["received (Hz)"])
        >= float(after["paired (Hz)"]) - 1
        > float(after["published (Hz)"])
    )
    assert after["valid depth (%)"] == "100"


def test_the_simulated_robots_tf_turns_a_camera_on_its_side(peer, process, view, environment):
    diagnostics = Viewer(peer, "/diagnostics", process, DiagnosticArray)
    labels = view("label")
    mounted = {"roll": 90, "height": 0.4, "path": "drive", "rate": 3}
    with started(executable="sim_camera_node", env=environment, **mounted):
        diagnostics.wait_for(
            lambda: (
                diagnostics.messages
                and readings(diagnostics.messages[-1])["rotation"] == "90, from TF"
            )
        )
        labels.messages.clear()
        label = labels_from_message(labels.wait_for(lambda: labels.messages)[-1])
    # Rolled clockwise, the camera has the floor on its right.
    assert (label[:, -60:] == 2).mean() > 0.8


def test_the_docs_node_prints_the_nearest_objects_place_in_odom(process, environment):
    page = (Path(__file__).parents[2] / "docs/objects.md").read_text()
    (program,) = re.findall(r"```python\n(.*?)```", page, re.S)
    # The room has no people.
    command = [sys.executable, "-c", program.replace('"person"', '"sofa"')]
    with (
        started(executable="sim_camera_node", env=environment, path="still", rate=5),
        subprocess.Popen(command, env=environment, **PIPES) as popen,
    ):
        listener = Process(popen)
        try:
            line = listener.wait_to_say("in odom")[-1]
        finally:
            popen.kill()
            listener.exit_status()
    assert [*map(float, re.findall(r"=(-?[\d.]*\d)", line))] == pytest.approx((1.8, 3.9), abs=0.3)
