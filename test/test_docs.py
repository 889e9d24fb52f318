import re
from dataclasses import fields
from pathlib import Path

import pytest

from rgbd_seg_ros.models.config import FusionConfig, ModelConfig
from rgbd_seg_ros.training.recipe import RECIPES, Augmentation, Loss, Optimizer, Recipe

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def test_the_python_examples_run(capsys):
    label, operators = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S
    )
    exec(label, {})
    assert re.match(r"floor( mat)? \d+ ", capsys.readouterr().out)
    exec(operators, names := {})
    assert names["y"].shape == (2, 32, 30, 40)


def test_every_recipe_and_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text()
    kinds = Recipe, ModelConfig, FusionConfig, Optimizer, Loss, Augmentation
    names = [field.name for kind in kinds for field in fields(kind)]
    names += [path.stem for path in RECIPES.glob("*.yaml")]
    assert [name for name in names if not re.search(rf"[`.]{name}[`.]", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
