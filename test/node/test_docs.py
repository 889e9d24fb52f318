"""The manual and the shipped configuration say what the code does."""

import ast
import re
import runpy
from pathlib import Path

import yaml

from rgbd_seg_ros.camera.presets import PRESETS
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.node.faults import INPUTS
from rgbd_seg_ros.pipeline.settings import NodeSettings, SimCameraSettings

ROOT = Path(__file__).parents[2]


def table(heading, page="node"):
    """The code spans of each row of the table under a heading."""
    section = (ROOT / f"docs/{page}.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [
        re.findall("`(.+?)`", line)
        for line in section.split("---|\n")[1].splitlines()
        if line.startswith("|")
    ]


def test_outputs():
    outputs = [[f"~/{name}", out.typename.replace("/msg", "")] for name, out in OUTPUTS.items()]
    assert [row[:2] for row in table("Outputs")][: len(outputs)] == outputs


def test_inputs():
    assert [row[0] for row in table("Inputs")] == list(INPUTS.values())


def test_cameras():
    rows = [
        [preset.name, preset.color, preset.depth or preset.unregistered_depth, preset.info]
        for preset in PRESETS
    ]
    assert [row[:4] for row in table("Drivers", "cameras")] == rows


def test_the_simulated_cameras_parameters():
    rows = [[name, str(value)] for name, value in SimCameraSettings()]
    assert [row[:2] for row in table("The simulated camera", "cameras")] == rows


def test_the_parameter_file_and_table_are_those_that_the_settings_give():
    for path, content in runpy.run_path(ROOT / "scripts/write_settings.py")["FILES"].items():
        assert (ROOT / path).read_text() == content(), "Run scripts/write_settings.py"


def test_launch_arguments():
    # Read, not imported: ROS 2 from PyPI has no launch package.
    source = ast.parse((ROOT / "launch/segmentation.launch.py").read_text())
    (options,) = (line.value for line in source.body if ast.unparse(line).startswith("OPTIONS ="))
    assert [row[0] for row in table("Launch arguments")] == [*ast.literal_eval(options)]


def test_the_parameter_file_holds_the_defaults():
    file = yaml.safe_load((ROOT / "config/segmentation.yaml").read_text())
    assert file == {"/**/segmentation": {"ros__parameters": dict(NodeSettings())}}
