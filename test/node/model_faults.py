"""Makes a node's model fail or dawdle on marked frames."""

import os
from dataclasses import replace

from node.harness import messages_of

# A frame's top left corner says what is to go wrong with it.
FAULTS = """
import time, numpy, torch
from rgbd_seg_ros.inference.runtimes.base import Runtime

def with_faults(runtime, frame):
    probabilities = runtime.run(frame)
    match frame.color[0, 0].tolist():
        case [1, 1, 1]:
            raise torch.cuda.OutOfMemoryError
        case [2, 2, 2]:
            probabilities[5, 5] = numpy.nan
        case [3, 3, 3]:
            time.sleep(0.3)
    return probabilities

Runtime.__call__ = with_faults
"""


def environment_with_faults(folder):
    (folder / "sitecustomize.py").write_text(FAULTS)
    return os.environ | {"PYTHONPATH": f"{folder}:{os.environ['PYTHONPATH']}"}


def marked(room, fault):
    color = room.color.copy()
    color[:8, :8] = fault
    return messages_of(replace(room, color=color))
