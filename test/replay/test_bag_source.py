import struct
from dataclasses import replace

import numpy as np
import pytest
from recordings import (
    COLOR,
    DEPTH,
    INFO,
    PERIOD,
    START,
    camera_events,
    frame_events,
    in_frame,
    numbered_frame,
    run_sql,
    static_tf,
    transform,
    write_ros1,
    write_ros2,
)

from rgbd_seg_ros.bags.message_types import TYPES, header_at
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.pipeline.settings import InputSettings
from rgbd_seg_ros.replay.run import open_source
from rgbd_seg_ros.system.progress import untracked

LATE = START + 100 * PERIOD


def frames_of(path, **settings):
    with open_source(path, InputSettings(**settings), untracked) as source:
        return [stored.load() for stored in source.take(range(len(source)))]


def numbers(frames):
    return [(f.color[0, 0, 0], None if f.depth is None else f.depth[0, 0] - 1000) for f in frames]


def test_depth_may_lag_and_camera_info_come_last_and_once(tmp_path):
    events = camera_events(40)
    images = [
        (t + 30 * PERIOD * (topic == DEPTH), topic, m) for t, topic, m in events if topic != INFO
    ]
    bag = write_ros2(tmp_path / "bag", [*images, (LATE, *events[0][1:])])
    assert numbers(frames_of(bag)) == [(n, n) for n in range(40)]


def test_depth_may_be_recorded_in_any_order(tmp_path):
    events = [
        (2 * LATE - t if topic == DEPTH else t, topic, m) for t, topic, m in camera_events(20)
    ]
    assert numbers(frames_of(write_ros2(tmp_path / "bag", events))) == [(n, n) for n in range(20)]


def test_a_new_calibration_holds_from_its_own_frame_though_it_comes_after_it(tmp_path):
    sizes = [(48, 64), (48, 64), (30, 80), (30, 80)]
    events = [
        (time + 1000 * (topic == INFO), topic, message)
        for n, size in enumerate(sizes)
        for time, topic, message in frame_events(numbered_frame(n, size), START + n * PERIOD)
    ]
    frames = frames_of(write_ros2(tmp_path / "bag", events))
    assert [frame.intrinsics.fx for frame in frames] == [64, 64, 80, 80]


def test_damaged_depth_costs_only_its_own_frame(tmp_path):
    bag = write_ros2(tmp_path / "bag", camera_events(6))
    run_sql(bag, "UPDATE messages SET data = substr(data, 1, 99) WHERE id IN (1, 6)")
    assert numbers(frames_of(bag)) == [(n, None if n == 1 else n) for n in range(6)]


def test_intrinsics_stand_in_for_camera_info(tmp_path):
    bag = write_ros2(tmp_path / "bag", camera_events(1)[1:])
    assert "no CameraInfo" in str(*frames_of(bag)[0].faults)
    (frame,) = frames_of(bag, intrinsics=(50, 51, 32, 24))
    assert (frame.intrinsics.fy, frame.depth[0, 0]) == (51, 1000)


def test_a_lone_camera_is_found_by_its_encodings_and_others_are_listed(tmp_path, caplog):
    names = {INFO: "/lens", COLOR: "/picture", DEPTH: "/range"}
    events = [(time, names[topic], message) for time, topic, message in camera_events(1)]
    assert numbers(frames_of(write_ros2(tmp_path / "lone", events))) == [(0, 0)]
    events += [(time, topic + "2", message) for time, topic, message in events]
    bag = write_ros2(tmp_path / "bag", events)
    with caplog.at_level("INFO", "rgbd_seg_ros"):
        frames_of(bag, color="/picture")
    assert "/range, /range2. For --camera-info, the bag has: /lens, /lens2." in caplog.text
    (frame,) = frames_of(bag, color="/picture", depth="/range", camera_info="/lens")
    assert numbers([frame]) == [(0, 0)]


def test_depth_scale_applies_to_a_bag(tmp_path):
    (frame,) = frames_of(write_ros2(tmp_path / "bag", camera_events(1)), depth_scale=5000)
    assert frame.depth[0, 0] == pytest.approx(0.2)


def test_free_running_streams_are_paired(tmp_path):
    events = [
        frame_events(numbered_frame(n), START + n * 10**9 // 6 + 60_000_000 * (part == 2))[part]
        for n in range(6)
        for part in range(3)
    ]
    assert numbers(frames_of(write_ros2(tmp_path / "bag", events))) == [(n, n) for n in range(6)]


def test_each_frame_gets_the_mount_of_its_own_stamp(tmp_path):
    events = camera_events(40)
    for n in range(0, 42, 2):
        moved = static_tf("base_link", "colour", n)
        moved.transforms[0].header = header_at(START + n * PERIOD, "base_link")
        events.append((START + (n + 3) * PERIOD, "/tf", moved))
    frames = frames_of(write_ros2(tmp_path / "bag", events))
    assert [frame.mount[0, 3] for frame in frames] == pytest.approx(range(40))


def step_events():
    """A wall at 2 m whose right half stands at 1 m. Moving 0.125 m shifts that by 8 pixels."""
    frame = numbered_frame(0)
    frame.depth[:, :32], frame.depth[:, 32:] = 2000, 1000
    return [message for _, _, message in frame_events(frame, START)]


def step_column(frame, near=1.0):
    return int(np.isclose(frame.depth[24], near).argmax())


def test_a_late_tf_static_registers_the_first_frame(tmp_path):
    info, color, depth = step_events()
    events = [
        (START, INFO, info),
        (START, COLOR, color),
        (START, "/camera/camera/depth/image_rect_raw", in_frame(depth, "depth")),
        (LATE, "/camera/camera/depth/camera_info", info),
    ]
    without = write_ros2(tmp_path / "without", events)
    assert "relative pose" in str(*frames_of(without)[0].faults)
    assert step_column(frames_of(without, depth_to_color="-0.125 0 0 0 0 0 1")[0]) == 24
    events.append((LATE, "/tf_static", static_tf("colour", "depth", 0.125)))
    assert step_column(frames_of(write_ros1(tmp_path / "with.bag", events))[0]) == 40


def sdk_bag(path, option=0.001, appended=None):
    info, color, depth = (in_frame(each, "1" if appended else "0") for each in step_events())
    info = replace(info, distortion_model="Inverse Brown Conrady", d=np.array([1e-9, 0, 0, 0, 0]))
    events = []
    for stream, image, x in (("sensor_0/Depth_0", depth, 0), ("sensor_1/Color_0", color, 0.125)):
        parts = {"image/data": image, "info/camera_info": info, "tf/0": transform(x)}
        events += [(1, f"/device_0/{stream}/{name}", each) for name, each in parts.items()]
    if option:
        unit = TYPES.build("std_msgs/msg/Float32", data=option)
        events.append((1, "/device_0/sensor_0/option/Depth Units/value", unit))
    return write_ros1(path, events, ending=struct.pack("<f", appended) if appended else b"")


@pytest.mark.parametrize(
    ("option", "appended", "near", "column"),
    [(0.001, None, 1, 40), (0.0005, None, 0.5, 48), (0.001, 0.0005, 0.5, 48)],
)
def test_the_realsense_sdks_depth_is_scaled_and_registered(
    tmp_path, option, appended, near, column
):
    (frame,) = frames_of(sdk_bag(tmp_path / "sdk.bag", option, appended))
    assert step_column(frame, near) == column


def test_the_realsense_sdks_unit_is_never_guessed(tmp_path):
    (frame,) = frames_of(sdk_bag(tmp_path / "sdk.bag", option=None))
    assert frame.depth is None
    assert "unit of depth" in str(*frame.faults)


def test_a_real_sdk_recording_has_its_depth_edge_on_the_colour_edge(sample_data):
    (frame,) = frames_of(sample_data / "bags/single_depth_color_640x480.bag")
    # The left edge of a yellow bag that hangs before a wall, at colour column 309 of row 170.
    row = frame.depth[round(170 * len(frame.depth) / 480)]
    columns = np.arange(len(row)) * 640 / len(row)
    wall = np.median(row[(columns > 200) & (columns < 250)])
    assert columns[(row > 0) & (row < 0.85 * wall) & (columns > 250)][0] == pytest.approx(
        309, abs=8
    )


@pytest.mark.parametrize("name", ["raw.bag", "compressed.bag"])
def test_unknown_topics_are_listed_and_can_be_named(sample_data, name):
    bag, topic = sample_data / "bags" / name, "/spot/camera/hand_color/image"
    with pytest.raises(InputError, match=f"{topic}.*--color"):
        frames_of(bag, camera="zed")
    with pytest.raises(InputError, match=f"--color is /wrong.*{topic}"):
        frames_of(bag, color="wrong")
    assert frames_of(bag, color=topic)[0].size == (480, 640)


def test_a_bag_of_depth_alone_is_explained(sample_data):
    with pytest.raises(InputError, match="only compressed depth"):
        frames_of(sample_data / "bags/compressedDepth.bag", color="/spot/depth/frontleft/image")
