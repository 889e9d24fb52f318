"""`rgbd-seg train` as a process that is killed, or whose disk fills."""

import random
import resource
import subprocess
import sys
import time
from functools import partial

import pytest
import torch
from safetensors.torch import load_file
from tiny import CLASSES, distinct_frames

from rgbd_seg_ros.bags.labelled import write_labelled_bag

EPOCHS = 8
RECIPE = f"{{model: {{encoder: slim_resnet18}}, epochs: {EPOCHS}, details: [fast], holdout: 0}}"
SAVING_EVERY_EPOCH = """
from rgbd_seg_ros.cli.main import main
from rgbd_seg_ros.training import checkpoint

checkpoint.SECONDS_BETWEEN_SAVES = 0
main()
"""


@pytest.fixture
def train(tmp_path):
    write_labelled_bag(tmp_path / "bag", distinct_frames(2), CLASSES)
    (tmp_path / "recipe.yaml").write_text(RECIPE)

    def start(output, **options):
        arguments = ["train", "bag", output, "--recipe=recipe.yaml", "--threads=1", "--device=cpu"]
        command = [sys.executable, "-c", SAVING_EVERY_EPOCH, *arguments]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **options)

    return start


def test_kills_and_a_full_disk_change_nothing_in_the_result(train, tmp_path):
    with train("whole") as undisturbed:
        delays = random.Random(0)
        for _ in range(2):
            with train("model") as run:
                next(line for line in run.stderr if line.startswith("Epoch"))
                next(run.stderr)
                time.sleep(delays.uniform(0, 0.02))  # The checkpoint is being written.
                run.kill()
        full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (20, 20))
        errors = train("model", preexec_fn=full).communicate()[1]
        assert "without curves" in errors
        assert errors.splitlines()[-1].startswith("Error: Cannot write model.checkpoint: File too")
        assert "Going on after epoch" in train("model").communicate()[1]
        undisturbed.communicate()
    torch.testing.assert_close(
        *map(load_file, (tmp_path / "model", tmp_path / "whole")), rtol=0, atol=0
    )
    assert not [*tmp_path.glob(".partial-*"), *tmp_path.glob("*.checkpoint")]
