"""Makes a node's model fail or dawdle on marked frames."""

import os
from dataclasses import replace

from node.harness import messages_of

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


def environment_with_faults(folder):
    (folder / "sitecustomize.py").write_text(FAULTS)
    return os.environ | {"PYTHONPATH": f"{folder}:{os.environ['PYTHONPATH']}"}


def marked(room, fault):
    color = room.color.copy()
    color[:8, :8] = fault
    return messages_of(replace(room, color=color))
