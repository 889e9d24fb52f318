from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from tiny import CLASSES, distinct_frames

from rgbd_seg_ros import UNLABELLED, ClassTable
from rgbd_seg_ros.bags.labelled import LabelledBag, write_labelled_bag
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.sim.room import render_room
from rgbd_seg_ros.system.progress import untracked
from rgbd_seg_ros.training.dataset import frame_statistics, read_splits
from rgbd_seg_ros.training.recipe import load_recipe

FRAMES = distinct_frames(10)
RED, GREEN, BLUE = CLASSES.ids


@pytest.fixture
def counts(tmp_path):
    def bag(name, frames, classes=CLASSES):
        write_labelled_bag(tmp_path / name, frames, classes)
        return LabelledBag(tmp_path / name)

    def read(frames, *validation):
        other = bag("validation", *validation) if validation else None
        recipe, device = load_recipe("own-classes"), torch.device("cpu")
        return tuple(map(len, read_splits(bag("train", frames), other, recipe, device, untracked)))

    return read


def relabelled(frames, old_ids, new_id):
    return [
        replace(frame, labels=np.where(np.isin(frame.labels, old_ids), new_id, frame.labels))
        for frame in frames
    ]


def test_a_fifth_is_held_out(counts, caplog):
    assert counts(FRAMES) == (8, 2)
    assert not caplog.messages


def test_a_validation_bag_takes_its_place(counts):
    assert counts(FRAMES[:7], FRAMES[7:]) == (7, 3)


def test_frames_in_both_bags_are_refused(counts):
    with pytest.raises(DataError, match=r"2 frames are in both.*first frame 2 "):
        counts(FRAMES[:7], [FRAMES[9], FRAMES[0], FRAMES[6]])


def test_a_validation_bag_with_other_classes_is_refused(counts):
    with pytest.raises(DataError, match="same class list"):
        counts(FRAMES[:7], FRAMES[7:], ClassTable(CLASSES.entries[::-1]))


def test_a_held_out_repeat_is_not_scored(counts, caplog):
    assert counts([*FRAMES[:9], FRAMES[0]]) == (8, 1)
    assert "1 held-out frames repeat" in caplog.text


def test_a_class_with_no_pixels_is_named(counts, caplog):
    counts(relabelled(FRAMES, BLUE, RED))
    assert "cannot be learned: blue." in caplog.text


def test_the_only_example_of_a_class_is_trained_on(counts, caplog):
    assert counts([*relabelled(FRAMES[:9], BLUE, RED), FRAMES[9]]) == (9, 1)
    assert not caplog.messages


def test_one_class_alone_is_refused(counts):
    with pytest.raises(DataError, match=r"hold 1 of the classes.*background"):
        counts(relabelled(FRAMES, [GREEN, BLUE], UNLABELLED))


def test_a_picture_is_the_same_after_jpeg_but_not_with_a_new_thing_in_it():
    room = render_room()
    compressed = cv2.imdecode(cv2.imencode(".jpg", room.color)[1], cv2.IMREAD_COLOR)
    with_cup = cv2.circle(room.color.copy(), (300, 300), 12, (255, 0, 0), cv2.FILLED)
    others = frame_statistics(
        [replace(room, color=color) for color in (compressed, with_cup)], CLASSES
    )
    assert others.repeats(frame_statistics([room], CLASSES)).tolist() == [True, False]
