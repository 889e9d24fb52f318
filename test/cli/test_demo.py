import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import rgbd_seg_ros
from rgbd_seg_ros.cli.main import app
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.outputs.picture import picture
from rgbd_seg_ros.sim.room import render_room


@pytest.fixture(scope="module")
def small(quick):
    return rgbd_seg_ros.Segmenter(quick[1], "fast", tuned=False)


@pytest.fixture(autouse=True)
def loaded(monkeypatch, tmp_path, small):
    """The settings of each Segmenter made."""
    settings = []

    def load(model, detail, device):
        settings.append((model, detail, device))
        return small

    monkeypatch.setitem(vars(rgbd_seg_ros), "Segmenter", load)
    monkeypatch.chdir(tmp_path)
    return settings


def run(*arguments):
    return CliRunner().invoke(app, ["demo", *arguments], catch_exceptions=False).stdout


def test_it_pictures_the_chosen_models_labels(loaded, small):
    said = run("room.png", "--model", "zacn", "--detail", "fast", "--device", "cpu")
    assert loaded == [("zacn", "fast", "cpu")]
    assert f"({small.runtime}). Wrote room.png" in said
    result = rgbd_seg_ros.Pipeline(small)(render_room())
    assert np.array_equal(
        cv2.imread("room.png")[..., ::-1],
        picture(result.frame, result.segmentation, result.instances),
    )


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
