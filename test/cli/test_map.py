"""`rgbd-seg segment INPUT map.ply`, and the objects in a bag."""

import csv
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from recordings import START, frame_events, read_topic, write_ros2

from rgbd_seg_ros import Segmentation
from rgbd_seg_ros.bags.message_types import TYPES, header_at
from rgbd_seg_ros.core.depth import depth_in_millimetres
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.geometry.poses import pose_from, values_of
from rgbd_seg_ros.messages.shapes import tf_message
from rgbd_seg_ros.outputs.voxel_map import VOXEL, VoxelMap
from rgbd_seg_ros.sim.camera import render
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, base_pose, mount_pose, room_scene

STEP = 200_000_000
SOFA = (1.8, 3.9, 0.45)
ODOM_IN_MAP = pose_from((10, 20, 0, 0, 0, 0, 1))


@pytest.fixture(scope="module")
def views():
    poses = [base_pose("sweep", n / 80) for n in range(6)]
    frames = (render(room_scene(), pose @ mount_pose(), SIM_INTRINSICS, 640, 480) for pose in poses)
    return [
        (pose, replace(f, depth=depth_in_millimetres(f.depth)))
        for pose, f in zip(poses, frames, strict=True)
    ]


def robot_bag(path, views, odom_frames=99):
    events = [
        (START, "/tf_static", tf_message(TYPES, header_at(0, "base_link"), "colour", mount_pose()))
    ]
    events.append((START, "/tf", tf_message(TYPES, header_at(START, "map"), "odom", ODOM_IN_MAP)))
    for n, (pose, frame) in enumerate(views):
        events += frame_events(frame, time := START + n * STEP)
        if n < odom_frames:
            events.append(
                (time, "/tf", tf_message(TYPES, header_at(time, "odom"), "base_link", pose))
            )
    return write_ros2(path, events)


def read_ply(path):
    header, _, data = path.read_bytes().partition(b"end_header\n")
    voxels = np.frombuffer(data, VOXEL)
    assert f"element vertex {len(voxels)}\n".encode() in header
    return voxels


def sofa_in(message):
    (sofa,) = (each for each in message.detections if each.results[0].hypothesis.class_id == "sofa")
    place = sofa.bbox.center.position
    return sofa.id, np.array([place.x, place.y, place.z])


def test_a_bag_gives_a_map_a_table_and_a_top_view(command, views, tmp_path):
    bag = robot_bag(tmp_path / "bag", views)
    assert "Fused 6 of 6 frames in the frame map" in command("segment", bag, tmp_path / "map.ply")
    voxels = read_ply(tmp_path / "map.ply")
    floor = voxels[voxels["label"] == 2]
    assert np.quantile(abs(floor["z"]), 0.99) < 0.05
    assert 10 <= floor["x"].min() + 0.05 < floor["x"].max() < 15.3
    rows = list(csv.DictReader((tmp_path / "map.objects.csv").read_text().splitlines()))
    (sofa,) = (row for row in rows if row["class"] == "sofa")
    assert [float(sofa[axis]) for axis in "xyz"] == pytest.approx(
        np.add(SOFA, (10, 20, 0)), abs=0.25
    )
    assert (cv2.imread(str(tmp_path / "map.png"))[..., ::-1] == NYUDV2_CLASSES.colors[1]).all(
        2
    ).mean() > 0.02
    (tmp_path / "map.ply").unlink()
    assert "map.objects.csv already exists" in command(
        "segment", bag, tmp_path / "map.ply", status=1
    )


def test_objects_keep_their_id_and_late_tf_is_never_silent(command, views, tmp_path):
    bag, out = robot_bag(tmp_path / "bag", views, odom_frames=3), tmp_path / "out"
    said = command("segment", bag, out, "--topics", "objects,instances", "--target-frame", "odom")
    assert "2 with depth, first in frame 000004: TF does not place the camera in odom" in said
    messages = read_topic(out, "/segmentation/objects")
    assert [each.header.frame_id for each in messages] == ["odom"] * 4 + ["colour"] * 2
    (first, place), (last, seen) = sofa_in(messages[2]), sofa_in(messages[5])
    assert first == last
    assert place == pytest.approx(SOFA, abs=0.25)
    assert (views[5][0] @ mount_pose() @ (*seen, 1))[:3] == pytest.approx(SOFA, abs=0.25)
    image = read_topic(out, "/segmentation/instances")[5]
    instances = np.frombuffer(image.data, "<u2").reshape(480, 640)
    assert (instances[views[5][1].labels == 6] == int(last)).mean() > 0.8


def test_image_folders_take_a_poses_file_and_none_is_explained(command, views, tmp_path):
    (folder := tmp_path / "walk").mkdir()
    for n, (_, frame) in enumerate(views[:2]):
        cv2.imwrite(str(folder / f"{n}.png"), frame.color[..., ::-1])
        cv2.imwrite(str(folder / f"{n}_depth.png"), frame.depth)
    options = "--depth-scale", 1000, "--intrinsics", *SIM_INTRINSICS.pinhole
    assert "poses.txt" in command("segment", folder, tmp_path / "map.ply", *options, status=1)
    assert list(tmp_path.iterdir()) == [folder]
    lines = (
        f"{n}.PNG, {str(values_of(pose @ mount_pose()))[1:-1]}" for n, (pose, _) in enumerate(views)
    )
    (folder / "poses.txt").write_text("# name x y z qx qy qz qw\r\n\r\n" + "\r\n".join(lines))
    command("segment", folder, tmp_path / "map.ply", *options)
    voxels = read_ply(tmp_path / "map.ply")
    assert np.median(voxels[voxels["label"] == 2]["z"]) == pytest.approx(0, abs=0.03)


def test_a_maps_memory_follows_the_space_and_its_label_the_majority(views):
    pose, frame = views[0]
    right, wrong = (
        Segmentation(labels, labels * 0 + 200, NYUDV2_CLASSES)
        for labels in (frame.labels, frame.labels * 0 + 5)
    )

    def peak(count):
        tracemalloc.start()
        voxel_map = VoxelMap(0.05)
        for n in range(count):
            voxel_map.add(frame, right if n % 3 else wrong, pose @ mount_pose())
        voxels, (_, most) = voxel_map.voxels(), tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return voxels, most

    (_, short), (voxels, long) = peak(6), peak(60)
    assert long < 1.2 * short
    assert (voxels["label"] == 5).mean() < 0.05
    assert np.median(voxels["confidence"]) == pytest.approx(133, abs=2)
