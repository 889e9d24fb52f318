import threading
import time
from functools import partial

from rgbd_seg_ros.core.errors import Fault, FaultKind, InputError, Setting
from rgbd_seg_ros.node.faults import QUIET_SECONDS, FaultLog
from rgbd_seg_ros.node.worker import Worker


def test_only_the_newest_waiting_job_runs():
    worker, busy, release, done = Worker(), threading.Event(), threading.Event(), []
    worker.offer(lambda: (busy.set(), release.wait()))
    busy.wait()
    for number in range(100):
        worker.offer(partial(done.append, number))
    release.set()
    assert worker.call(lambda: done) == [99]


def test_a_failing_job_is_logged_once_and_is_current(caplog):
    faults = FaultLog()
    for number in range(3):
        with faults.surviving(FaultKind.SKIPPED_FRAME, "Skipping a frame."):
            raise InputError(f"It is {number} s late.")
    with faults.surviving(FaultKind.SKIPPED_FRAME, "Skipping a frame."):
        raise ZeroDivisionError("A bug.")
    assert caplog.messages == ["Skipping a frame. It is 0 s late.", "Skipping a frame. A bug."]
    assert caplog.text.count("Traceback") == 1
    assert faults.current() == ["Skipping a frame. It is 2 s late.", "Skipping a frame. A bug."]


def test_a_fault_that_returns_after_a_while_is_logged_again(caplog, monkeypatch):
    faults = FaultLog()
    for seconds in (0, 20, 40, 41 + QUIET_SECONDS):
        monkeypatch.setattr(time, "monotonic", lambda seconds=seconds: seconds)
        faults.report(Fault(FaultKind.NO_DEPTH, f"At {seconds:.0f}, set ", Setting("depth")))
    assert caplog.messages == [f"At {n}, set the remapping input/depth" for n in (0, 71)]
