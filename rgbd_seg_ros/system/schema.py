"""Checks parsed YAML or JSON with pydantic, and names the setting that is wrong."""

import difflib
import reprlib
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from rgbd_seg_ros.core.errors import InputError

Settings = TypeVar("Settings")

CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)
"""The config of a class of settings. Plain dataclasses get it by themselves."""
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if type(value) is str else value)
"""Annotates a `Literal` of lower-case words."""
# Strict, or YAML's `yes` would count as 1.
Whole = Annotated[int, Field(strict=True)]
Number = Annotated[float, Field(strict=True)]

_shown = reprlib.repr  # YAML's aliases can make a few lines into a value of any size.


def parse_settings(kind: type[Settings], values: object) -> Settings:
    """Make a dataclass or a pydantic model from plain values, or raise `InputError`."""
    try:  # An adapter takes a config only for a type that has none of its own, such as a list.
        adapter = TypeAdapter(list[kind], config=CHECKED)  # type: ignore[valid-type]
        return adapter.validate_python([values])[0]
    except ValidationError as error:
        raise InputError(_explain(kind, values, error.errors())) from None


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {_shown(value)}. Use one of: {', '.join(map(str, choices))}.")


def _explain(kind: Any, value: Any, faults: list[Any]) -> str:
    first = faults[0]
    if first["type"] == "value_error":  # One of our own checks, which has its own message.
        return str(first["ctx"]["error"])
    path: list[str] = []
    for key in first["loc"][1:]:
        if isinstance(value, dict) and hasattr(kind, "__annotations__"):
            path.append(str(key))
            if key not in (known := get_type_hints(kind)):
                names = getattr(kind, "model_fields", known)
                meant = difflib.get_close_matches(str(key).lower(), names, 1) or names
                return f"There is no setting `{'.'.join(path)}`. Use {' or '.join(meant)}."
            kind = (*get_args(known[key]), known[key])[0]  # What an optional or a tuple holds.
        elif isinstance(value, list) and isinstance(key, int):
            path.append(str(key))
        else:
            break  # The rest names a member of a union.
        try:
            value = value[key]
        except LookupError:
            return f"`{'.'.join(path)}` is missing. Add it."
    here = slice(len(path) + 1)
    rules = dict.fromkeys(each["msg"] for each in faults if each["loc"][here] == first["loc"][here])
    name = f"`{'.'.join(path)}`" if path else "The top level"
    return f"{name} is {_shown(value)}. {', or: '.join(rules)}."
