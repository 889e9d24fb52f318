"""The files that other programs load say what those programs need."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.pipeline.settings import NodeSettings as Settings

ROOT = Path(__file__).parents[1]


def load(name):
    return yaml.safe_load((ROOT / "config" / name).read_text())


def node_settings(consumer):
    return Settings(**load(f"consumers/{consumer}.yaml")["/**/segmentation"]["ros__parameters"])


RVIZ = load("segmentation.rviz")["Visualization Manager"]
COSTMAP = load("consumers/nav2.yaml")["local_costmap"]["local_costmap"]["ros__parameters"]
SOURCE = COSTMAP["semantic_layer"]["camera"]
COSTS = {name: SOURCE[kind] for kind in SOURCE["class_types"] for name in SOURCE[kind]["classes"]}


def test_rviz_shows_topics_that_exist():
    shown = {display["Topic"]["Value"] for display in RVIZ["Displays"]}
    assert "segmentation/overlay" in shown
    assert shown <= {f"segmentation/{name}" for name in OUTPUTS}


def test_rviz_opens_on_the_cameras_own_view_upright():
    view = RVIZ["Views"]["Current"]
    assert view["Class"] == "rviz_default_plugins/Orbit"
    yaw, pitch = view["Yaw"], view["Pitch"]
    assert abs(pitch) <= np.pi / 2 - 0.001  # rviz's limit.
    # An orbit's eye lies on a sphere around the focal point, and keeps +z as far up as it can.
    backward = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    eye = [view["Focal Point"][axis] for axis in "XYZ"] + view["Distance"] * backward
    up = [0, 0, 1] - backward[2] * backward
    assert eye == pytest.approx([0, 0, -0.5], abs=0.01)
    assert -backward == pytest.approx([0, 0, 1], abs=0.01)
    assert up / np.linalg.norm(up) == pytest.approx([0, -1, 0], abs=0.01)


def test_nav2_keeps_the_users_own_layers_when_merged():
    assert list(COSTMAP) == ["semantic_layer"]


def test_nav2_has_a_cost_for_each_class_that_the_node_gives():
    groups = node_settings("nav2").class_groups
    assert tuple(COSTS) == LabelFilter(NYUDV2_CLASSES, groups).classes.names


@pytest.mark.parametrize(
    ("points", "cost"),
    [
        (["floor"], 0),
        (["unlabelled", "floor"], 0),
        (["unlabelled", "obstacle", "floor"], 254),
        (["floor", "person"], 254),
    ],
)
def test_nav2_gives_a_tile_the_cost_of_what_stands_on_it(points, cost):
    # The layer's rule: the first point with the highest max_cost wins, and an unknown class has 0.
    winner = COSTS[max(points, key=lambda name: COSTS.get(name, {"max_cost": 0})["max_cost"])]
    most_samples = SOURCE["tile_map_decay_time"] * 1000
    for samples in (1, most_samples):
        assert (
            winner["max_cost" if samples >= winner["samples_to_max_cost"] else "base_cost"] == cost
        )


def test_nvblox_is_set_to_take_masks_of_people():
    nvblox = load("consumers/nvblox.yaml")["/**/nvblox_node"]["ros__parameters"]
    assert nvblox == {"use_segmentation": True, "mapping_type": "human_with_static_tsdf"}
    assert node_settings("nvblox").mask_classes in NYUDV2_CLASSES.names


def test_hydras_label_space_holds_the_classes():
    names = load("consumers/hydra_label_space.yaml")["label_names"]
    named = [(entry["label"], entry["name"]) for entry in names]
    assert named[1:] == [(entry.id, entry.name) for entry in NYUDV2_CLASSES]


def test_the_notice_gives_the_terms_of_the_code_and_of_the_training_data():
    notice = " ".join((ROOT / "NOTICE").read_text().split())
    assert "The code of this package is licensed under the Apache License, Version 2.0." in notice
    assert "We know of no stated terms of use for NYU Depth v2" in notice
