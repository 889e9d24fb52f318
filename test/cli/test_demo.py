import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import rgbd_seg_ros
from rgbd_seg_ros.cli.main import app
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import Segmentation
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.outputs.picture import picture
from rgbd_seg_ros.sim.room import render_room


def all_wall(color):
    labels = np.ones(color.shape[:2], np.uint8)
    return Segmentation(labels, labels, NYUDV2_CLASSES)


@pytest.fixture(autouse=True)
def loaded(monkeypatch, tmp_path):
    """The settings of each Segmenter made."""
    settings = []

    class WallSegmenter:
        runtime = "a test runtime"

        def __init__(self, model, detail, device):
            settings.append((model, detail, device))

        def __call__(self, color, depth, intrinsics):
            return all_wall(color)

    monkeypatch.setitem(vars(rgbd_seg_ros), "Segmenter", WallSegmenter)
    monkeypatch.chdir(tmp_path)
    return settings


def run(*arguments):
    return CliRunner().invoke(app, ["demo", *arguments], catch_exceptions=False).stdout


def test_it_pictures_the_chosen_models_labels(loaded):
    said = run("room.png", "--model", "zacn", "--detail", "fast", "--device", "cpu")
    assert loaded == [("zacn", "fast", "cpu")]
    assert "(a test runtime). Wrote room.png" in said
    frame = render_room()
    assert np.array_equal(cv2.imread("room.png")[..., ::-1], picture(frame, all_wall(frame.color)))


def test_each_run_takes_the_next_free_name(tmp_path):
    assert [run().split()[-1] for _ in range(3)] == ["demo.png", "demo-2.png", "demo-3.png"]
    assert len(list(tmp_path.iterdir())) == 3


def test_a_named_file_is_replaced_only_when_asked(tmp_path, loaded):
    (tmp_path / "demo.png").write_text("mine")
    with pytest.raises(DataError, match="already exists"):
        run("demo.png")
    assert (loaded, (tmp_path / "demo.png").read_text()) == ([], "mine")
    run("--overwrite")
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
