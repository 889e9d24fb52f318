from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import CLASSES, distinct_frames, tiny_model

from rgbd_seg_ros import ClassTable, Segmenter, SemanticClass
from rgbd_seg_ros.bags.labelled import LabelledBag, write_labelled_bag
from rgbd_seg_ros.datasets.nyudv2 import read_nyudv2_folder
from rgbd_seg_ros.evaluation.metrics import ConfusionMatrix
from rgbd_seg_ros.models.layers import ClassMerge
from rgbd_seg_ros.models.model_file import load_model, save_model
from rgbd_seg_ros.system.progress import untracked
from rgbd_seg_ros.training.group import Group
from rgbd_seg_ros.training.recipe import load_recipe
from rgbd_seg_ros.training.run import train


def trained(folder, name, frames, classes, *settings):
    write_labelled_bag(folder / f"{name}-bag", frames, classes)
    recipe = load_recipe("own-classes", ["details=[fast]", "holdout=0", *settings])
    bag, group = LabelledBag(folder / f"{name}-bag"), Group(torch.device("cpu"))
    train(bag, recipe, folder / name, group, untracked)
    return folder / name


def table(*names):
    return ClassTable(tuple(SemanticClass(n, name, (n, n, n)) for n, name in enumerate(names)))


def test_merged_probabilities_add_up():
    merge, logits = ClassMerge(3, 2), torch.tensor([0.2, 0.5, 0.3]).log().view(1, 3, 1, 1)
    assert merge(logits).softmax(1).flatten().tolist() == pytest.approx([0.5, 0.5])


def test_old_classes_go_by_name_or_to_background_and_a_result_can_be_taught_again(tmp_path):
    save_model(tiny_model(), tmp_path / "first")
    frames = [replace(f, labels=CLASSES.channels[f.labels]) for f in distinct_frames(4)]
    start = tmp_path / "first"
    for names, owners in (
        (("Background", "Blue_", "cone"), [0, 0, 1, 0, 1, 2]),
        (("background", "cone", "blue"), [0, 0, 2, 0, 2, 1, 0, 1, 2]),
    ):
        start = trained(tmp_path, names[1], frames, table(*names), f"start={start}", "epochs=1")
        assert load_model(start).network.merge.owners.tolist() == owners


def test_a_few_frames_teach_new_classes_and_other_rooms_stay_background(sample_data, tmp_path):
    classes, regrouped = table("background", "seat", "surface"), np.zeros(256, np.uint8)
    regrouped[[0, 5, 6, 7, 14]] = 255, 1, 1, 2, 2
    splits = read_nyudv2_folder(sample_data / "nyudv2").splits
    known, others = (
        [replace(frame, labels=regrouped[frame.labels]) for frame in (s.load() for s in samples)]
        for samples in (splits["train"][::27], splits["test"][::22])
    )
    model = trained(tmp_path, "model", known, classes, "epochs=4", "cached_views=1")
    segmenter, with_some, with_none = Segmenter(model), *map(ConfusionMatrix, [classes] * 2)
    for frame in others:
        matrix = with_some if np.isin(frame.labels, (1, 2)).any() else with_none
        matrix.add(frame.labels, segmenter(frame.color, frame.depth, frame.intrinsics).labels)
    assert with_some.scores()["mIoU"] > 62
    assert with_none.scores()["Acc"] > 98
