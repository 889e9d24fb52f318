"""Settings as a node's ROS parameters."""

import logging
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import yaml
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from rgbd_seg_ros.pipeline.settings import Settings

_logger = logging.getLogger(__name__)
_Settings = TypeVar("_Settings", bound=Settings)
_RANGES = {
    "integer": ("integer_range", IntegerRange, int),
    "number": ("floating_point_range", FloatingPointRange, float),
}


def declare_settings(node: Node, kind: type[_Settings]) -> _Settings:
    """Call after everything else that declares parameters, or those count as unknown."""
    # The settings check their own types, so that 5 serves for 5.0, and a number or auto for both.
    described = {
        name: ParameterDescriptor(description=field.description, dynamic_typing=True)
        for name, field in kind.model_fields.items()
    }
    for name, descriptor in described.items():
        node.declare_parameter(name, kind.model_fields[name].default, descriptor)
    settings = read_settings(node, kind)
    node.set_parameters([Parameter(name, value=value) for name, value in settings])
    for name, schema in kind.model_json_schema()["properties"].items():
        if "maximum" in schema:
            field, span, number = _RANGES[schema["type"]]
            limits = span(from_value=number(schema["minimum"]), to_value=number(schema["maximum"]))
            setattr(described[name], field, [limits])
            node.set_descriptor(name, described[name])
    known = ", ".join(kind.model_fields)
    for name in sorted({*_given_names(node, kind)}):
        if not node.has_parameter(name) and name != "qos_overrides":
            _logger.warning("Ignoring the unknown parameter %s. Known: %s.", name, known)
    return settings


def read_settings(node: Node, kind: type[_Settings]) -> _Settings:
    return kind.parse({name: node.get_parameter(name).value for name in kind.model_fields})


def _given_names(node: Node, kind: type[Settings]) -> Iterator[str]:
    """rclpy silently drops a parameter that is not declared, and a section for another name."""
    own = node.get_fully_qualified_name()
    for flag, value in pairwise(sys.argv):
        if flag in ("-p", "--param"):
            target, _, name = value.partition(":=")[0].rpartition(":")
            yield from [name] if target in ("", node.get_name()) else []
        elif flag == "--params-file":
            sections = dict(_sections(yaml.load(Path(value).read_bytes(), yaml.BaseLoader)))
            mine = {name for key in sections if _matches(key, own) for name in sections[key]}
            yield from mine
            missed = [key for key, names in sections.items() if kind.model_fields.keys() & names]
            if missed and not kind.model_fields.keys() & mine:
                _logger.warning(
                    "Ignoring the section %s of %s, because this node is %s. If the section is "
                    "meant for it, name it /**/%s.",
                    *(", ".join(missed), value, own, node.get_name()),
                )


def _sections(tree: object, path: str = "") -> Iterator[tuple[str, set[str]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters":
            yield path, set(branch)
        else:
            yield from _sections(branch, f"{path}/{key.strip('/')}".rstrip("/"))


def _matches(section: str, node: str) -> bool:
    pattern = re.escape(section).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
    return bool(re.fullmatch(pattern, node))
