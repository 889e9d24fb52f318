import threading
from functools import partial

from rgbd_seg_ros.node.worker import Worker


def test_only_the_newest_waiting_job_runs():
    worker, busy, release, done = Worker(), threading.Event(), threading.Event(), []
    worker.offer(lambda: (busy.set(), release.wait()))
    busy.wait()
    for number in range(100):
        worker.offer(partial(done.append, number))
    release.set()
    assert worker.call(lambda: done) == [99]


def test_a_failing_job_is_logged_and_the_next_runs(caplog):
    worker = Worker()
    worker.offer(lambda: 1 / 0)
    assert worker.call(lambda: "alive") == "alive"
    assert "Skipping a frame. division by zero" in caplog.text
