from types import SimpleNamespace as Fields

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.camera.transforms import StaticTransforms, parse_pose, pose_from
from rgbd_seg_ros.core.errors import InputError

QUARTER_TURN = (0, 0, 0.5**0.5, 0.5**0.5)


def tree(*links):
    def link(parent, child, xyz, quaternion=(0, 0, 0, 1)):
        transform = Fields(
            translation=Fields(**dict(zip("xyz", xyz, strict=True))),
            rotation=Fields(**dict(zip("xyzw", quaternion, strict=True))),
        )
        return Fields(header=Fields(frame_id=parent), child_frame_id=child, transform=transform)

    transforms = StaticTransforms()
    transforms.add(Fields(transforms=[link(*each) for each in links]))
    return transforms


@given(st.tuples(*[st.floats(0.1, 1.8)] * 3))
def test_a_quaternion_is_the_rotation_that_opencv_gives(turn):
    angle = np.linalg.norm(turn)
    pose = pose_from([1, 2, 3, *np.sin(angle / 2) * np.array(turn) / angle, np.cos(angle / 2)])
    np.testing.assert_allclose(
        pose[:3], np.c_[cv2.Rodrigues(np.array(turn))[0], (1, 2, 3)], atol=1e-9
    )


def test_poses_chain_through_a_common_ancestor():
    transforms = tree(
        ("base", "/mount", (1, 0, 0), QUARTER_TURN),
        ("mount", "depth", (2, 0, 0)),
        ("/base", "colour", (0, 0, 5)),
    )
    np.testing.assert_allclose(transforms.between("depth", "colour") @ (1, 0, 0, 1), (1, 3, -5, 1))
    assert transforms.between("depth", "elsewhere") is None


def test_a_loop_or_a_broken_link_gives_no_pose():
    transforms = tree(
        ("a", "b", (1, 0, 0)), ("b", "a", (1, 0, 0)), ("a", "c", (0, 0, 0), (0, 0, 0, 0))
    )
    assert transforms.between("b", "c") is None


@pytest.mark.parametrize("text", ["0.025 0 0 0 0 0 1", " [2.5e-2, 0, 0,\t0, 0, 0, 1.0]\n"])
def test_a_typed_pose(text):
    assert parse_pose("pose", text)[0].tolist() == [1, 0, 0, 0.025]


@pytest.mark.parametrize(
    "text", ["0,025 0 0 0 0 0 1", "0 0 0 0 0 0", "0 0 0 0 0 0 0", "nan 0 0 0 0 0 1", "x"]
)
def test_a_wrong_pose_is_refused(text):
    with pytest.raises(InputError, match="seven numbers"):
        parse_pose("pose", text)
