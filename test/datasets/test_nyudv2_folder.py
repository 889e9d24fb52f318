import shutil

import pytest

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.datasets.convert import read_source


def train_indices(root):
    return [sample.load().color[0, 0, 0] for sample in read_source(root).splits["train"]]


@pytest.mark.parametrize(
    "text",
    [
        "0003\n0010\n",
        "10\n3",
        "\ufeff0003\r\n0010\r\n\r\n",
        "# kitchen\n 0003 \n\n0010\t# dark\n0003\n",
    ],
)
def test_a_split_list_chooses_the_frames(nyudv2_folder, text):
    (nyudv2_folder / "train.txt").write_bytes(text.encode())
    assert train_indices(nyudv2_folder) == [3, 10]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"0003\n0004,0010\n", "Line 2 .* one frame number a line"),
        (b"0003\n0005\n", "rgb lacks 1 of the frames, first 0005"),
        (b"\n", "lists no frames"),
        ("0003".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_split_list_is_explained(nyudv2_folder, content, cause):
    (nyudv2_folder / "train.txt").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_source(nyudv2_folder)


def test_stray_files_are_passed_over(nyudv2_folder):
    for name in (".DS_Store", "._0003.png", "Thumbs.db"):
        (nyudv2_folder / "train/rgb" / name).touch()
    assert train_indices(nyudv2_folder) == [3, 4, 10]


def test_a_missing_or_doubled_file_is_found_before_any_work(nyudv2_folder):
    (nyudv2_folder / "test/depth/0002.png").unlink()
    with pytest.raises(DataError, match="depth lacks 1 of the frames, first 0002"):
        read_source(nyudv2_folder)
    shutil.copy(nyudv2_folder / "train/rgb/0003.png", nyudv2_folder / "train/rgb/3.jpg")
    with pytest.raises(DataError, match="same frame"):
        read_source(nyudv2_folder)


@pytest.mark.parametrize("kept", [0, 40])
def test_a_cut_image_is_named(nyudv2_folder, kept):
    file = nyudv2_folder / "train/depth/0004.png"
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(DataError, match=r"0004\.png is cut"):
        train_indices(nyudv2_folder)


def test_the_real_split_has_its_published_sizes(sample_data):
    splits = read_source(sample_data / "nyudv2").splits
    assert {split: len(each) for split, each in splits.items()} == {"train": 795, "test": 654}
