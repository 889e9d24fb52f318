from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from measure_objects import recording
from rooms import IDS, Room, person
from tiny import CLASSES

from rgbd_seg_ros import Intrinsics, Pipeline, Segmentation, Segmenter
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.poses import pose_from
from rgbd_seg_ros.geometry.turning import turn_frame, turn_image
from rgbd_seg_ros.outputs.objects import Tracker, tracker
from rgbd_seg_ros.outputs.segments import find_segments
from rgbd_seg_ros.sim import furniture
from rgbd_seg_ros.sim.boxes import Material, around, box, placed
from rgbd_seg_ros.sim.camera import look_at

AHEAD = look_at((0, -2.5, 1.3), (0, 0, 0.7))
TENTH = 100_000_000


def view(pieces, pose=AHEAD):
    return Room(pieces).view(pose, scale=0.5)


def chairs():
    """Three in a row, with 7 cm between them."""
    return [placed(furniture.chair(), x, 0.5) for x in (-0.51, 0, 0.51)]


def cabinet():
    return placed(furniture.cabinet(), -2.4, 0.6, heading=60)


@cache
def room():
    return Room([*chairs(), cabinet()])


@cache
def pan():
    """Poses and views, from the chairs to the cabinet and the wall past it, and back."""
    poses = [
        look_at(position := (0.05 * n, -2, 1.3), np.add(position, (-np.sin(a), np.cos(a), -0.3)))
        for n, a in enumerate(np.radians(range(0, 110, 6)))
    ]
    steps = [(pose, *room().view(pose, scale=0.5)[:2]) for pose in poses]
    return [*steps, *steps[::-1]]


def follow(steps, told=lambda n, pose: pose):
    follower = Tracker()
    trackings = [
        follower(replace(frame, stamp=(n + 1) * TENTH), labels, told(n, pose))
        for n, (pose, frame, labels) in enumerate(steps)
    ]
    return follower, trackings


def ids(tracking):
    """From left to right."""
    return [each.id for each in sorted(tracking.objects, key=lambda each: each.pose[0, 3])]


def assert_known_once(follower, world=None):
    known, world = follower.known(), np.eye(4) if world is None else world
    assert len(known) == len(room().things)
    for index in room().things:
        centre = world[:3] @ (*room().centre(index), 1)
        nearest = min(known, key=lambda each: np.linalg.norm(each.pose[:3, 3] - centre))
        assert nearest.kind.name == room().names[index]
        assert nearest.pose[:3, 3] == pytest.approx(centre, abs=0.12)
        assert nearest.pose[:3, 2] == pytest.approx(world[:3, 2], abs=0.03)


def count(name, frame, labels):
    return sum(each.kind.name == name for each in find_segments(frame, labels))


def test_each_chair_in_a_row_has_its_own_pixels():
    frame, labels, truth = room().view(AHEAD)
    instances = Tracker()(frame, labels, None).instances
    assert (instances.dtype, count("chair", frame, labels)) == (np.uint16, 3)
    for index in room().things[:3]:
        own = instances == np.bincount(instances[truth == index]).argmax()
        assert (own & (truth == index)).sum() > 0.8 * (own | (truth == index)).sum()


def test_two_people_whose_arms_touch_are_two():
    assert count("person", *view([person(-0.26, 0.5), person(0.26, 0.5, height=1.6)])[:2]) == 2


def test_a_sofa_behind_a_person_is_one():
    assert count("sofa", *view([placed(furniture.sofa(), 0, 2), person(0, 0)])[:2]) == 1


def test_small_things_are_apart_though_their_label_covers_the_table_between_them():
    cups = [
        [box("otherprop", Material((200, 0, 0)), around(x, 0.08), around(-0.4, 0.08), (0.75, 0.87))]
        for x in (-0.14, 0, 0.14)
    ]
    pose = look_at((0, -1.3, 1.3), (0, -0.4, 0.75))
    frame, labels, _ = view([list(furniture.table(1.4, 0.9, 0.75)), *cups], pose)
    rows, columns = np.nonzero(labels.labels == IDS["otherprop"])
    labels.labels[rows.min() : rows.max() + 2, columns.min() : columns.max()] = IDS["otherprop"]
    assert count("otherprop", frame, labels) == 3


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_box_is_upright_turned_to_fit_and_free_of_spill(degrees):
    crate = [box("box", Material((90, 60, 30)), around(0, 0.9), around(0, 0.5), (0, 0.6))]
    frame, labels, _ = view([placed(crate, 0, 0, heading=30)])
    own = labels.labels == IDS["box"]
    for axis in (0, 1):
        labels.labels[np.roll(own, 5, axis) | np.roll(own, -5, axis)] = IDS["box"]
    turned = [turn_image(image, degrees) for image in (labels.labels, labels.confidence)]
    frame = turn_frame(replace(frame, pose=AHEAD), degrees)
    labels = Segmentation(*turned, labels.classes)
    (found,) = Tracker()(replace(frame, pose=None), labels, None, -degrees % 360).objects
    pose = frame.pose @ found.pose
    assert found.size == pytest.approx((0.9, 0.5, 0.6), abs=0.1)
    assert pose[:3, 3] == pytest.approx((0, 0, 0.3), abs=0.05)
    assert (pose[2, 2], abs(pose[1, 0])) == pytest.approx((1, 0.5), abs=0.06)


@pytest.mark.parametrize("world", [np.eye(4), pose_from((3, 1, 2, 0.5, -0.5, 0.5, 0.5))])
def test_ids_hold_as_objects_leave_the_view_and_return(world):
    follower, trackings = follow(pan(), lambda _, pose: world @ pose)
    assert ids(trackings[0]) == ids(trackings[-1])
    assert not ids(trackings[len(trackings) // 2])
    assert_known_once(follower, world)


@pytest.mark.parametrize("posed", [range(0), range(3, 99), [*range(3), *range(8, 99)]])
def test_ids_hold_while_poses_are_missing(posed):
    steps = pan()[:10] + pan()[-10:]
    follower, trackings = follow(steps, lambda n, pose: pose if n in posed else None)
    assert ids(trackings[0]) == ids(trackings[-1])
    if posed:
        assert_known_once(follower)


@pytest.mark.parametrize("when", [2, 12])
@pytest.mark.parametrize("jump", [(0.51, 0, 0, 0, 0, 0, 1), (2, -1, 0, 0, 0, 0.6, 0.8)])
def test_a_pose_that_jumps_leaves_nothing_doubled_or_misplaced(when, jump):
    def told(n, pose):
        return pose_from(jump) @ pose if n >= when else pose

    follower, trackings = follow(pan(), told)
    assert ids(trackings[0]) == ids(trackings[-1])
    assert_known_once(follow(pan()[: when + 2], told)[0] if when > 9 else follower, pose_from(jump))


def test_a_closed_loop_moves_only_what_was_seen_after_the_drift():
    drift, (pose, frame, labels), follower = pose_from((0, 0.4, 0, 0, 0, 0, 1)), pan()[0], Tracker()
    walk = [look_at((x, -1, 1.3), (x, -3, 0.7)) for x in (-1, 1)]
    walk = [(*room().view(each, scale=0.5)[:2], each) for each in walk]
    for step in [(frame, labels, pose)] * 3 + walk * 8:
        follower(*step)
    pose, frame, labels = pan()[11]
    for told in (drift @ pose, drift @ pose, drift @ pose, pose):
        follower(frame, labels, told)
    places = {each.kind.name: each.pose[1, 3] for each in follower.known()}
    assert places == pytest.approx(
        {"chair": 0.28, "cabinet": room().centre(room().things[-1])[1]}, abs=0.1
    )


def test_a_class_holds_against_a_few_frames_of_another():
    pose, frame, labels = pan()[8]
    wrong = np.where(labels.labels == IDS["cabinet"], np.uint8(IDS["dresser"]), labels.labels)
    steps = [(pose, frame, labels)] * 4 + [(pose, frame, replace(labels, labels=wrong))] * 8
    trackings = follow(steps)[1]
    named = [{each.kind.name: each.id for each in trackings[n].objects} for n in (0, 6, -1)]
    assert named[0]["cabinet"] == named[1]["cabinet"] == named[2]["dresser"]


def test_what_is_seen_to_be_gone_is_dropped_and_what_is_hidden_is_kept():
    screen = [box("wall", Material((200, 200, 200)), (-2, 2), (-1, -0.9), (0, 2))]
    full, hidden, less = ((AHEAD, *view(each)[:2]) for each in (chairs(), [screen], chairs()[:2]))
    assert len(follow([full] * 10 + [hidden] * 10)[0].known()) == 3
    follower, trackings = follow([full] * 10 + [less] * 8)
    assert {each.id for each in follower.known()} == set(ids(trackings[0])[:2])


def test_a_box_that_is_carried_keeps_its_id_and_leaves_no_trail():
    def crate(x):
        return [box("box", Material((90, 60, 30)), around(x, 0.4), around(0, 0.4), (0.5, 0.9))]

    places = [-0.5] * 8 + list(np.linspace(-0.5, 0.5, 11))
    views = {x: view([crate(x)])[:2] for x in set(places)}
    (found,) = follow([(AHEAD, *views[x]) for x in places])[0].known()
    assert (found.id, found.pose[0, 3]) == (1, pytest.approx(0.5, abs=0.12))


@pytest.mark.parametrize("posed", [True, False])
def test_people_who_look_alike_keep_their_ids_as_they_cross(posed):
    steps = [
        (AHEAD, *view([person(x, 0.3, 90), person(-x, 0.8, 90)])[:2])
        for x in np.linspace(-0.9, 0.9, 15)
    ]
    follower, trackings = follow(steps, lambda _, pose: pose if posed else None)
    assert ids(trackings[0]) == ids(trackings[-1])[::-1]
    assert len(follower.known()) == 2


def test_a_frame_without_depth_changes_nothing_and_a_looped_bag_starts_afresh():
    pose, frame, labels = pan()[0]
    follower, trackings = follow(pan()[:4])
    blind = follower(replace(frame, depth=None, stamp=9 * TENTH), labels, pose)
    assert (blind.objects, blind.instances.shape, blind.instances.any()) == ([], frame.size, False)
    large, large_labels, _ = room().view(pose, stamp=9999 * TENTH)
    assert ids(follower(large, large_labels, pose)) == ids(trackings[0])
    again = follower(replace(frame, stamp=TENTH), labels, pose).objects
    assert [(each.id, each.sightings) for each in again] == [
        (n, 1) for n in sorted(ids(trackings[0]))
    ]


def test_tracks_are_limited_and_ids_wrap_around_those_in_use(monkeypatch):
    monkeypatch.setattr(tracker, "MOST_TRACKS", 7)
    monkeypatch.setattr(tracker, "_LAST_ID", 12)
    pose, (frame, labels, _) = AHEAD, view(chairs())
    follower, blank = Tracker(), replace(labels, labels=np.zeros_like(labels.labels))
    for n in range(8):
        there = pose_from((20 * n, 0, 0, 0, 0, 0, 1)) @ pose
        follower(replace(frame, depth=frame.depth + 5), blank, there)
        for _ in range(4):
            follower(frame, labels, there)
        known = [each.id for each in follower.known()]
        assert len(set(known) & set(range(1, 13))) == len(known) == min(3 * n + 3, 7)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 70))
def test_any_frames_give_sound_objects(seed, height, width):
    random, follower = np.random.default_rng(seed), Tracker()

    def patches(values):
        return np.kron(random.choice(values, (7, 7)), np.ones((10, 10)))[:height, :width]

    for _ in range(4):
        labels = np.uint8(patches([*CLASSES.ids, 255]))
        depth = patches([0, np.nan, 0.01, 1, 1.02, 3, 70]).clip(max=random.choice([3, 70]))
        frame = Frame(np.dstack([labels] * 3), depth, Intrinsics(60, 60, width / 2, height / 2))
        segmentation = Segmentation(labels, labels, CLASSES)
        pose = pose_from(random.normal(size=7)) if random.integers(2) else None
        tracking = follower(frame, segmentation, pose)
        assert set(np.unique(tracking.instances)) <= {0, *ids(tracking)}
        assert sum(each.area for each in find_segments(frame, segmentation)) <= labels.size
        for each in (*tracking.objects, *follower.known()):
            assert np.linalg.det(each.pose) == pytest.approx(1)
            assert min(each.size) > 0


def test_the_seven_real_chairs_are_counted_and_the_armchair_stays_put(sample_data):
    pipeline, follower, armchair = Pipeline(Segmenter(), rotation=0), Tracker(), []
    for frame, pose in recording(sample_data / "cameras/dining"):
        labels = pipeline(frame).segmentation
        tracking = follower(frame, labels, pose)
        if not armchair:
            found = [each for each in find_segments(frame, labels) if each.kind.name == "chair"]
            assert 6 <= len(found) <= 8
            assert max(max(each.extent) for each in found) < 1.2
            id_ = tracking.instances[190, 150]
        armchair += [(pose @ each.pose)[:3, 3] for each in tracking.objects if each.id == id_]
    assert len(armchair) == 5
    assert np.linalg.norm(armchair - armchair[0], axis=1).max() < 0.2
