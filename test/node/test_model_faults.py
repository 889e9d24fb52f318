"""A model that is slower than its camera, and that fails on some frames."""

import time

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from node.harness import Camera, Viewer, messages_of, preset_topics, started
from node.model_faults import environment_with_faults, marked


@pytest.fixture(scope="module")
def process(segmenter, tmp_path_factory):
    environment = environment_with_faults(tmp_path_factory.mktemp("faults"))
    with started(env=environment, device="cpu") as process:
        yield process
    assert process.exit_status() == 0
    assert "Traceback" not in process.log


@pytest.fixture
def link(peer, prefix, process, room):
    camera = Camera(peer, preset_topics(prefix)).wait_until_read()
    labels = Viewer(peer, "/segmentation/label", process)
    labels.answer(camera, messages_of(room))
    return camera, labels


@pytest.mark.parametrize(("fault", "reason"), [(1, "out of memory"), (2, "not finite")])
def test_a_failed_frame_publishes_nothing_and_the_next_is_labelled(
    link, process, room, fault, reason
):
    (camera, labels), failing = link, marked(room, fault)
    labels.messages.clear()
    labels.wait_for(lambda: camera.publish(failing) or time.sleep(0.1) or process.said(reason))
    assert labels.under(failing[0].header) is None
    assert labels.answer(camera, messages_of(room))
    assert labels.under(failing[0].header) is None


def test_a_slow_model_builds_no_backlog_and_counts_what_it_skips(link, peer, process, room):
    (camera, labels), stream = link, [marked(room, 3) for _ in range(45)]
    diagnostics = Viewer(peer, "/diagnostics", process, DiagnosticArray)

    def skipped():
        diagnostics.messages.clear()
        (status,) = diagnostics.wait_for(lambda: diagnostics.messages[1:])[-1].status
        return next(int(each.value) for each in status.values if each.key == "skipped frames")

    before = skipped()
    for messages in stream:
        camera.publish(messages)
        time.sleep(1 / 30)
    labels.wait_for(lambda: labels.under(stream[-1][0].header))
    answered = sum(bool(labels.under(messages[0].header)) for messages in stream)
    assert 0 < skipped() - before <= len(stream) - answered
    assert answered < len(stream) / 2
