"""Made-up scenes, under a network that takes everything but the walls for floor."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import torch
from devices import needs_cuda
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros import ClassTable, Intrinsics, SemanticClass
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.floor_tracker import FloorSource, FloorStatus, FloorTracker
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.inference.decoding import plain_decoding, plan_merging, tuned_decoding
from rgbd_seg_ros.inference.floor import find_ground, floor_channels
from rgbd_seg_ros.sim.camera import look_at

WALL, FLOOR, THING, MAT = 3, 0, 254, 9
NAMES = {WALL: "wall", FLOOR: "Floor", THING: "thing", MAT: "floor_mat"}
CLASSES = ClassTable(tuple(SemanticClass(id_, name, (0, 0, 0)) for id_, name in NAMES.items()))
CAMERA = Intrinsics(525, 525, 319.5, 239.5)
SECOND = 10**9
on_cpu = tuned_decoding(torch.device("cpu"))


def block(x, y, top, slope=(0, 0)):
    """Its top is at `top` in its first corner, and rises by `slope` along x and y."""
    sides = (-1, 0, 0, -x[0]), (1, 0, 0, x[1]), (0, -1, 0, -y[0]), (0, 1, 0, y[1])
    return (*sides, (-slope[0], -slope[1], 1, top - slope[0] * x[0] - slope[1] * y[0]))


WIDE = -9, 9
GROUND, FAR_WALL = block((-9, 9), WIDE, 0), block((8, 9), WIDE, 9)
TABLE = block((0.2, 1.3), (-0.9, 0.9), 0.75)


def camera_at(height, down=10, x=0.0):
    """It looks along x."""
    return look_at((x, 0, height), (x + 1, 0, height - np.tan(np.radians(down))))


def shifted(pose, up=0.0, turn=(0, 0, 0)):
    moved = pose.copy()
    moved[:3, :3] = cv2.Rodrigues(np.radians(turn))[0] @ pose[:3, :3]
    moved[2, 3] += up
    return moved


@cache
def noise_pattern():
    """Of unit size: half from pixel to pixel, and half in patches, as stereo cameras have it."""
    random = np.random.default_rng(0)
    patches = cv2.resize(random.normal(size=(40, 53)), (640, 480), interpolation=cv2.INTER_CUBIC)
    return (patches / patches.std() + random.normal(size=(480, 640))) / 2**0.5


class View:
    """`noise` is depth's error at 1 m, and grows with the square. It comes with holes."""

    def __init__(self, blocks, pose, noise=0.0, sure=0.98, camera=CAMERA):
        rays = pixel_rays(camera, 480, 640) @ pose[:3, :2].T.astype("f4") + pose[:3, 2].astype("f4")
        depths = []
        for sides in np.array([*blocks, FAR_WALL], "f4"):
            pace = np.tensordot(sides[:, :3], rays, (1, 2))
            with np.errstate(all="ignore"):
                meets = (sides[:, 3] - sides[:, :3] @ pose[:3, 3].astype("f4"))[
                    :, None, None
                ] / pace
            enters = np.where(pace < 0, meets, 0).max(0)
            depths.append(np.where(enters < np.where(pace >= 0, meets, 99).min(0), enters, np.inf))
        depth, self.shows = np.min(depths, 0), np.argmin(depths, 0)
        floor = cv2.resize(
            np.float32(self.shows < len(blocks)), (128, 96), None, 0, 0, cv2.INTER_AREA
        )
        rest = (1 - sure) * floor
        shares = np.dstack([1 - floor + rest / 4, sure * floor, rest * 3 / 4, 0 * floor])
        self.probabilities = torch.from_numpy(shares)
        if noise:
            depth = 1 / (1 / depth + noise * noise_pattern())
            depth[np.random.default_rng(1).random(depth.shape) < 0.05] = 0
            depth[:, :24] = 0
        self.frame = Frame(np.zeros((480, 640, 3), np.uint8), depth.astype("f4"), camera)

    def decode(self, tracker=None, groups=(), decoding=on_cpu, **fields):
        frame, tracker = replace(self.frame, **fields), tracker or FloorTracker()
        ground = find_ground(frame, self.probabilities, floor_channels(CLASSES), tracker)
        self.status = tracker.status
        return decoding(self.probabilities, plan_merging(CLASSES, groups), frame.size, ground)

    def floor_shares(self, tracker=None, **fields):
        """The percentage of each block in view that is labelled floor."""
        floor = self.decode(tracker, **fields)[0] == FLOOR
        return [100 * floor[self.shows == n].mean() for n in np.unique(self.shows)]


def mounts(pose):
    """None; the base on the floor, with TF off both ways; at the axle; and at the hip."""
    errors = (0.04, (2, 4, 0)), (-0.04, (-2, -4, 0)), (-0.15, (0, 2, 0)), (-0.45, (0, 0, 0))
    return [None, *(shifted(pose, *error) for error in errors)]


noises = pytest.mark.parametrize("noise", [0, 0.004])


@noises
@pytest.mark.parametrize("distance", [0.6, 1.2, 1.8])
def test_a_low_box_and_thin_legs_are_not_floor_but_a_rug_is(noise, distance):
    box = block((distance, distance + 0.2), (-0.1, 0.1), 0.03)
    legs = [block((distance + 0.15, distance + 0.17), (y, y + 0.02), 0.4) for y in (-0.3, 0.25)]
    rug, pose = block((2.2, 3.5), (-1.5, 0.2), 0.012), camera_at(0.3)
    view = View([GROUND, rug, box, *legs], pose, noise)
    for mount in mounts(pose):
        floor, rug, *things, _ = view.floor_shares(mount=mount)
        assert min(floor, rug) > 97
        assert max(things) < (15 if noise else 10)  # Holes, and the lowest few millimetres.
        assert view.status == (FloorSource.DEPTH, pytest.approx(0.3, abs=0.01), False)


def test_a_noisy_camera_sees_few_specks_on_a_rug():
    view = View([GROUND, block((1.2, 2.2), (-1, 0.2), 0.012)], camera_at(0.3), 0.01)
    assert min(view.floor_shares()[:2]) > 99.5


@noises
@pytest.mark.parametrize(
    ("height", "start", "slope", "rise"),
    [
        (0.3, 1.0, 1 / 12, 0.15),
        (0.3, 0.4, 0.2, 0.2),
        (0.3, 4.0, 0.15, 0.2),
        (0.6, 2.0, 0.05, 0.1),
        (1.2, 1.2, 0.14, 0.3),
        (1.2, 2.5, 0.25, 0.5),
        (1.2, 4.5, 1 / 12, 0.2),
        (0.6, 1.5, -0.12, -0.4),
    ],
)
def test_a_ramp_and_the_floor_at_its_end_stay_floor(noise, height, start, slope, rise):
    end, sides, pose = start + rise / slope, (-0.7, 0.7), camera_at(height, 15)
    ground = GROUND if rise > 0 else block((-9, start), WIDE, 0)
    view = View(
        [ground, block((start, end), sides, 0, (slope, 0)), block((end, 9), sides, rise)],
        pose,
        noise,
    )
    untouched = view.floor_shares(depth=None)
    for mount in mounts(pose):
        assert view.floor_shares(mount=mount)[:3] == pytest.approx(untouched[:3], abs=4)


@noises
def test_a_ramp_to_the_side_stays_floor_and_a_box_on_it_does_not(noise):
    ramp, box = block((1, 4), (0.2, 3), 0, (0, 0.15)), block((1.7, 1.9), (0.6, 0.8), 0.45)
    floor, ramp, box, _ = View([GROUND, ramp, box], camera_at(0.8, 20), noise).floor_shares()
    assert floor > 97
    assert ramp > 85  # Its near side is a small wall.
    assert box < 35  # Its lowest part is within the margin, which a slope widens.


@noises
@pytest.mark.parametrize("fall", [0.05, 0.17, 0.75, 2.0])
@pytest.mark.parametrize("own", [((-9, 0.75), WIDE), ((-9, 9), (-0.2, 9))], ids=["ahead", "beside"])
def test_the_floor_below_a_drop_leaves_the_robots_own_floor(noise, fall, own):
    pose = camera_at(0.5, 20)
    view = View([block(*own, 0), block(WIDE, WIDE, -fall)], pose, noise)
    for mount in mounts(pose):
        assert min(view.floor_shares(mount=mount)[:2]) > 96
        assert view.status.camera_height == pytest.approx(0.5, abs=0.02)


@noises
@pytest.mark.parametrize("distance", [1.0, 2.0])
def test_a_step_up_is_not_floor(noise, distance):
    pose = camera_at(0.5, 15)
    view = View([GROUND, block((distance, 9), WIDE, 0.15)], pose, noise)
    for mount in mounts(pose):
        floor, step, _ = view.floor_shares(mount=mount)
        assert floor > 97
        assert step < 5


@noises
def test_a_table_and_its_holes_are_not_floor_where_the_floor_is_in_view(noise):
    pose = camera_at(1.35, 40)
    view = View([GROUND, TABLE], pose, noise, sure=0.85)
    view.frame.depth[300:340, 200:260] = np.nan
    for mount in [*mounts(pose), shifted(pose, -0.95)]:
        floor, table = view.floor_shares(mount=mount)[:2]
        assert floor > 97
        assert table < 1


def only_table(**options):
    return View([TABLE], camera_at(1.35, 62, 0.4), 0.002, **options)


def test_only_the_mount_tells_a_table_that_fills_the_view():
    view = only_table()
    assert view.floor_shares()[0] > 99
    for mount in mounts(camera_at(1.35, 62))[1:]:
        assert view.floor_shares(mount=mount)[0] < 1
        assert view.status == (FloorSource.TF, pytest.approx(mount[2, 3]), True)


@pytest.mark.parametrize(
    "error", [(0.8, (0, 0, 0)), (0, (0, -50, 0)), (0, (90, 0, 0)), (0, (180, 0, 0))]
)
def test_a_mount_that_depth_contradicts_is_ignored_and_reported(error):
    pose = camera_at(0.5)
    view = View([GROUND, block((1.5, 1.7), (0, 0.2), 0.1)], pose, 0.002)
    floor, box, _ = view.floor_shares(mount=shifted(pose, *error))
    assert floor > 98
    assert box < 10
    assert view.status == (FloorSource.DEPTH, pytest.approx(0.5, abs=0.01), True)


@pytest.mark.parametrize("known", ["nothing", "pose", "mount"])
@pytest.mark.parametrize(("stamp", "kept"), [(109, True), (111, False), (99, False)])
def test_the_floor_is_remembered_until_it_is_stale_or_time_jumps_back(known, stamp, kept):
    def place(pose):  # The base frame is at the hip, above the table.
        return {} if known == "nothing" else {known: shifted(pose, -1.1)}

    tracker, first, table = FloorTracker(), camera_at(1.35, 30), only_table()
    View([GROUND], first).decode(tracker, stamp=100 * SECOND, **place(first))
    (share,) = table.floor_shares(tracker, stamp=stamp * SECOND, **place(camera_at(1.35, 62)))
    assert share == pytest.approx(0 if kept else 100, abs=1)
    source, height = (FloorSource.REMEMBERED, 1.35) if kept else (FloorSource.DEPTH, 0.6)
    assert tracker.status[:2] == (source, pytest.approx(height, abs=0.01))


def test_a_look_over_an_edge_does_not_make_a_table_of_the_robots_floor():
    blocks, tracker = [block((-9, 3), WIDE, 0), block(WIDE, WIDE, -0.8)], FloorTracker()
    for x in (0, 2.2, 2.9, 2.2):
        view = View(blocks, camera_at(0.5, 20, x), sure=0.8)
        assert view.floor_shares(tracker)[0] > 97


def test_a_raised_pixel_takes_the_next_class_with_its_share_of_what_is_left():
    view, mount = only_table(sure=0.8), camera_at(1.35, 62)
    for groups, expected in [
        ((), (THING, 191)),
        ([[MAT, FLOOR]], (THING, 191)),
        ([[WALL, THING]], (WALL, 255)),
        ([[FLOOR, THING]], (FLOOR, 191)),
        ([[FLOOR, WALL]], (THING, 191)),
    ]:
        assert tuple(view.decode(groups=groups, mount=mount)[:, 240, 320]) == expected
    assert only_table(sure=1.0).decode(mount=mount)[0, 240, 320] in (WALL, THING)


@pytest.mark.parametrize("size", [(160, 120), (424, 318), (1280, 960)])
def test_depth_may_have_another_size_and_the_lens_distortion(size):
    camera = replace(CAMERA, distortion=(-0.25, 0.08, 0.002, 0.001))
    view = View([GROUND, block((1, 1.3), (0.2, 0.5), 0.05)], camera_at(0.4, 20), camera=camera)
    depth = cv2.resize(1 / view.frame.depth, size) ** -1 * 1000
    floor, box, _ = view.floor_shares(depth=depth.astype(np.uint16))
    assert floor > 98
    assert box < 15


@pytest.mark.parametrize("depth", [None, np.zeros((48, 64), "u2"), np.full((3, 4), np.nan)])
def test_without_depth_the_labels_are_the_networks(depth):
    view = only_table()
    assert view.floor_shares(depth=depth, mount=camera_at(1.35, 62)) == [100]
    assert view.status == FloorStatus(FloorSource.UNKNOWN, None, False)


@pytest.mark.parametrize("mount", [np.zeros((4, 4)), np.full((4, 4), np.nan), np.eye(3)])
def test_a_mount_that_is_no_pose_counts_as_none(mount):
    view, tracker = only_table(), FloorTracker()
    for _ in range(2):
        assert view.floor_shares(tracker, mount=mount, pose=mount) == [100]


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 99), st.integers(1, 70), st.sampled_from([1, 2, 0.5]), st.booleans())
def test_the_kernel_agrees_with_the_reference_on_any_depth(seed, side, zoom, grouped):
    random, view = np.random.default_rng(seed), cached_view()
    size = side + 20, side
    depth = view.frame.depth
    depth = cv2.resize(depth, [max(1, int(n * zoom)) for n in size[::-1]], interpolation=0)
    wild = random.random(depth.shape) < random.random() ** 4
    depth[wild] = random.choice([0, -1, np.nan, np.inf, 1e-40, 1e-3, 3e38, 1], wild.sum())
    logits = torch.from_numpy(
        random.normal(0, 2, (random.integers(1, 20), 9, 4)) + 3 * np.eye(4)[1]
    )
    view.probabilities = logits.float().softmax(-1)
    given = {
        "color": np.zeros((*size, 3), np.uint8),
        "depth": depth,
        "intrinsics": CAMERA.scaled(size[1] / 640, size[0] / 480),
        "mount": camera_at(0.5) if seed % 2 else None,
        "groups": [[THING, FLOOR]] * grouped,
    }
    fast, plain = (view.decode(decoding=each, **given) for each in (on_cpu, plain_decoding))
    assert (abs(fast.astype(int) - plain) > 1).any(0).sum() <= 1 + fast[0].size / 500
    np.testing.assert_array_equal(view.decode(**given), fast)


@needs_cuda
def test_the_cuda_graph_agrees_with_the_kernel_from_frame_to_frame():
    device = torch.device("cuda:0")
    on_gpu = tuned_decoding(device)
    for height in (0.3, 0.6):
        view = View([GROUND, block((1.5, 2), (0, 0.5), 0.2)], camera_at(height), 0.003)
        expected = view.decode()
        view.probabilities = view.probabilities.to(device)
        assert (view.decode(decoding=on_gpu)[0] != expected[0]).mean() < 0.001


@pytest.mark.parametrize("floors", [[False] * 4, [True] * 4])
def test_a_model_without_floor_or_with_nothing_else_is_left_alone(floors):
    view = only_table()
    frame = replace(view.frame, mount=camera_at(1.35, 62))
    assert find_ground(frame, view.probabilities, np.array(floors), FloorTracker()) is None


@cache
def cached_view():
    return View([GROUND, block((1, 1.5), (0, 0.5), 0.2)], camera_at(0.5), 0.003)
