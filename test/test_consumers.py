"""The files that other programs load say what those programs need."""

from pathlib import Path

import yaml

from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.node.settings import Settings
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.pipeline.result import OUTPUTS

ROOT = Path(__file__).parents[1]


def test_rviz_shows_topics_that_exist():
    view = yaml.safe_load((ROOT / "config/segmentation.rviz").read_text())
    shown = {display["Topic"]["Value"] for display in view["Visualization Manager"]["Displays"]}
    assert "segmentation/overlay" in shown
    assert shown <= {f"segmentation/{name}" for name in OUTPUTS}


def test_the_consumers_configs_suit_the_node_and_its_classes():
    files = {
        path.stem: yaml.safe_load(path.read_text()) for path in ROOT.glob("config/consumers/*")
    }
    nav2, nvblox = (
        Settings(**files[name]["/**/segmentation"]["ros__parameters"])
        for name in ("nav2", "nvblox")
    )
    costmap = files["nav2"]["local_costmap"]["local_costmap"]["ros__parameters"]
    source = costmap["semantic_layer"]["camera"]
    costed = [name for kind in source["class_types"] for name in source[kind]["classes"]]
    assert tuple(costed) == LabelFilter(NYUDV2_CLASSES, nav2.class_groups).classes.names
    assert nvblox.mask_classes in NYUDV2_CLASSES.names
    named = [(entry["label"], entry["name"]) for entry in files["hydra_label_space"]["label_names"]]
    assert named[1:] == [(entry.id, entry.name) for entry in NYUDV2_CLASSES]
