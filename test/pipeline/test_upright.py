from dataclasses import replace

import numpy as np
import pytest

from rgbd_seg_ros import Pipeline
from rgbd_seg_ros.core.errors import FaultKind
from rgbd_seg_ros.evaluation.alterations import rolled
from rgbd_seg_ros.geometry.turning import turn_image
from rgbd_seg_ros.models.orientation import orientation_cues
from rgbd_seg_ros.outputs.upright import TURNS, Upright
from rgbd_seg_ros.pipeline.settings import InputSettings
from rgbd_seg_ros.replay.image_source import ImageSource
from rgbd_seg_ros.sim.room import mount_pose, render_room
from rgbd_seg_ros.training.orientation import train_orientation


@pytest.mark.parametrize("degrees", TURNS[1:])
@pytest.mark.parametrize("source", ["the setting", "TF", "the picture"])
def test_a_turned_camera_gets_an_upright_ones_labels_in_its_own_orientation(
    segmenter, room, degrees, source, caplog
):
    frame = replace(
        rolled(room, degrees), mount=mount_pose(roll=degrees) if source == "TF" else None
    )
    pipeline = Pipeline(segmenter, rotation=degrees if source == "the setting" else "auto")
    with caplog.at_level("INFO", "rgbd_seg_ros"):
        result = pipeline(frame)
    assert pipeline.status()["rotation"] == f"{degrees}, from {source}"
    assert (f"by {degrees} degrees" in caplog.text) == (source != "the setting")
    expected = Pipeline(segmenter)(replace(room, mount=mount_pose() if source == "TF" else None))
    assert (turn_image(result.labels, degrees) == expected.labels).mean() > 0.999
    np.testing.assert_array_equal(result.points["z"], frame.depth)


def test_tf_is_followed_as_an_arm_rolls_but_not_as_it_sways(room):
    upright = Upright("auto", predict=None)

    def turns(*poses):
        return [upright(replace(room, mount=mount_pose(1, *pose))) for pose in poses]

    assert turns((0, 0), (0, 50), (0, 40), (0, 60), (0, 40), (0, 50)) == [0, 0, 0, 90, 90, 90]
    assert turns((88, 0), (30, 185), (30, -80)) == [90, 180, 270]
    assert upright(room) == 270


def test_a_decision_holds_and_a_still_view_is_tried_once(segmenter, room):
    passes = []

    def predict(frame):
        passes.append(frame.size)
        return segmenter.probabilities(frame)

    upright, wall = Upright("auto", predict), room.color[40:100, 200:280].repeat(8, 0).repeat(8, 1)
    plain = replace(room, color=wall, depth=np.full(room.size, 2.0))
    assert [upright(plain) for _ in range(3)] == [0, 0, 0]
    assert (passes, upright.source) == ([room.size] * 4, "")
    views = [rolled(render_room(phase=phase), 180) for phase in (0, 0.2, 0.75)]
    assert [upright(view) for view in views][1:] == [180, 180]
    passes.clear()
    assert (upright(room), passes) == (180, [])


def test_a_doubt_is_a_fault_and_turns_nothing(room, monkeypatch):
    monkeypatch.setattr(
        "rgbd_seg_ros.outputs.upright.evidence_of", lambda *_: np.array([0, 4, 0, 0])
    )
    upright = Upright("auto", predict=None)
    assert upright(room) == 0
    assert "set rotation, perhaps to 90" in str(*upright.faults)


def test_the_orientation_network_learns_and_follows_a_turn(room):
    network = train_orientation([room], steps=30)
    logits = [network(orientation_cues(rolled(room, degrees))[None])[0] for degrees in TURNS]
    assert [int(each.argmax()) for each in logits] == [0, 1, 2, 3]


def test_a_mount_that_depth_contradicts_is_a_fault_and_the_floor_stays(segmenter, room):
    result = Pipeline(segmenter)(replace(room, mount=mount_pose(height=2.4)))
    assert [fault.kind for fault in result.faults] == [FaultKind.BAD_TF]
    assert (result.labels[room.labels == 2] == 2).mean() > 0.8


@pytest.mark.parametrize(
    ("folder", "scale", "step"),
    [("cameras/tabletop", 1000, 1), ("cameras/mixed", 1000, 1), ("videos/lounge", 1000, 40)],
)
def test_an_upright_camera_is_never_turned(segmenter, sample_data, folder, scale, step):
    source = ImageSource(sample_data / folder, InputSettings(depth_scale=scale))
    for stored in source.take(range(0, len(source), step)):
        assert Upright("auto", segmenter.probabilities)(stored.load()) == 0, stored.name
