"""The manual and the shipped configuration say what the code does."""

import ast
import re
from dataclasses import asdict
from pathlib import Path

import yaml

from rgbd_seg_ros.node.camera import INPUTS
from rgbd_seg_ros.node.settings import SETTING_NAMES, Settings
from rgbd_seg_ros.streams.cameras import PRESETS
from rgbd_seg_ros.streams.results import IMAGE_OUTPUTS

ROOT = Path(__file__).parents[2]


def table(heading):
    """The code spans of each row of the table under a heading."""
    section = (ROOT / "docs/node.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [
        re.findall("`(.+?)`", line)
        for line in section.split("---|\n")[1].splitlines()
        if line.startswith("|")
    ]


def test_outputs():
    images = [[f"~/{n}", "sensor_msgs/Image", out.encoding] for n, out in IMAGE_OUTPUTS.items()]
    assert table("Outputs") == [*images, ["~/classes", "rgbd_seg_ros/ClassTable"]]


def test_inputs():
    assert [row[0] for row in table("Inputs")] == list(INPUTS.values())


def test_cameras():
    rows = [[preset.name, preset.color, preset.depth, preset.info] for preset in PRESETS]
    assert [row[:4] for row in table("Cameras")] == rows


def test_parameters():
    assert {row[0]: yaml.safe_load(row[1]) for row in table("Parameters")} == asdict(Settings())


def test_launch_arguments():
    # Read, not imported: ROS 2 from PyPI has no launch package.
    source = ast.parse((ROOT / "launch/segmentation.launch.py").read_text())
    constants = {
        line.targets[0].id: ast.literal_eval(line.value)
        for line in source.body
        if isinstance(line, ast.Assign)
    }
    arguments = [*constants["PARAMETERS"], *constants["OPTIONS"]]
    assert [row[0] for row in table("Launch arguments")] == arguments
    assert set(constants["PARAMETERS"]) <= set(SETTING_NAMES)


def test_the_parameter_file_holds_the_defaults():
    text = (ROOT / "config/segmentation.yaml").read_text()
    assert yaml.safe_load(text) == {"/**/segmentation": {"ros__parameters": asdict(Settings())}}
    assert all(preset.name in text for preset in PRESETS)


def test_rviz_shows_topics_that_exist():
    view = yaml.safe_load((ROOT / "config/segmentation.rviz").read_text())
    shown = {display["Topic"]["Value"] for display in view["Visualization Manager"]["Displays"]}
    assert "segmentation/overlay" in shown
    assert shown <= {f"segmentation/{name}" for name in IMAGE_OUTPUTS}
