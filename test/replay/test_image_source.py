import cv2
import numpy as np
import pytest

from rgbd_seg_ros.core.depth import depth_in_metres
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.pipeline.settings import InputSettings
from rgbd_seg_ros.replay.image_layout import read_layout
from rgbd_seg_ros.replay.image_source import ImageSource

CAMERA = (520, 520, 320, 240)


@pytest.mark.parametrize(
    ("color", "depth", "others"),
    [
        ("rgb/{}.jpg", "depth/{}.jp2", ["labels_40/{}.png", "depth_raw/{}.png"]),
        ("{}.png", "{}_depth.png", [".{}.png"]),
        ("{}/rgb.png", "{}/raw_depth.png", []),
        ("{0}/image/img_{0}.jpg", "{0}/depth/img_{0}_abs.png", ["{0}/depth_bfx/img_{0}_abs.png"]),
        ("frame-{}.color.JPG", "frame-{}.depth.png", []),
        ("Color{}.png", "Depth{}.png", []),
        ("rgb/13050311{:02}.175.png", "depth/13050311{:02}.160.png", []),
    ],
)
def test_layouts(tmp_path, color, depth, others):
    for name in (form.format(n) for form in (color, depth, *others) for n in (9, 10)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    pairs = read_layout(tmp_path, None, 0.02).pairs
    expected = [(tmp_path / color.format(n), tmp_path / depth.format(n)) for n in (9, 10)]
    assert [pair[1:] for pair in pairs] == expected


def test_names_stay_distinct(tmp_path):
    for name in ("a.jpg", "a.png"):
        (tmp_path / name).touch()
    assert [pair.name for pair in read_layout(tmp_path, None, 0).pairs] == ["a.jpg", "a.png"]


def frame_of(folder, depth, **settings):
    cv2.imwrite(str(folder / "a.png"), np.zeros((48, 64, 3), np.uint8))
    cv2.imwrite(str(folder / "a_depth.tif"), np.broadcast_to(depth, (48, 64)))
    return next(ImageSource(folder, InputSettings.parse(settings)).take([0])).load()


@pytest.mark.parametrize(
    ("value", "scale"),
    [
        (np.uint16(9000), "1000"),
        (np.uint16(45000), "5000"),
        (np.float32(9), "1"),
        (np.uint16(9000 << 3 & 0xFFFF | 9000 >> 13), "sunrgbd"),
    ],
)
def test_depth_scales(tmp_path, value, scale):
    frame = frame_of(tmp_path, value, depth_scale=scale, intrinsics=CAMERA)
    assert depth_in_metres(frame.depth) == pytest.approx(9)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"intrinsics": CAMERA}, "Give --depth-scale"),
        ({"intrinsics": CAMERA, "depth_scale": "0.001"}, "value of one metre"),
        ({"depth_scale": "1000"}, "Give --intrinsics"),
    ],
)
def test_nothing_is_guessed(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        frame_of(tmp_path, np.uint16(2000), **settings)


@pytest.mark.parametrize(("value", "cause"), [(np.uint8(9), "picture"), (np.float32(2), "0.002 m")])
def test_depth_that_is_no_distance_is_left_out(tmp_path, value, cause):
    frame = frame_of(tmp_path, value, depth_scale="1000", intrinsics=CAMERA)
    assert frame.depth is None
    assert cause in str(*frame.faults)


@pytest.mark.parametrize(
    ("folder", "scale", "intrinsics", "count"),
    [
        ("cameras/kinect2", "sunrgbd", CAMERA, 12),
        ("cameras/sunrgbd", "sunrgbd", None, 2),
        ("cameras/tum", "5000", CAMERA, 2),
        ("cameras/mixed", "1000", None, 4),
        ("nyudv2/test", "1000", CAMERA, 654),
    ],
)
def test_real_folders(sample_data, folder, scale, intrinsics, count):
    source = ImageSource(
        sample_data / folder, InputSettings.parse({"depth_scale": scale, "intrinsics": intrinsics})
    )
    assert len(source) == count
    for stored in source.take([0, count - 1]):
        metres = depth_in_metres(stored.load().depth)
        assert 0.5 < np.median(metres[metres > 0]) < 8
