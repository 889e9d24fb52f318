"""The manual's commands."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from rgbd_seg_ros.bags.labelled import LabelledBag, write_labelled_bag
from rgbd_seg_ros.cli.main import app
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.sim.room import render_room
from rgbd_seg_ros.system.image_files import png_bytes

ROOT = Path(__file__).parents[2]


def commands_on(page):
    lines = re.findall(r"^ *rgbd-seg (.+)", (ROOT / page).read_text(), re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """All that the examples name."""
    monkeypatch.chdir(tmp_path)
    room = render_room()
    for name in ("my_bag", "run1", "bags/train", "bags/test"):
        write_labelled_bag(name, [room], NYUDV2_CLASSES)
    Path("frames").mkdir()
    for names in (("color", "depth"), ("c", "d"), ("frames/1", "frames/1_depth")):
        for name, image in zip(names, (room.color, (room.depth * 1000).astype("u2")), strict=True):
            Path(f"{name}.png").write_bytes(png_bytes(image))
    Path("my.safetensors").symlink_to(find_model("dcanet"))
    return tmp_path


@pytest.mark.parametrize(
    "page", ["README.md", "docs/offline.md", "docs/papers.md", "docs/scoring.md"]
)
def test_a_pages_commands_run(page, files, command):
    assert commands_on(page)
    for arguments in commands_on(page):
        before = set(files.iterdir())
        command(*arguments)
        assert set(files.iterdir()) > before, arguments


def test_every_option_that_the_manual_names_exists():
    commands = typer.main.get_command(app).commands
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, rest in re.findall(r"rgbd-seg (\w+)([^`\n#]*)", page.read_text()):
            known = {option for each in commands[name].params for option in each.opts}
            assert set(re.findall(r"--[\w-]+", rest)) <= known, (page.name, name, rest)


def test_the_python_example_on_bags_runs(files):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/bags.md").read_text(), re.S)
    room = render_room()
    room.labels[0, 0] = 4
    Path("bags/train").rename("bags/no_beds")
    write_labelled_bag("bags/train", [render_room(phase=0.5), room], NYUDV2_CLASSES)
    exec(example, {})
    assert len(LabelledBag("bags/beds")) == 1
