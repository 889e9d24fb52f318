import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from tiny import CLASSES, block_frame

from rgbd_seg_ros.annotation.class_list import read_class_list
from rgbd_seg_ros.annotation.corrections import import_corrections
from rgbd_seg_ros.annotation.drafts import DraftClasses, draft_sink
from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.replay.source import StoredFrame
from rgbd_seg_ros.system.progress import untracked

NAMES = ("run_0", "run_1")
IDS = np.tile(np.repeat(np.uint8([0, 1, 2, 0]), 16), (48, 1))
EXPECTED = ["background", "cup", "box", "background"]
COLORS = np.uint8([(0, 0, 0), (250, 50, 83), (51, 221, 255)])
LABELMAP = "background:0,0,0::\nbox:51,221,255::\ncup:250,50,83::\n"


class Project:
    """Two drafts for the classes cup and box, in which the model saw a cup everywhere."""

    def __init__(self, root):
        self.root, self.folder, self.labels = root, root / "drafts", root / "corrected"
        self.classes = DraftClasses(CLASSES, read_class_list(self.listing("cup\nbox")))
        with draft_sink(self.folder, root / "run.bag", self.classes) as sink:
            for n in range(2):
                frame, labels = block_frame(n), np.ones((48, 64), np.uint8)
                drafted = LabelledFrame(frame.color, frame.depth, frame.intrinsics, labels)
                sink.write(StoredFrame(str(n), 0, "", None), drafted)

    def listing(self, text):
        (self.root / "list.txt").write_text(text)
        return self.root / "list.txt"

    def paint(self, pixels, palette=None, names=NAMES, folder=""):
        (self.labels / folder).mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(pixels)
        if palette is not None:
            image.putpalette(np.uint8(palette).tobytes())
        for name in names:
            image.save(self.labels / folder / f"{name}.png")

    def take(self, classes=None, accept_drafts=False):
        labels, listing = (
            self.labels if self.labels.exists() else None,
            classes and self.listing(classes),
        )
        import_corrections(
            self.folder, self.root / "bag", labels, listing, accept_drafts, untracked
        )
        return LabelledBag(self.root / "bag")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def stripes(bag, frame=0):
    names = dict(zip(bag.classes.ids, bag.classes.names, strict=True))
    return [names.get(id_) for id_ in list(bag)[frame].labels[0, ::16]]


@pytest.mark.parametrize(
    "pixels", [IDS, IDS.astype(np.uint16), np.dstack([IDS] * 3)], ids=["8 bits", "16 bits", "rgb"]
)
def test_ids(project, pixels):
    project.paint(pixels)
    bag = project.take()
    assert (stripes(bag), bag.classes) == (EXPECTED, project.classes.table)
    frame, original = list(bag)[1], block_frame(1)
    assert np.array_equal(frame.color, original.color)
    assert np.array_equal(frame.depth, original.depth)
    assert frame.intrinsics == original.intrinsics


@pytest.mark.parametrize(
    "palette", [None, [(0, 0, 0), (128, 0, 0), (0, 128, 0)] + [(9, 9, 9)] * 253]
)
def test_255_alone_is_unlabelled(project, palette):
    project.paint(np.where(np.arange(64) < 48, IDS, 255).astype(np.uint8), palette)
    assert stripes(project.take()) == [*EXPECTED[:3], None]


@given(order=st.permutations(range(3)))
def test_a_palette_that_an_editor_renumbered_is_read_by_colour(tmp_path_factory, order):
    project = Project(tmp_path_factory.mktemp("project"))
    project.paint(np.uint8(np.argsort(order))[IDS], project.classes.table.palette[order])
    assert stripes(project.take()) == EXPECTED


def test_what_is_transparent_is_background(project):
    rgba = np.dstack([project.classes.table.palette[IDS], np.full_like(IDS, 255)])
    rgba[IDS == 0] = (9, 9, 9, 0)
    project.paint(rgba)
    assert stripes(project.take()) == EXPECTED


def export_from_cvat(project, labelmap=LABELMAP, names=NAMES):
    project.paint(COLORS[IDS], names=names, folder="SegmentationClass")
    project.paint(COLORS[::-1][IDS], names=names, folder="SegmentationObject")
    (project.labels / "labelmap.txt").write_text(labelmap)
    (project.labels / "ImageSets/Segmentation").mkdir(parents=True)
    (project.labels / "ImageSets/Segmentation/default.txt").write_text("\n".join(NAMES))
    project.labels = project.root / shutil.make_archive(str(project.labels), "zip", project.labels)


def test_cvats_export_keeps_the_drafts_ids_and_its_empty_frames(project):
    export_from_cvat(project, names=NAMES[:1])
    bag = project.take()
    assert (stripes(bag), stripes(bag, 1)) == (EXPECTED, ["background"] * 4)
    assert bag.classes.names == ("background", "cup", "box")


def test_a_class_can_be_added_in_cvat(project):
    export_from_cvat(project, LABELMAP.replace("box", "crate"))
    assert stripes(project.take()) == ["background", "cup", "crate", "background"]


def test_a_list_can_renumber_cvats_classes_and_leave_one_unlabelled(project):
    export_from_cvat(project)
    assert next(iter(project.take("7 Cup\n255 box"))).labels[0, ::16].tolist() == [0, 7, 255, 0]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("cup\nbox", EXPECTED),
        ("background\ncup\nbox\ncable", EXPECTED),
        ("1 cup\n2 box\n3 cable", EXPECTED),
        ("0 wall\n1 cup\n2 box", ["wall", "cup", "box", "wall"]),
    ],
)
def test_lists_that_say_where_they_start(project, classes, expected):
    project.paint(IDS)
    assert stripes(project.take(classes)) == expected


@pytest.mark.parametrize(
    ("pixels", "palette", "classes", "cause"),
    [
        (IDS, None, "wall\ncup\nbox", "'wall' is 0 or 1"),
        (IDS, None, "cup\nbox\nbackground", "'cup' is 0 or 1"),
        (IDS, COLORS, "2 cup #fa3253\n1 box #33ddff", "'box' by its id and 'cup' by its colour"),
        (IDS, COLORS[::-1], None, "renumbered"),
        (IDS * 3, None, None, "run_0.png.*id 3"),
        (COLORS[IDS], None, None, "no class's: 2, such as #"),
        (IDS[:24], None, None, "64x24, but colour is 64x48"),
        (np.sign(IDS) * 255, None, None, "No class is painted"),
        (np.ones_like(IDS), None, None, "still the model's drafts"),
    ],
)
def test_what_could_be_misread_is_refused(project, pixels, palette, classes, cause):
    project.paint(pixels, palette)
    with pytest.raises(DataError, match=cause):
        project.take(classes)
    assert not (project.root / "bag").exists()


def test_drafts_are_taken_only_when_asked(project):
    with pytest.raises(DataError, match="--accept-drafts"):
        project.take()
    with pytest.raises(DataError, match=r"'cup'.*uncorrected draft"):
        project.take("mug\ncrate", accept_drafts=True)
    assert stripes(project.take(accept_drafts=True)) == ["cup"] * 4


def test_our_cvat_archive_reads_back_as_the_drafts(project):
    project.labels = project.folder / "cvat_drafts.zip"
    with pytest.raises(DataError, match="All 2 labels"):
        project.take()


def test_a_frame_needs_its_label_unless_its_image_is_deleted(project):
    project.paint(IDS, names=NAMES[:1])
    with pytest.raises(DataError, match=r"1 of 2 frames, first run_1\.png"):
        project.take()
    (project.folder / "images/run_1.png").unlink()
    assert len(project.take()) == 1


def test_a_huge_label_file_in_an_archive_is_refused_from_its_header(project, monkeypatch):
    project.paint(np.zeros((8, 8200), np.uint8))
    project.labels = project.root / shutil.make_archive(str(project.labels), "zip", project.labels)
    monkeypatch.setattr(PngImagePlugin.PngImageFile, "load", None)
    with pytest.raises(DataError, match=r"run_0\.png.*8200x8 label image is too large"):
        project.take()


def test_a_frame_list_that_is_not_utf8_is_refused(project):
    project.paint(IDS)
    (project.labels / "ImageSets/Segmentation").mkdir(parents=True)
    (project.labels / "ImageSets/Segmentation/default.txt").write_text("run_0", "utf-16")
    with pytest.raises(DataError, match="not UTF-8"):
        project.take()
