"""Real `torchrun` processes, against one process."""

import re
import subprocess
import sys

import pytest
import torch
from tiny import CLASSES, distinct_frames

from rgbd_seg_ros.bags.labelled import write_labelled_bag
from rgbd_seg_ros.models.model_file import load_model

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
LOOPBACK = ["--master-addr=127.0.0.1", "--master-port=29641"]

# Each process keeps the pictures that it saw, and the weights that it ended with.
WATCHED = """
import sys, torch
from rgbd_seg_ros.cli.main import main
from rgbd_seg_ros.inference.detail import CELL_BUDGETS
from rgbd_seg_ros.training import loop, run

CELL_BUDGETS.update(balanced=12, fast=12)
seen, step, train = [], loop.Loop._step, run.train

def watched_step(self, example):
    seen.append(example.inputs.color)
    return step(self, example)

def watched_train(bag, recipe, output, group, *rest):
    model = train(bag, recipe, output, group, *rest)
    torch.save((seen, model.network.decoder.state_dict()), f"{output}.{group.rank}")
    return model

loop.Loop._step, run.train = watched_step, watched_train
main()
"""


def test_two_processes_share_each_batch_and_learn_what_one_does(tmp_path):
    write_labelled_bag(tmp_path / "bag", distinct_frames(10), CLASSES)
    (tmp_path / "watched.py").write_text(WATCHED)
    settings = ["--device=cpu", "--set=epochs=25", "--set=batch_size=4"]
    for name, launcher in (("one", [sys.executable]), ("two", TORCHRUN + LOOPBACK)):
        command = [*launcher, "watched.py", "train", "bag", name, *settings]
        printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert printed.returncode == 0, printed.stderr
        assert len(re.findall("Epoch 25/25|Wrote", printed.stdout + printed.stderr)) == 2

    (alone, _), (first, weights), (second, same_weights) = (
        torch.load(tmp_path / name) for name in ("one.0", "two.0", "two.1")
    )
    assert [len(batch) for batch in alone] == [4] * 50
    assert [len(batch) for batch in first + second] == [2] * 100
    assert not any(map(torch.equal, first, second))
    torch.testing.assert_close(weights, same_weights, atol=0, rtol=0)
    one, two = (load_model(tmp_path / name).scores["mIoU"] for name in ("one", "two"))
    assert one > 70
    assert two == pytest.approx(one, abs=10)
