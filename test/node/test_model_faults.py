"""A model that is slower than its camera, and that fails on some frames."""

import os
import time
from dataclasses import replace

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from node.harness import Camera, Viewer, messages_of, preset_topics, started

# A frame's top left corner says what is to go wrong with it.
FAULTS = """
import time, numpy, torch
from functools import partial
from rgbd_seg_ros.inference.runtimes import cpu

def with_faults(predict, inputs):
    probabilities = predict(inputs)
    match inputs.color[0, :, 0, 0].tolist():
        case [1, 1, 1]:
            raise torch.cuda.OutOfMemoryError
        case [2, 2, 2]:
            probabilities[5, 5] = numpy.nan
        case [3, 3, 3]:
            time.sleep(0.3)
    return probabilities

real = cpu.CpuRuntime.__init__
cpu.CpuRuntime.__init__ = lambda *given: real(*given[:-1], partial(with_faults, given[-1]))
"""


@pytest.fixture(scope="module")
def process(segmenter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    (folder / "sitecustomize.py").write_text(FAULTS)
    environment = os.environ | {"PYTHONPATH": f"{folder}:{os.environ['PYTHONPATH']}"}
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


def marked(room, fault):
    color = room.color.copy()
    color[:8, :8] = fault
    return messages_of(replace(room, color=color))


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
