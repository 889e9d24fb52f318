import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tiny import CLASSES

from rgbd_seg_ros import Intrinsics, Segmentation
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.outputs.segments import find_segments


def segments_of(labels, depth=None):
    frame = Frame(np.zeros((*labels.shape, 3), np.uint8), depth, Intrinsics(100, 100, 49.5, 49.5))
    return find_segments(frame, Segmentation(labels, np.full_like(labels, 51), CLASSES))


@given(
    arrays(
        np.uint8,
        st.tuples(st.integers(1, 12), st.integers(1, 12)),
        elements=st.sampled_from([0, 7, 255]),
        fill=st.nothing(),
    )
)
def test_regions_are_opencvs_connected_components(labels):
    expected = [
        (id_, *stats)
        for id_ in (0, 7)
        for stats in cv2.connectedComponentsWithStats(np.uint8(labels == id_), connectivity=4)[2][
            1:
        ].tolist()
    ]
    segments = segments_of(labels)
    assert sorted((s.kind.id, *s.box, s.area) for s in segments) == sorted(expected)
    assert [s.area for s in segments] == sorted((s.area for s in segments), reverse=True)
    assert all(np.isnan(s.center).all() and s.confidence == pytest.approx(0.2) for s in segments)


def test_a_box_in_space_ignores_specks_holes_and_the_wall_behind_its_edge():
    labels, depth = np.full((100, 100), 255, np.uint8), np.full((100, 100), 6.0)
    labels[10:50, 50:91], depth[10:50, 50:90] = 7, 2.0
    labels[80:82, 5:7], depth[20:40, 60:80] = 0, np.nan
    (segment,) = segments_of(labels, depth)
    assert segment.center == pytest.approx((0.4, -0.4, 2.0), abs=0.03)
    assert segment.extent == pytest.approx((0.8, 0.8, 0), abs=0.08)


@pytest.mark.parametrize("spilled", [3, 8, 14])
def test_a_persons_centre_is_on_the_person_however_far_the_label_spills(spilled):
    labels, depth = np.full((100, 100), 255, np.uint8), np.full((100, 100), 4.0)
    labels[10:90, 30 : 50 + spilled] = 7
    depth[10:90, 30:50] = 2 + np.linspace(-0.3, 0.3, 20) ** 2
    assert segments_of(labels, depth)[0].center[2] == pytest.approx(2.03, abs=0.05)
