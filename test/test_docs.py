import ast
import re
from dataclasses import fields
from pathlib import Path

import pytest
from safetensors import safe_open

from rgbd_seg_ros.core.nyudv2 import LABEL_SETS
from rgbd_seg_ros.evaluation.alterations import ALTERATIONS
from rgbd_seg_ros.models.config import FusionConfig, ModelConfig
from rgbd_seg_ros.models.model_file import Header, parse_header
from rgbd_seg_ros.training.recipe import RECIPES, Augmentation, Loss, Optimizer, Recipe

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "rgbd_seg_ros"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def test_the_python_examples_run(capsys):
    label, stream, stages, operators = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S
    )
    exec(label, names := {})
    assert re.match(r"floor( mat)? \d+ ", capsys.readouterr().out)
    exec(stream, names)
    printed = capsys.readouterr().out.splitlines()
    assert {line.split()[0] for line in printed} == {"floor", "obstacle"}
    exec(stages, names)
    assert names["steady"].labels.shape == (480, 640)
    exec(operators, names := {})
    assert names["y"].shape == (2, 32, 30, 40)


def test_the_classes_are_those_of_the_shipped_models():
    page = (ROOT / "docs/classes.md").read_text()
    rows = re.findall(r"^\| (\d+) \| `(.+)` \| (\d+), (\d+), (\d+) \|(?: (.+) \|)?$", page, re.M)
    few = LABEL_SETS[13]
    among_few = [few.classes.names[id_ - 1] for id_ in few.ids] + [""] * len(few.classes)
    for weights in (PACKAGE / "models/weights").glob("*.safetensors"):
        with safe_open(weights, "np") as file:
            shipped = parse_header(Header, file.metadata(), weights).classes
        assert rows == [
            (str(each.id), each.name, *map(str, each.color), joined)
            for each, joined in zip([*shipped, *few.classes], among_few, strict=True)
        ]
    assert len(rows) == 40 + 13


def test_every_alteration_is_documented():
    page = (ROOT / "docs/scoring.md").read_text()
    assert [name for name in ALTERATIONS if f"`{name}`" not in page] == []


def test_every_recipe_and_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text()
    kinds = Recipe, ModelConfig, FusionConfig, Optimizer, Loss, Augmentation
    names = [field.name for kind in kinds for field in fields(kind)]
    names += [path.stem for path in RECIPES.glob("*.yaml")]
    assert [name for name in names if not re.search(rf"[`.]{name}[`.]", page)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {"", *(re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / path if path else page
        assert anchor in anchors(target) if anchor else target.exists(), (path, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES if f"({page.relative_to(ROOT)})" not in readme] == [
        ROOT / "README.md"
    ]


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_paths_that_a_maintainer_is_given_exist(page):
    paths = re.findall(r"`([\w.]+/[\w/.]*)`", (ROOT / page).read_text())
    assert [p for p in paths if not (ROOT / p).exists() and not (PACKAGE / p).exists()] == []


def test_the_steps_of_the_architecture_page_are_where_it_says():
    page = (ROOT / "docs/architecture.md").read_text()
    steps = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page, re.M)
    assert len(steps) > 5
    for name, path in steps:
        assert re.search(rf"^(class|def) {name}\b", (PACKAGE / path).read_text(), re.M), name


def test_the_messages_to_look_up_are_the_ones_that_are_printed():
    trees = (ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py"))
    texts = "\n".join(
        str(node.value) for tree in trees for node in ast.walk(tree) if type(node) is ast.Constant
    )
    quoted = re.findall(r'"(.+?)"', (ROOT / "docs/troubleshooting.md").read_text())
    assert len(quoted) > 15
    assert [message for message in quoted if message not in texts] == []
