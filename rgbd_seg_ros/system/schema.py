"""Turns parsed YAML or JSON into checked dataclasses."""

import dataclasses
import difflib
import reprlib
import sys
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from rgbd_seg_ros.core.errors import InputError

Settings = TypeVar("Settings")

_shown = reprlib.repr  # YAML's aliases can make a few lines into a value of any size.


def parse_settings(kind: type[Settings], values: object) -> Settings:
    return cast("Settings", _parse(kind, values, "the top level"))


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {_shown(value)}. Use one of: {', '.join(map(str, choices))}.")


def _parse(kind: Any, value: Any, name: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        (required,) = set(arguments) - {NoneType}
        return None if value is None else _parse(required, value, name)
    if origin is Literal:
        value = value.strip().lower() if isinstance(value, str) else value
        check_choice(name, value, arguments)
        return value
    if origin is tuple:
        items = _parse(list, value, name)
        if ... not in arguments and len(items) != len(arguments):
            raise InputError(f"{name} is {_shown(value)}. Give {len(arguments)} values.")
        return tuple(_parse(arguments[0], item, name) for item in items)
    if dataclasses.is_dataclass(kind):
        return _parse_fields(kind, _parse(dict, value, name), name)
    if kind is float and type(value) in (int, float) and abs(value) <= sys.float_info.max:
        return float(value)
    if type(value) is not kind or kind is float:
        raise InputError(f"{name} is {_shown(value)}. Give {_KIND_NAMES[kind]}.")
    return value


def _parse_fields(kind: Any, values: dict[str, Any], name: str) -> Any:
    kinds = get_type_hints(kind)
    for key in values.keys() - kinds.keys():
        meant = difflib.get_close_matches(str(key).lower(), kinds, 1) or kinds
        raise InputError(f"{name} has no setting `{key}`. Use {' or '.join(meant)}.")
    for field in dataclasses.fields(kind):
        if field.name not in values and field.default is dataclasses.MISSING:
            raise InputError(f"{name} lacks `{field.name}`. Add it.")
    return kind(**{key: _parse(kinds[key], value, f"`{key}`") for key, value in values.items()})


_KIND_NAMES = {
    bool: "true or false",
    dict: "a mapping of `name: value` lines",
    float: "a finite number",
    int: "a whole number",
    list: "a list",
    str: "text",
}
