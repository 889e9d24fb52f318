import json
import signal

import numpy as np
import pytest
from PIL import Image
from recordings import PERIOD, START, camera_events, frame_events, numbered_frame, write_ros2

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.annotation.drafts import DraftSink
from rgbd_seg_ros.bags.labelled import LabelledBag


def test_from_a_raw_bag_to_a_labelled_one(command, quick, tmp_path):
    bag, folder = write_ros2(tmp_path / "hall", camera_events(12)), tmp_path / "drafts"
    (listing := tmp_path / "mine.yaml").write_text("- cable\n- Blue\n- red\n- GREEN")
    said = command("convert", bag, folder, "--frames", 4, "--classes", listing, *quick)
    assert "start unpainted: cable\n" in said
    labels = json.loads((folder / "cvat_labels.json").read_text())
    assert [label["name"] for label in labels] == ["cable", "Blue", "red", "GREEN"]

    segmenter = Segmenter(quick[1], "fast", "cpu", threads=1)
    files = sorted((folder / "labels").iterdir())
    frames = [numbered_frame(int(file.stem.removeprefix("hall_"))) for file in files]
    painted = []
    for file, frame in zip(files, frames, strict=True):
        model = segmenter(frame.color, frame.depth, frame.intrinsics).labels
        with Image.open(file) as draft:
            assert np.array_equal(draft, np.select([model == 254, model == 7], [2, 3], 4))
            draft.paste(1, (0, 0, 9, 9))
            draft.paste(0, (9, 9, 20, 20))
            draft.save(file)
            painted.append(np.array(draft))

    assert "Wrote 4 frames" in command("convert", folder, tmp_path / "mine")
    labelled = LabelledBag(tmp_path / "mine")
    assert labelled.classes.names == ("background", "cable", "Blue", "red", "GREEN")
    for read, frame, labels in zip(labelled, frames, painted, strict=True):
        assert np.array_equal(read.labels, labels)
        assert np.array_equal(read.depth, frame.depth)
        assert read.intrinsics == frame.intrinsics


def test_frames_follow_the_change_of_view_and_prefer_depth(command, quick, tmp_path):
    events = []
    for number in range(40):
        frame = numbered_frame(0)
        frame.color[:] = 10 * max(number - 19, 0)  # Stands still for the first half.
        events += frame_events(frame, START + number * PERIOD)[: 2 if number > 35 else 3]
    bag, folder = write_ros2(tmp_path / "bag", events), tmp_path / "drafts"
    (listing := tmp_path / "mine.txt").write_text("cable")
    command("convert", bag, folder, "--frames", 8, "--classes", listing, *quick)
    assert sorted(int(file.stem[-6:]) for file in folder.glob("depth/*")) == [*range(20, 36, 2)]
    assert not any(np.any(Image.open(file)) for file in folder.glob("labels/*"))


def test_with_no_list_the_drafts_have_the_models_classes(command, quick, tmp_path):
    bag = write_ros2(tmp_path / "bag", camera_events(2))
    said = command("convert", bag, tmp_path / "drafts", *quick)
    assert "Wrote 2 of the bag's 2 frames" in said
    assert "Classes: 0 green, 1 background, 7 red, 254 blue" in said


@pytest.mark.parametrize(
    ("option", "cause"), [("--labels", "no folder of drafts"), ("--frames", "no bag")]
)
def test_an_option_for_another_source_is_refused(command, tmp_path, option, cause):
    assert cause in command("convert", tmp_path, tmp_path / "out", option, 3, status=1)


def test_ctrl_c_exits_with_130_and_leaves_nothing(command, quick, tmp_path, monkeypatch):
    bag = write_ros2(tmp_path / "bag", camera_events(4))
    monkeypatch.setattr(DraftSink, "write", lambda *_: signal.raise_signal(signal.SIGINT))
    assert "Stopped" in command("convert", bag, tmp_path / "drafts", *quick, status=130)
    assert list(tmp_path.iterdir()) == [bag]
