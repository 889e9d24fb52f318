"""Recipes as YAML, with changes from the command line."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.models.catalog import full_name
from rgbd_seg_ros.system.files import read_typed_file
from rgbd_seg_ros.system.schema import parse_settings
from rgbd_seg_ros.training.recipe import Recipe

RECIPES = Path(__file__).parents[1] / "recipes"


class _Loader(yaml.SafeLoader):
    """As YAML 1.2 has it: 1e-3 is a number, and a key stands once."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        for key, count in keys.items():
            if count > 1:
                raise InputError(f"`{key}` is set twice. Keep one.")
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), list("-+0123456789.")
)


def load_recipe(recipe: str, overrides: Sequence[str] = ()) -> Recipe:
    """By name or path. Each override is like `optimizer.learning_rate=0.001`."""
    named = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = named.get(full_name(recipe), Path(recipe).expanduser())
    if not path.is_file():
        raise DataError(f"There is no recipe {recipe!r}. Use a path, or one of {', '.join(named)}.")
    try:
        values = yaml.load(read_typed_file(path), _Loader)
        for override in overrides:
            name, equals, value = override.partition("=")
            if not equals:
                raise InputError(f"--set {override} is not NAME=VALUE. Add the value.")
            values = _with(values, name.strip().split("."), yaml.load(value, _Loader))
        return parse_settings(Recipe, values)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise DataError(f"Recipe {path}: {error}") from error


def _with(values: object, keys: list[str], value: object) -> Any:
    if not keys:
        return value
    mapping = values if isinstance(values, dict) else {}
    return mapping | {keys[0]: _with(mapping.get(keys[0]), keys[1:], value)}
