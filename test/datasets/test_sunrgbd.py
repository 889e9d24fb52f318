import shutil

import cv2
import h5py
import numpy as np
import pytest
from scipy.io import savemat

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.cli.convert import convert
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.datasets.sunrgbd import read_intrinsics

SERVER = "/n/fs/sun3d/data/SUNRGBD"


def labels_of(shape):
    return (np.arange(np.prod(shape)) % 38).astype(np.uint8).reshape(shape)


def write_toolbox(root, train):
    """For the frames under root/SUNRGBD, in the published files' layout."""
    frames, toolbox = root / "SUNRGBD", root / "SUNRGBDtoolbox"
    images = sorted(frames.glob("*/*/image/*.jpg"))
    for folder in ("Metadata", "traintestSUNRGBD"):
        (toolbox / folder).mkdir(parents=True)
    records = [
        (f"{SERVER}/{image.relative_to(frames)}", next(image.parents[1].glob("depth_bfx/*")).name)
        for image in images
    ]
    meta = np.array([records], [("rgbpath", object), ("depthname", object)])
    savemat(toolbox / "Metadata/SUNRGBDMeta.mat", {"SUNRGBDMeta": meta})
    alltrain = np.array([[f"{SERVER}/{folder}" for folder in train]], object)
    savemat(toolbox / "traintestSUNRGBD/allsplit.mat", {"alltrain": alltrain})
    with h5py.File(toolbox / "Metadata/SUNRGBD2Dseg.mat", "w", userblock_size=512) as file:
        references = file.create_dataset("SUNRGBD2Dseg/seglabel", (len(images), 1), h5py.ref_dtype)
        for row, image in enumerate(images):
            labels = labels_of(cv2.imread(str(image)).shape[:2]).T.astype(float)
            references[row, 0] = file.create_dataset(f"#refs#/{row}", data=labels).ref


@pytest.fixture
def root(tmp_path):
    for name, shape in (("kv1/a", (8, 10)), ("kv2/b", (6, 12)), ("xtion/c", (7, 9))):
        folder = tmp_path / "SUNRGBD" / name
        stored = np.full(shape, 1234 << 3, np.uint16)
        stored[0, 0] = (9000 - 8192) << 3 | 1
        for file, image in (
            ("image/1.jpg", np.zeros((*shape, 3), np.uint8)),
            ("depth_bfx/1_abs.png", stored),
        ):
            (folder / file).parent.mkdir(parents=True)
            cv2.imwrite(str(folder / file), image)
        (folder / "intrinsics.txt").write_text(f"{500 + shape[1]} 0 4.5\n0 510 3.5\n0 0 1\n")
    write_toolbox(tmp_path, train=["kv1/a", "xtion//c/"])
    return tmp_path


def test_each_frame_keeps_its_size_and_intrinsics(root):
    convert(source=root, out_folder=root / "out")
    for split, shapes in (("train", [(8, 10), (7, 9)]), ("test", [(6, 12)])):
        bag = LabelledBag(root / "out" / split)
        assert len(bag.classes) == 37
        for frame, shape in zip(bag, shapes, strict=True):
            assert frame.intrinsics.pinhole == (500 + shape[1], 510, 4.5, 3.5)
            assert frame.depth[0, :2].tolist() == [9000, 1234]
            assert np.array_equal(frame.labels, np.where(labels_of(shape), labels_of(shape), 255))


def test_it_has_no_40_classes(root):
    with pytest.raises(InputError, match="one of: 37, 13"):
        convert(source=root, out_folder=root / "out", classes="40")


def test_missing_parts_are_named(root):
    (root / "SUNRGBD/kv2/b/intrinsics.txt").write_text("500 500 4 3")
    with pytest.raises(DataError, match=r"b/intrinsics\.txt must hold"):
        convert(source=root, out_folder=root / "out")
    shutil.rmtree(root / "SUNRGBD/kv1")
    with pytest.raises(DataError, match=r"Cannot read .*kv1/a"):
        convert(source=root, out_folder=root / "out")
    shutil.rmtree(root / "SUNRGBDtoolbox")
    with pytest.raises(DataError, match=r"Unpack SUNRGBDtoolbox\.zip"):
        convert(source=root, out_folder=root / "out")


def test_real_frames_give_the_depth_of_a_room(sample_data, tmp_path):
    (tmp_path / "SUNRGBD/real").mkdir(parents=True)
    for folder in (sample_data / "cameras/sunrgbd").iterdir():
        (tmp_path / "SUNRGBD/real" / folder.name).symlink_to(folder)
    write_toolbox(tmp_path, train=["real/img_0063"])
    convert(source=tmp_path, out_folder=tmp_path / "out")
    for split, fx in (("train", 520.532), ("test", 529.5)):
        (frame,) = LabelledBag(tmp_path / "out" / split)
        assert frame.intrinsics.fx == fx
        assert 300 < frame.depth.min() < np.median(frame.depth) < 5000


def test_a_transposed_camera_matrix_is_refused(tmp_path):
    (tmp_path / "intrinsics.txt").write_text("525 0 0\n0 525 0\n320 240 1\n")
    with pytest.raises(DataError, match="last row is not 0 0 1"):
        read_intrinsics(tmp_path / "intrinsics.txt")
