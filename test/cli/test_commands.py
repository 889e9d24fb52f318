"""The commands as a user runs them, from a bag to a model in use."""

import html
import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from tiny import CLASSES, block_frame, distinct_frames, tiny_model

from rgbd_seg_ros import ClassTable
from rgbd_seg_ros.bags.labelled import write_labelled_bag
from rgbd_seg_ros.models.model_file import save_model

QUICK = ["--recipe", "zacn-r18", "--set", "details=[fast]", "--set", "batch_size=2"]


@pytest.fixture
def bag(tmp_path):
    write_labelled_bag(tmp_path / "bag", distinct_frames(5), CLASSES)
    return tmp_path / "bag"


def mean_iou(text):
    return float(re.search(r"mIoU ([\d.]+)", text)[1])


def test_train_export_eval_and_explain(command, bag, tmp_path):
    model, exported = tmp_path / "model.safetensors", tmp_path / "exported.safetensors"
    assert mean_iou(command("train", bag, model, *QUICK, "--set", "epochs=40")) > 70
    command("export", exported, "--model", model)
    evaluate = ("eval", bag, "--model", exported, "--detail", "fast")
    report = command(*evaluate)
    assert re.search(r"254  blue +\d", report)
    assert mean_iou(report) == pytest.approx(mean_iou(command(*evaluate, "--plain")), abs=0.5)
    assert mean_iou(report) != mean_iou(command(*evaluate, "--multi-scale")) > 70

    frame, color, depth = block_frame(0), tmp_path / "color.png", tmp_path / "depth.png"
    cv2.imwrite(str(color), frame.color[..., ::-1])
    cv2.imwrite(str(depth), frame.depth)
    files = ("--color", color, "--depth", depth, "--intrinsics", 64, 64, 32, 24)
    command("explain", tmp_path / "grids.png", "--model", model, *files)
    np.testing.assert_array_equal(
        cv2.imread(str(tmp_path / "grids.png"))[99, 99, ::-1], frame.color[0, 0]
    )


def test_eval_writes_json_and_a_page_in_which_names_stay_text(command, tmp_path):
    name = '<script>alert("é")</script>'
    classes = ClassTable((replace(CLASSES.entries[0], name=name), *CLASSES.entries[1:]))
    write_labelled_bag(tmp_path / "bag", map(block_frame, range(3)), classes)
    save_model(replace(tiny_model(), classes=classes), tmp_path / "model")
    scores, page = tmp_path / "scores.json", tmp_path / "report.html"
    scoring = ("eval", tmp_path / "bag", "--model", tmp_path / "model", "--plain")
    printed = command(*scoring, "--json", scores, "--html", page)

    summary = json.loads(scores.read_text())
    assert summary["scores"]["mIoU"] == pytest.approx(mean_iou(printed), abs=0.01)
    assert summary["guides"] == ["color", "depth"]
    assert (
        printed != command(*scoring, "--guides", "none") != command(*scoring, "--guides", "depth")
    )
    assert (summary["frames"], summary["classes"][0]["name"]) == (3, name)
    assert np.sum(summary["confusion"]) == 3 * 48 * 64
    assert sorted(each["frame"] for each in summary["best"] + summary["worst"]) == [1, 2, 3]
    text = page.read_text()
    assert "<script" not in text
    assert name in html.unescape(text)
    assert re.findall(r'(?:src|href)="(.{10})', text) == ["data:image"] * 9
    assert "already exists" in command(*scoring, "--html", page, status=1)


def test_an_error_is_one_line(command, bag):
    message = command("eval", bag, "--model", "[bold]nope", status=1)
    assert message.startswith("Error: There is no model '[bold]nope'")
    assert message.count("\n") == 1
    assert "End its name in .safetensors" in command("export", bag / "model.pt", status=1)
    assert "40 classes and the bag 3" in command("eval", bag, "--plain", status=1)


def test_bench_names_the_hardware_and_compares_in_one_run(command):
    report = command("bench", "--seconds", 0)
    assert re.search(r"\d+ threads, torch", report)
    rows = {
        name: re.search(rf"{name}.*? +([\d.]+) +[\d.]+ +([\d.]+)\n", report)
        for name in ("Segmenter", "Yardstick")
    }
    assert float(rows["Yardstick"][2]) == pytest.approx(
        float(rows["Yardstick"][1]) / float(rows["Segmenter"][1]), abs=0.02
    )


def test_ctrl_c_exits_with_130_and_no_traceback(bag, tmp_path):
    command = [sys.executable, "-m", "rgbd_seg_ros", "train", bag, tmp_path / "model", *QUICK]
    with subprocess.Popen(
        [*command, "--set", "epochs=9999"], stderr=subprocess.PIPE, text=True
    ) as process:
        assert any(line.startswith("Epoch 1/") for line in process.stderr)
        os.kill(process.pid, signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130
    assert rest.endswith("Stopped.\n")
    assert "Traceback" not in rest


def test_help_imports_no_heavy_library():
    code = "import sys, rgbd_seg_ros.cli.main; print({'torch', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
