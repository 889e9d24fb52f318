from dataclasses import replace

import numpy as np
import pytest

from rgbd_seg_ros import UNLABELLED, Frame, Pipeline
from rgbd_seg_ros.core.errors import FaultKind, InputError
from rgbd_seg_ros.geometry.poses import BODY_FROM_OPTICAL
from rgbd_seg_ros.pipeline.settings import NodeSettings

TICK = 33_000_000


def test_a_first_frame_gets_the_segmenters_labels(segmenter, room):
    result, alone = Pipeline(segmenter)(room), segmenter(room.color, room.depth, room.intrinsics)
    np.testing.assert_array_equal(result.labels, alone.labels)
    np.testing.assert_array_equal(result.points["z"], room.depth)
    assert (result.overlay.shape, result.mask.max(), result.faults) == (room.color.shape, 0, ())


def test_new_groups_hold_from_the_next_frame(segmenter, room):
    pipeline = Pipeline(segmenter, class_groups="a = floor, wall; b = *")
    for n in range(1, 5):
        pipeline(replace(room, stamp=n * TICK))
    pipeline.update(class_groups="a = floor; b = wall; c = *")
    labels = pipeline(replace(room, stamp=5 * TICK)).labels
    assert (labels[room.labels == 2] == 1).mean() > 0.8
    assert (labels[room.labels == 1] == 2).mean() > 0.8


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"steady": False}, "cannot change"),
        ({"treshold": 1}, "no setting"),
        ({"mask_classes": "x"}, "no class"),
    ],
)
def test_a_wrong_change_changes_nothing(segmenter, change, cause):
    pipeline = Pipeline(segmenter)
    with pytest.raises(InputError, match=cause):
        pipeline.update(confidence_threshold=0.5, **change)
    assert pipeline.label_filter.threshold == 0


def test_3d_outputs_follow_a_body_frames_axes(segmenter, room):
    optical, body = (Pipeline(segmenter)(replace(room, body_axes=b)) for b in (False, True))
    turn = BODY_FROM_OPTICAL[:3, :3]
    before, after = (
        np.dstack([result.points[axis] for axis in "xyz"]) for result in (optical, body)
    )
    np.testing.assert_array_equal(after, before @ turn.T)
    assert after[room.labels == 2][:, 2].max() < -0.3  # The floor is below, and not ahead.
    for seen, turned in zip(optical.segments, body.segments, strict=True):
        assert turned.center == pytest.approx(turn @ seen.center)
        assert turned.extent == pytest.approx(abs(turn @ seen.extent))


NOISE = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
BLANKS = {"black": NOISE * 0, "white": NOISE * 0 + 255, "noise": NOISE, "dark": NOISE // 32}


@pytest.mark.parametrize("name", BLANKS)
@pytest.mark.parametrize("depth", [None, np.zeros((480, 640), np.uint16)])
def test_a_blank_picture_without_depth_is_unlabelled(segmenter, room, name, depth):
    result = Pipeline(segmenter)(Frame(BLANKS[name], depth, room.intrinsics))
    assert (result.labels == UNLABELLED).all()
    assert (result.confidence.max(), result.segments) == (0, [])
    assert [fault.kind for fault in result.faults] == [FaultKind.BLANK_PICTURE]


def test_depth_tells_a_plain_wall_from_a_dark_room(segmenter, room):
    wall = Frame(NOISE // 64 + 200, np.full((480, 640), 1.5), room.intrinsics)
    assert (Pipeline(segmenter)(wall).labels == 1).mean() > 0.9
    assert (Pipeline(segmenter)(replace(room, color=BLANKS["dark"])).labels == UNLABELLED).all()
    dim = Frame(room.color // 8, None, room.intrinsics)
    assert (Pipeline(segmenter)(dim).labels != UNLABELLED).all()


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [("max_rate", 5, 5.0), ("max_time_offset", " Auto", "auto"), ("depth_scale", "5000", 5000.0)],
)
def test_settings_are_read_as_they_were_meant(name, given, value):
    assert getattr(NodeSettings.parse({name: given}), name) == value
