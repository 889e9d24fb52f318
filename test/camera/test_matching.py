import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.camera.matching import Matcher, Timeline

PERIOD = 33_000_000


def timeline(numbers, *, delay=0.0, stamp=lambda number: 10**11 + number * PERIOD):
    times = Timeline()
    for number in numbers:
        times.add(number, number * PERIOD + round(delay * 1e9), stamp(number))
    return times


def partners(colors, depths, max_offset=0.02):
    matcher = Matcher(colors, depths, max_offset)
    return [matcher.match(index).position for index in range(len(colors.stamps))]


@given(delay=st.floats(-60, 60), kept=st.sets(st.integers(0, 29)))
def test_depth_is_found_however_late_and_never_a_neighbours(delay, kept):
    found = partners(timeline(range(30)), timeline(sorted(kept), delay=delay))
    assert found == [number if number in kept else None for number in range(30)]


@given(
    steps=st.lists(st.integers(1, 10**8), min_size=1, max_size=20),
    depths=st.lists(st.integers(1, 10**9), min_size=1, max_size=20),
    limit=st.integers(0, 100),
)
def test_it_is_the_nearest_within_the_limit(steps, depths, limit):
    colors = timeline(range(len(steps)), stamp=lambda number: sum(steps[: number + 1]))
    depths = list(dict.fromkeys(depths))
    found = partners(colors, timeline(range(len(depths)), stamp=depths.__getitem__), limit / 1000)
    for stamp, position in zip(colors.stamps, found, strict=True):
        nearest = min(abs(depth - stamp) for depth in depths)
        expected = nearest if nearest <= limit * 10**6 else None
        assert (None if position is None else abs(depths[position] - stamp)) == expected


@given(lap=st.integers(5, 20), delay=st.floats(-0.05, 0.05), kept=st.sets(st.integers(0, 39)))
def test_stamps_that_come_round_again_pair_within_their_lap(lap, delay, kept):
    def stamp(number):
        return 10**11 + number % lap * PERIOD

    depths = timeline(sorted(kept | {0, 1}), delay=delay, stamp=stamp)
    expected = [number if number in depths.positions else None for number in range(40)]
    assert partners(timeline(range(40), stamp=stamp), depths) == expected


@pytest.mark.parametrize("stamp", [lambda n: 0, lambda n: 7, lambda n: n // 2 * PERIOD])
def test_stamps_that_tell_nothing_leave_it_to_arrival(stamp):
    found = partners(timeline(range(30), stamp=stamp), timeline(range(10), delay=0.01, stamp=stamp))
    assert found[:10] == list(range(10))
    assert found[14:] == [None] * 16


def test_colour_alone_may_be_unstamped():
    assert partners(timeline(range(5), stamp=lambda n: 0), timeline(range(5))) == [0, 1, 2, 3, 4]


def test_a_miss_says_how_far_the_nearest_is():
    assert Matcher(timeline([0]), timeline([3, 9]), 0.02).match(0) == (None, pytest.approx(0.099))
