import shutil
import sys

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.cli.convert import convert
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.datasets.convert import read_source

RANDOM = np.random.default_rng(0)
COLOR = RANDOM.integers(0, 256, (1449, 4, 6, 3), np.uint8)
MILLIMETRES = RANDOM.integers(700, 9999, (1449, 4, 6), np.uint16)
# Of the 894 raw classes: unlabelled, bottle, cabinet, ceiling, floor and wall.
RAW_LABELS = np.tile(np.array([0, 2, 3, 4, 11, 21], np.uint16), (1449, 4, 1))
LABELS_40 = [0, 40, 3, 22, 2, 1]


@pytest.fixture
def labelled(tmp_path):
    path = tmp_path / "nyu_depth_v2_labeled.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        file["images"] = COLOR.transpose(0, 3, 2, 1)
        file["depths"] = (MILLIMETRES / 1000).astype(np.float32).transpose(0, 2, 1)
        file["labels"] = RAW_LABELS.transpose(0, 2, 1)
    savemat(tmp_path / "splits.mat", {"trainNdxs": [[1449], [3]], "testNdxs": [[1]]})
    mapping = np.full((1, 894), 40.0)
    mapping[0, RAW_LABELS[0, 0, 1:] - 1] = LABELS_40[1:]
    savemat(tmp_path / "classMapping40.mat", {"mapClass": mapping})
    return path


@pytest.mark.parametrize("by_folder", [False, True])
def test_frames_are_turned_upright_and_mapped_to_40_classes(labelled, tmp_path, by_folder):
    convert(source=tmp_path if by_folder else labelled, out_folder=tmp_path / "out")
    for split, rows in (("train", [2, 1448]), ("test", [0])):
        for frame, row in zip(LabelledBag(tmp_path / "out" / split), rows, strict=True):
            assert np.array_equal(frame.color, COLOR[row])
            assert np.array_equal(frame.depth, MILLIMETRES[row])
            assert (frame.labels == [255, *LABELS_40[1:]]).all()


def test_the_published_split_and_mapping(labelled, tmp_path, sample_data):
    for name in ("splits.mat", "classMapping40.mat"):
        shutil.copyfile(sample_data / "nyudv2/meta" / name, tmp_path / name)
    for split, samples in read_source(labelled).splits.items():
        listed = (sample_data / f"nyudv2/{split}.txt").read_text().split()
        assert [each.name for each in samples] == [f"Frame {int(n)} of {labelled}" for n in listed]
        assert samples[0].load().labels[0].tolist() == LABELS_40


@pytest.mark.parametrize("name", ["splits.mat", "classMapping40.mat"])
def test_a_missing_companion_is_named(labelled, name):
    labelled.with_name(name).unlink()
    with pytest.raises(DataError, match=f"{name} is missing.*beside"):
        read_source(labelled)


@pytest.mark.parametrize("name", ["nyu_depth_v2_labeled.mat", "splits.mat", "classMapping40.mat"])
@pytest.mark.parametrize("kept", [0, 0.3, 0.6])
def test_a_cut_download_is_named(labelled, name, kept):
    data = labelled.with_name(name).read_bytes()
    labelled.with_name(name).write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(DataError, match=f"{name} .*Download it again"):
        read_source(labelled)


@pytest.mark.parametrize("index", [0, 1450])
def test_a_split_of_other_frames_is_refused(labelled, index):
    savemat(labelled.with_name("splits.mat"), {"trainNdxs": [[index]], "testNdxs": [[1]]})
    with pytest.raises(DataError, match="1 to 1449"):
        read_source(labelled)


@pytest.mark.parametrize("module", ["h5py", "scipy.io"])
def test_a_missing_extra_names_the_cure(labelled, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DataError, match="pip install h5py scipy"):
        read_source(labelled)
