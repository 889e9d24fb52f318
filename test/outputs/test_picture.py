import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES, NYUDV2_INTRINSICS
from rgbd_seg_ros.outputs.picture import picture, save_picture

ORANGE = (200, 100, 30)


def draw(ids=(1,), shape=(48, 64), depth=None, track=0):
    labels = np.resize(np.array(ids, np.uint8), shape)
    frame = Frame(np.full((*shape, 3), ORANGE, np.uint8), depth, NYUDV2_INTRINSICS)
    return picture(
        frame,
        Segmentation(labels, np.full_like(labels, 255), NYUDV2_CLASSES),
        np.full(shape, track, "u2"),
    )


def area(image, color):
    return cv2.countNonZero(cv2.inRange(image, color, color))


@pytest.mark.parametrize("ids", [(255,), (2, 6, 255), NYUDV2_CLASSES.ids])
@pytest.mark.parametrize("shape", [(48, 64), (64, 36)])
def test_the_legend_shows_exactly_the_classes_present(ids, shape):
    image = draw(ids, shape)
    assert {each.id for each in NYUDV2_CLASSES if area(image, each.color) > 500} == {*ids} - {255}


def test_an_object_is_outlined_in_its_classs_colour():
    plain, outlined = (draw([5], (480, 640), track=track) for track in (0, 300))
    assert area(outlined, NYUDV2_CLASSES.colors[4]) > area(plain, NYUDV2_CLASSES.colors[4]) + 2000


def test_a_speck_stays_out_of_the_legend():
    assert area(draw([2] + [1] * 2000), NYUDV2_CLASSES.entries[1].color) == 0


@given(st.integers(1, 900), st.integers(1, 900))
def test_any_frame_is_scaled_in_proportion(height, width):
    expected = height * width * (640 / max(height, width)) ** 2
    assert area(draw(shape=(height, width)), ORANGE) == pytest.approx(2 * expected, abs=640)


def test_depth_looks_alike_in_both_units_with_black_holes():
    millimetres = np.tile(np.array([0, 1000, 2000, 4000], np.uint16).repeat(16), (48, 1))
    image = draw(depth=millimetres)
    assert np.array_equal(image, draw(depth=np.where(millimetres, millimetres / 1000, np.nan)))
    assert area(image, (0, 0, 0)) == 160 * 480


@pytest.mark.parametrize(("value", "black"), [(0.0, 640 * 480), (2.0, 0)])
def test_uniform_depth(value, black):
    assert area(draw(depth=np.full((48, 64), value)), (0, 0, 0)) == black


def test_saving_keeps_colours_and_overwrites_only_when_asked(tmp_path):
    path, first, second = tmp_path / "new/picture.png", draw((1,)), draw((2,))
    save_picture(path, first)
    with pytest.raises(DataError, match="already exists"):
        save_picture(path, second)
    assert np.array_equal(cv2.imread(str(path))[..., ::-1], first)
    save_picture(path, second, overwrite=True)
    assert np.array_equal(cv2.imread(str(path))[..., ::-1], second)


@pytest.mark.parametrize("name", ["picture", "picture.txt", "png", ".png"])
def test_an_unknown_format_is_explained(tmp_path, name):
    with pytest.raises(DataError, match=r"\.png"):
        save_picture(tmp_path / name, draw())
