import struct
import tracemalloc
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rosbags.highlevel import AnyReader
from transports import compressed_depth, picture_file, zstd_transport

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.images import color_from_message, depth_from_message
from rgbd_seg_ros.system.zstd import zstd

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (6, 8, 3), np.uint8)
BGR = RGB[..., ::-1]
DEPTH = RANDOM.integers(300, 9000, (6, 8), np.uint16) * (RANDOM.random((6, 8)) > 0.3)

COLORS = [
    ("rgb8; png compressed bgr8", picture_file(BGR)),
    ("bgra8; tiff compressed bgr8", picture_file(BGR, "tiff")),
    ("rgb16; png compressed bgr16", picture_file(BGR.astype(np.uint16) << 8)),
    ("png", picture_file(BGR)),
    zstd_transport(RGB, "rgb8"),
    zstd_transport(BGR, "bgr8", zstd.compress),
]
DEPTHS = [
    *(compressed_depth(DEPTH, codec) for codec in ("png", "rvl", "")),
    ("16UC1; tiff compressed", picture_file(DEPTH, "tiff")),
    zstd_transport(DEPTH, "16UC1"),
]


def message(format_, data):
    return SimpleNamespace(format=format_, data=np.frombuffer(data, np.uint8))


@pytest.mark.parametrize(("format_", "data"), COLORS, ids=range(len(COLORS)))
def test_colour(format_, data):
    np.testing.assert_array_equal(color_from_message(message(format_, data)), RGB)


def test_a_bayer_mosaic_is_still_one_after_compression():
    mosaic = np.tile(np.uint8([[200, 100], [100, 10]]), (3, 4))
    color = color_from_message(message("bayer_rggb8; png compressed ", picture_file(mosaic)))
    assert color[2, 3].tolist() == [200, 100, 10]


def test_a_compressed_mosaic_of_12_bits_is_as_at_full_range():
    mosaic = np.tile(np.uint16([[200, 100], [100, 10]]) << 4, (3, 4))
    for sent in (
        ("bayer_rggb16; png compressed ", picture_file(mosaic)),
        zstd_transport(mosaic, "bayer_rggb16"),
    ):
        assert color_from_message(message(*sent))[2, 3].tolist() == [200, 100, 10]
    clipped = picture_file(mosaic.clip(0, 255).astype(np.uint8), "jpg")
    with pytest.raises(InputError, match="as PNG"):
        color_from_message(message("bayer_rggb16; jpeg compressed ", clipped))


@pytest.mark.parametrize(("format_", "data"), DEPTHS, ids=range(len(DEPTHS)))
def test_millimetres(format_, data):
    np.testing.assert_array_equal(depth_from_message(message(format_, data)), DEPTH)


@pytest.mark.parametrize("codec", ["png", "rvl"])
def test_metres_come_back_within_their_quantisation(codec):
    metres = DEPTH.astype(np.float32) / 1000
    decoded = depth_from_message(message(*compressed_depth(metres, codec)))
    assert decoded.dtype == np.float32
    assert (abs(decoded - metres) <= 1.01 * metres**2 / 10100).all()


def test_rvl_as_its_specification_spells_it():
    # One zero; two values; +5, whose zigzag 10 is the nibbles a and 1; then -1.
    data = bytes(12) + struct.pack("<III", 3, 1, 0x12A11000)
    assert depth_from_message(message("16UC1; compressedDepth rvl", data)).tolist() == [[0, 5, 4]]


@given(arrays(np.uint16, st.tuples(st.integers(1, 9), st.integers(1, 9))))
def test_rvl_is_lossless(depth):
    np.testing.assert_array_equal(
        depth_from_message(message(*compressed_depth(depth, "rvl"))), depth
    )


def test_depth_sent_as_jpeg_is_refused():
    data = picture_file((DEPTH >> 8).astype(np.uint8), "jpg")
    with pytest.raises(InputError, match=r"JPEG.*compressedDepth"):
        depth_from_message(message("16UC1; jpeg compressed mono8", data))


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, on damaged TIFF tags.
@settings(max_examples=400)
@given(case=st.sampled_from(COLORS + DEPTHS), data=st.data())
def test_damage_gives_an_image_or_a_clear_error(case, data):
    damaged = bytearray(case[1])
    for _ in range(data.draw(st.integers(0, 3))):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    length = data.draw(st.just(len(damaged)) | st.integers(0, len(damaged)))
    decode, axes = (color_from_message, 3) if case in COLORS else (depth_from_message, 2)
    try:
        outcome = decode(message(case[0], bytes(damaged[:length]))).ndim
    except InputError as error:
        outcome = str(error)
    assert outcome == axes or outcome.endswith(".")


@pytest.mark.parametrize(
    "case",
    [
        ("png", picture_file(np.zeros((8193, 2000), np.uint16))),
        ("16UC1; compressedDepth rvl", bytes(12) + struct.pack("<III", 60000, 60000, 0)),
        ("zstd", struct.pack("<IIBII", 9000, 9000, 0, 18000, 0)),
        ("zstd", zstd_transport(DEPTH, "16UC1", lambda _: zstd.compress(bytes(10**8)))[1]),
    ],
    ids=range(4),
)
def test_a_huge_image_is_refused_before_it_is_allocated(case):
    tracemalloc.start()
    with pytest.raises(InputError, match=r"too large|mislabelled"):
        depth_from_message(message(*case))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_real_recordings_decode_to_their_raw_twins(sample_data):
    messages = {}
    for name in ("raw", "compressed", "compressedDepth"):
        with AnyReader([sample_data / "bags" / f"{name}.bag"]) as bag:
            messages |= {c.topic: bag.deserialize(data, c.msgtype) for c, _, data in bag.messages()}
    depth = "/spot/depth/frontleft/image"
    for ending in ("compressed", "compressedDepth"):
        np.testing.assert_array_equal(
            depth_from_message(messages[f"{depth}/{ending}"]), depth_from_message(messages[depth])
        )
    for color in ("/spot/camera/hand_color/image", "/spot/camera/hand_mono/image"):
        raw, jpeg = (color_from_message(messages[name]) for name in (color, f"{color}/compressed"))
        assert cv2.PSNR(raw, jpeg) >= max(30, cv2.PSNR(raw, jpeg[..., ::-1].copy()))
