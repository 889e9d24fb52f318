from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.camera.pairing import PATIENCE, Pairer
from rgbd_seg_ros.messages.types import stamp_of

PERIOD = 1 / 30
INFO = object()


def message(stamp, number=None):
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    header = SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec))
    return SimpleNamespace(header=header, number=number)


def stream(kind, numbers, *, delay=0.0, stamp=lambda number: 100 + number * PERIOD):
    return [(number * PERIOD + delay, kind, message(stamp(number), number)) for number in numbers]


def play(events, pairer=None):
    pairer = pairer or Pairer()
    pairer.add_info(INFO, 0)
    pairs = [
        getattr(pairer, f"add_{kind}")(image, now)
        for now, kind, image in sorted(events, key=lambda event: event[0])
    ]
    return [pair for pair in pairs if pair]


def numbers(pairs):
    return [(pair.color.number, pair.depth and pair.depth.number) for pair in pairs]


@given(delay=st.floats(-0.2, 0.2))
def test_equal_stamps_pair_whichever_comes_first(delay):
    pairs = play(stream("color", range(40)) + stream("depth", range(40), delay=delay))
    assert numbers(pairs) == [(number, number) for number in range(40)]
    assert all(pair.info is INFO for pair in pairs)


@given(offset=st.floats(-0.016, 0.016), delay=st.floats(-0.05, 0.05))
def test_free_running_streams_pair_with_the_nearest(offset, delay):
    depth = stream("depth", range(41), delay=delay, stamp=lambda n: 100 + n * PERIOD + offset)
    assert numbers(play(stream("color", range(40)) + depth))[-39:] == [(n, n) for n in range(1, 40)]


@given(
    colors=st.sets(st.integers(5, 25)),
    lost=st.sets(st.integers(5, 25), max_size=6),
    delay=st.floats(-0.1, 0.1),
)
def test_lost_images_never_cause_a_false_pair(colors, lost, delay):
    colors, depths = colors | {*range(5)}, {*range(26)} - lost
    pairs = play(stream("color", sorted(colors)) + stream("depth", sorted(depths), delay=delay))
    assert [p for p in numbers(pairs) if p[1] is not None] == [
        (n, n) for n in sorted(colors & depths)
    ]


def free_running(kind, hertz, seconds, late=0.0):
    times = [late + n / hertz for n in range(round(seconds * hertz))]
    return [(time + 0.01, kind, message(100 + time, n)) for n, time in enumerate(times)]


@pytest.mark.parametrize(
    ("color", "depth", "late"),
    [(6, 6, 0.06), (15, 15.3, 0), (15.3, 15, 0), (30, 15, 0), (2, 2, 0.2)],
)
def test_the_tolerance_follows_the_streams_periods(color, depth, late):
    pairs = play(free_running("color", color, 20) + free_running("depth", depth, 21, late))
    paired = {pair.color.number: pair for pair in pairs if pair.depth}
    assert len({*range(3, round(20 * color))} - paired.keys()) <= (20 * color) // 2 * (
        color > depth * 1.5
    )
    for pair in paired.values():
        assert abs(stamp_of(pair.color) - stamp_of(pair.depth)) / 1e9 <= 0.55 / depth


@pytest.mark.parametrize("late", [0.06, -0.06])
def test_the_offset_that_is_reported_is_the_true_one(late):
    pairs = play(free_running("color", 6, 5) + free_running("depth", 6, 5, late), Pairer(0.02))
    assert [pair.nearest_offset for pair in pairs] == pytest.approx([late] * len(pairs))
    assert len(pairs) > 20


@given(late=st.floats(0, 0.3))
def test_labels_never_wait_long_for_slow_depth(late):
    events = free_running("color", 10, 10) + free_running("depth", 3, 11, late)
    pairer, waits, paired = Pairer(), {}, 0
    pairer.add_info(INFO, 0)
    for now, kind, image in sorted(events, key=lambda event: event[0]):
        if (pair := getattr(pairer, f"add_{kind}")(image, now)) and 20 <= pair.color.number < 98:
            waits[pair.color.number] = now - pair.color.number / 10
            paired += pair.depth is not None
            assert pair.depth or pair.nearest_offset
    assert len(waits) >= 70
    assert max(waits.values()) < 0.35
    assert paired >= 24


def test_a_fast_camera_does_not_slip_by_a_frame_after_a_loss():
    def at_90_hertz(number):
        return 100 + number / 90

    color = stream("color", range(1, 20), stamp=at_90_hertz)
    depth = stream("depth", range(20), delay=0.001, stamp=at_90_hertz)
    assert numbers(play(color + depth)) == [(n, n) for n in range(1, 20)]


@given(length=st.integers(1, 30), delay=st.floats(-0.01, 0.01))
def test_a_looping_bag_loses_nothing(length, delay):
    def looping(number):
        return 100 + number % length * PERIOD

    color = stream("color", range(70), stamp=looping)
    depth = stream("depth", range(70), delay=delay, stamp=looping)
    assert numbers(play(color + depth)) == [(n, n) for n in range(70)]


def test_leftovers_from_before_a_jump_back_block_nothing():
    leftovers = stream("depth", range(20), stamp=lambda n: 900 + n)
    fresh = range(20, 30)
    pairs = play(leftovers + stream("color", fresh) + stream("depth", fresh, delay=0.001))
    assert numbers(pairs) == [(n, n) for n in fresh]


@pytest.mark.parametrize("delay", [-0.01, 0.0, 0.01])
def test_zero_stamps_pair_by_arrival(delay):
    pairs = play(
        stream("color", range(20), stamp=lambda _: 0) + stream("depth", range(21), delay=delay)
    )
    assert numbers(pairs) == [(n, n) for n in range(20)]


def test_depth_on_another_clock_is_left_out_and_measured():
    depth = stream("depth", range(60), delay=-0.001, stamp=lambda n: 99.3 + n * PERIOD)
    pairs = play(stream("color", range(60)) + depth)
    assert pairs[-1].color.number == 59
    assert all(pair.depth is None for pair in pairs)
    assert pairs[-1].nearest_offset == pytest.approx(-0.7)


def test_colour_goes_on_while_depth_is_away_and_pairs_again_after():
    depth = stream("depth", [*range(10), *range(90, 100)], delay=0.001)
    pairs = play(stream("color", range(100)) + depth)
    assert set(numbers(pairs)) >= {(n, None) for n in range(45, 90)}
    assert numbers(pairs)[-9:] == [(n, n) for n in range(91, 100)]
    assert all(pair.nearest_offset is None for pair in pairs)
    stamps = [stamp_of(pair.color) for pair in pairs]
    assert stamps == sorted(set(stamps))


def test_a_slow_camera_is_not_taken_for_one_without_depth():
    slow = range(0, 600, 100)
    pairs = play(stream("color", slow) + stream("depth", slow, delay=0.3))
    assert numbers(pairs) == [(n, n) for n in slow]


def test_a_last_image_is_released_once_by_polling():
    pairer = Pairer()
    assert pairer.add_color(message(1), 0) is None
    assert pairer.poll(PATIENCE / 2) is None
    assert pairer.poll(PATIENCE).depth is None
    assert pairer.poll(2 * PATIENCE) is None


def test_a_last_image_takes_earlier_depth_when_no_nearer_comes():
    pairer = Pairer()
    assert play([(0, "depth", message(0.99)), (0, "color", message(1))], pairer) == []
    assert pairer.poll(PATIENCE).depth is not None


def test_a_pair_waits_for_camera_info():
    pairer = Pairer()
    assert pairer.add_color(message(1), 0) is None
    assert pairer.add_depth(message(1), 0) is None
    assert pairer.add_info(INFO, 0).info is INFO


def test_nothing_waits_where_there_is_no_depth_topic():
    pairs = play(stream("color", range(3)), Pairer(expect_depth=False))
    assert numbers(pairs) == [(0, None), (1, None), (2, None)]
