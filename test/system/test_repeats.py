import logging

from rgbd_seg_ros.system.repeats import QUIET_SECONDS, RepeatFilter


def passes(repeats, text, at=0.0, level=logging.WARNING):
    return repeats.filter(logging.makeLogRecord({"msg": text, "created": at, "levelno": level}))


def test_a_lasting_fault_is_said_once_whatever_its_numbers():
    repeats = RepeatFilter()
    said = [passes(repeats, f"Depth is 0.{second} s late.", second) for second in range(200)]
    assert said == [True] + [False] * 199


def test_a_fault_that_returns_after_a_while_is_said_again():
    repeats = RepeatFilter()
    assert passes(repeats, "No depth.")
    assert passes(repeats, "No colour.")
    assert passes(repeats, "No depth.", QUIET_SECONDS + 1)


def test_information_always_passes():
    repeats = RepeatFilter()
    assert all(passes(repeats, "Ready.", level=logging.INFO) for _ in range(3))


def test_a_flood_of_other_messages_forgets_the_oldest_but_not_a_lasting_one():
    repeats = RepeatFilter()
    assert passes(repeats, "Once.")
    assert passes(repeats, "Lasting.")
    for length in range(1, 200):
        assert passes(repeats, "x" * length)
        assert not passes(repeats, "Lasting.")
    assert passes(repeats, "Once.")
