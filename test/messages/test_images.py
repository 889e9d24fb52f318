import array
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from rgbd_seg_ros.bags.message_types import BagMessageTypes
from rgbd_seg_ros.core.depth import refuse_float_millimetres
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.images import (
    color_from_message,
    depth_from_message,
    image_message,
    labels_from_message,
)

ORANGE = (200, 100, 30)


def message(pixels, encoding, padding=0, big_endian=False, **changes):
    """As rclpy holds one, and made with none of the code under test."""
    stored = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = [row.tobytes() + b"\xff" * padding for row in stored]
    fields = {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "is_bigendian": big_endian,
        "step": len(rows[0]),
        "data": array.array("B", b"".join(rows)),
    }
    return SimpleNamespace(**fields | changes)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pair", "expected"),
    [
        ("rgb8", [ORANGE] * 2, ORANGE),
        ("bgr8", [(30, 100, 200)] * 2, ORANGE),
        ("8UC3", [(30, 100, 200)] * 2, ORANGE),
        ("rgba8", [(200, 100, 30, 9)] * 2, ORANGE),
        ("bgra8", [(30, 100, 200, 9)] * 2, ORANGE),
        ("mono8", [77, 77], (77, 77, 77)),
        ("yuv422", [(82, 121), (177, 121)], ORANGE),
        ("yuv422_yuy2", [(121, 82), (121, 177)], ORANGE),
    ],
)
def test_colour_becomes_rgb(encoding, pair, expected, padding):
    color = color_from_message(message(np.array([pair * 2] * 3, np.uint8), encoding, padding))
    assert (color.shape, color.dtype) == ((3, 4, 3), np.uint8)
    assert np.abs(color.astype(int) - expected).max() <= ("yuv" in encoding)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns_are_named_by_their_first_pixels(pattern, bits):
    cell = np.reshape([ORANGE["rgb".index(letter)] << (bits - 8) for letter in pattern], (2, 2))
    mosaic = np.tile(cell, (4, 4)).astype(f"u{bits // 8}")
    assert (color_from_message(message(mosaic, f"bayer_{pattern}{bits}")) == ORANGE).all()


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("peak", [128, 255])
def test_bayer_of_fewer_bits_is_as_at_full_range(bits, peak):
    sensor = np.random.default_rng(0).integers(0, (peak + 1) << (bits - 8), (48, 64), np.uint16)
    expected = color_from_message(message((sensor >> (bits - 8)).astype("u1"), "bayer_rggb8"))
    np.testing.assert_array_equal(color_from_message(message(sensor, "bayer_rggb16")), expected)


def test_the_brightness_of_bayer_never_jumps_as_the_light_changes():
    def grey(peak):
        mosaic = np.full((8, 8), peak // 2, np.uint16)
        mosaic[0, 0] = peak
        return int(color_from_message(message(mosaic, "bayer_rggb16"))[5, 5, 1])

    assert (grey(0), grey(16)) == (0, 2)  # The noise of a covered lens stays dark.
    greys = [grey(int(peak)) for peak in np.geomspace(256, 65535, 600)]
    assert np.abs(np.diff(greys)).max() <= 3


@pytest.mark.parametrize(("padding", "changes"), [(0, {}), (2, {}), (3, {}), (0, {"step": 6})])
@pytest.mark.parametrize(("encoding", "order"), [("nv12", 1), ("nv21", -1)])
def test_two_planes_become_rgb(encoding, order, padding, changes):
    chroma = [[82, 177][::order] * 2, [128] * 4]
    planes = np.uint8([[121] * 4] * 2 + [[235] * 4] * 2 + chroma)
    color = color_from_message(message(planes, encoding, padding, height=4, **changes))
    assert np.abs(color - np.array([[ORANGE] * 4] * 2 + [[(255,) * 3] * 4] * 2)).max() <= 1


@given(
    st.sampled_from([("16UC1", "u2"), ("mono16", "u2"), ("32FC1", "f4")]),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.integers(0, 7),
    st.booleans(),
)
def test_depth_survives_padding_and_byte_order(kind, shape, padding, big_endian):
    pixels = np.random.default_rng(0).uniform(0, 60, shape).astype(kind[1])
    depth = depth_from_message(message(pixels, kind[0], padding, big_endian))
    assert (depth.dtype, depth.shape, depth.tobytes()) == (pixels.dtype, shape, pixels.tobytes())
    assert depth.flags.c_contiguous


@pytest.mark.parametrize(
    ("decode", "encoding", "shape", "dtype"),
    [
        (color_from_message, "rgb8", (4, 6, 3), "u1"),
        (depth_from_message, "16UC1", (4, 6), "u2"),
        (depth_from_message, "32FC1", (4, 6), "f4"),
        (labels_from_message, "mono8", (4, 6), "u1"),
    ],
)
def test_round_trip_copies_nothing(decode, encoding, shape, dtype):
    pixels = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
    decoded = decode(image_message(BagMessageTypes(), None, pixels, encoding))
    assert (decoded.dtype, decoded.tolist()) == (pixels.dtype, pixels.tolist())
    assert np.shares_memory(decoded, pixels)


def test_a_strided_big_endian_array_is_encoded_by_value():
    pixels = np.arange(24).astype(">u2").reshape(4, 6).T
    encoded = image_message(BagMessageTypes(), None, pixels, "16UC1")
    assert (encoded.width, encoded.height, encoded.step) == (4, 6, 8)
    np.testing.assert_array_equal(depth_from_message(encoded), pixels)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": b"\0" * 35}, "cut"),
        ({"data": b""}, "cut"),
        ({"data": b"\0" * 48}, "mislabelled"),
        ({"width": 0, "height": 0, "step": 0, "data": b""}, "empty"),
        ({"width": 2**31, "height": 2**31}, "at most 8192"),
        ({"step": 4}, "step of 4"),
        ({"encoding": "16UC1"}, "Check that this is the colour topic"),
        ({"encoding": "yuv422", "width": 3}, "even width"),
        ({"encoding": "nv12"}, "even width and height"),
        ({"encoding": "nv12", "height": 4, "step": 9}, "cut"),
    ],
)
def test_unusable_colour_is_refused(changes, cause):
    broken = message(np.zeros((3, 4, 3), np.uint8), "rgb8")
    vars(broken).update(changes)
    with pytest.raises(InputError, match=cause):
        color_from_message(broken)


def test_8k_passes():
    pixels = np.zeros((4320, 8192, 3), np.uint8)
    encoded = image_message(BagMessageTypes(), None, pixels, "rgb8")
    assert color_from_message(encoded).shape == pixels.shape


def test_float_millimetres_are_refused_even_among_holes():
    depth = np.full((48, 64), np.nan, np.float32)
    depth[:16], depth[16:24] = 0, 450
    with pytest.raises(InputError, match="millimetres"):
        refuse_float_millimetres(depth_from_message(message(depth, "32FC1")))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 0, 40])
def test_float_holes_and_far_scenes_pass(value):
    depth = np.full((48, 64), value, np.float32)
    np.testing.assert_array_equal(depth_from_message(message(depth, "32FC1")), depth)


def test_a_real_recording_decodes(sample_data):
    decoders = {"rgb8": color_from_message, "mono16": depth_from_message}
    with AnyReader([sample_data / "bags/single_depth_color_640x480.bag"]) as bag:
        topics = [each for each in bag.connections if each.msgtype == "sensor_msgs/msg/Image"]
        images = [bag.deserialize(data, each.msgtype) for each, _, data in bag.messages(topics)]
    decoded = {image.encoding: decoders[image.encoding](image) for image in images}
    assert decoded["rgb8"].shape == (480, 640, 3)
    assert 200 < np.median(decoded["mono16"][decoded["mono16"] > 0]) < 5000
