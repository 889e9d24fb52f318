import shutil

import cv2
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.cli.convert import convert
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.nyudv2 import LABEL_SETS, NYUDV2_INTRINSICS


def test_the_command_writes_both_splits_in_index_order(nyudv2_folder, tmp_path):
    app = typer.Typer()
    app.command()(convert)
    result = CliRunner().invoke(app, [str(nyudv2_folder), str(tmp_path / "out")])
    assert f"Wrote 3 frames to {tmp_path / 'out/train'}" in result.stdout
    for split, indices in (("train", [3, 4, 10]), ("test", [1, 2])):
        for frame, index in zip(LabelledBag(tmp_path / "out" / split), indices, strict=True):
            assert (frame.color == (index, 0, 0)).all()
            assert (frame.depth == 1000 + index).all()
            assert frame.labels[0].tolist() == [255, *range(1, 41)]
            assert frame.intrinsics == NYUDV2_INTRINSICS


@pytest.mark.parametrize(("count", "expected"), [(37, [255, 1, 37, 255]), (13, [255, 12, 7, 7])])
def test_fewer_classes(nyudv2_folder, tmp_path, count, expected):
    convert(source=nyudv2_folder, out_folder=tmp_path / "out", classes=str(count))
    bag = LabelledBag(tmp_path / "out/test")
    assert bag.classes == LABEL_SETS[count].classes
    assert next(iter(bag)).labels[0, [0, 1, 37, 40]].tolist() == expected


def test_an_unknown_class_count_is_refused(nyudv2_folder, tmp_path):
    with pytest.raises(InputError, match="40, 37, 13"):
        convert(source=nyudv2_folder, out_folder=tmp_path / "out", classes="20")


def test_one_split_is_enough(nyudv2_folder, tmp_path):
    shutil.rmtree(nyudv2_folder / "train")
    convert(source=nyudv2_folder, out_folder=tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["test"]


@pytest.mark.parametrize(
    ("part", "image", "cause"),
    [
        ("labels_40", np.full((4, 41), 41, np.uint8), "id 41"),
        ("labels_40", np.full((4, 41), 255, np.uint8), "id 255"),
        ("labels_40", np.zeros((4, 41, 3), np.uint8), "channel of ids"),
        ("depth", np.zeros((4, 41), np.uint8), "16-bit"),
        ("depth", np.zeros((4, 40), np.uint16), "40x4"),
    ],
)
def test_a_bad_last_frame_is_named_and_no_bag_is_left(nyudv2_folder, tmp_path, part, image, cause):
    cv2.imwrite(str(nyudv2_folder / "test" / part / "0002.png"), image)
    with pytest.raises(DataError, match=f"Frame 0002 of .*test.*{cause}"):
        convert(source=nyudv2_folder, out_folder=tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_an_existing_bag_stops_everything(nyudv2_folder, tmp_path):
    (tmp_path / "out/test").mkdir(parents=True)
    with pytest.raises(DataError, match="already exists"):
        convert(source=nyudv2_folder, out_folder=tmp_path / "out")
    assert list((tmp_path / "out").rglob("*")) == [tmp_path / "out/test"]


@pytest.mark.parametrize(("name", "cause"), [("absent", "does not exist"), ("train", "train/rgb")])
def test_an_unknown_source_is_explained(nyudv2_folder, tmp_path, name, cause):
    with pytest.raises(DataError, match=cause):
        convert(source=nyudv2_folder / name, out_folder=tmp_path / "out")


def test_real_frames_arrive_unchanged_and_in_order(sample_data, tmp_path):
    real = sample_data / "nyudv2"
    names = (real / "test.txt").read_text().split()[:40]
    (tmp_path / "test").symlink_to(real / "test")
    (tmp_path / "test.txt").write_text("\n".join(names))
    convert(source=tmp_path, out_folder=tmp_path / "out")
    for frame, name in zip(LabelledBag(tmp_path / "out/test"), names, strict=True):
        color, depth, labels = (
            cv2.imread(str(real / "test" / file), cv2.IMREAD_UNCHANGED)
            for file in (f"rgb/{name}.jpg", f"depth/{name}.jp2", f"labels_40/{name}.png")
        )
        assert np.array_equal(frame.color, color[..., ::-1])
        assert np.array_equal(frame.depth, depth)
        assert np.array_equal(frame.labels, np.where(labels == 0, 255, labels))
