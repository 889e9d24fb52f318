"""The segmentation node's parameters."""

import logging
from dataclasses import dataclass, field, fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from rgbd_seg_ros.camera.frames import Alignment
from rgbd_seg_ros.camera.pairing import MAX_OFFSET
from rgbd_seg_ros.camera.topics import AUTO, CAMERA_NAMES, check_camera
from rgbd_seg_ros.camera.transforms import parse_pose
from rgbd_seg_ros.core.errors import InputError

_logger = logging.getLogger(__name__)

_KINDS = {
    str: "text, quoted if it looks like a number",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
}


def _parameter(default: Any, description: str, limits: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"description": description, "limits": limits})


@dataclass(frozen=True)
class Settings:
    camera: str = _parameter(
        AUTO, f"One of {', '.join(CAMERA_NAMES)}, or the start of the camera's topic names."
    )
    model: str = _parameter("dcanet", "A shipped model's name, or the path of a model file.")
    detail: str = _parameter("balanced", "How finely to label: fast, balanced or fine.")
    device: str = _parameter("auto", "Where the model runs: auto, cpu, cuda or cuda:N.")
    threads: int = _parameter(0, "CPU threads for the model; 0 lets it choose.", (0, 1024))
    max_time_offset: float = _parameter(
        MAX_OFFSET, "Most seconds between the stamps of paired colour and depth.", (0.0, 1.0)
    )
    assume_registered: bool = _parameter(
        False, "Use depth even if its frame id is not the colour image's."
    )
    depth_to_color: str = _parameter(
        "", "'x y z qx qy qz qw' from depth's optical frame to colour's, in place of /tf_static."
    )
    steady: bool = _parameter(True, "Keep labels from flickering where the picture stands still.")
    confidence_threshold: float = _parameter(
        0.0, "Pixels that are less likely than this are unlabelled.", (0.0, 1.0)
    )
    class_groups: str = _parameter(
        "", "Classes to merge, as in 'floor = floor, floor mat; person = person; obstacle = *'."
    )
    mask_classes: str = _parameter("", "What ~/mask covers, as in 'chair, sofa'. Empty is person.")
    max_rate: float = _parameter(
        0.0, "Most frames a second to label; 0 is no limit.", (0.0, 1000.0)
    )
    autostart: bool = _parameter(True, "Configure and activate without a lifecycle manager.")

    def alignment(self) -> Alignment:
        pose = parse_pose("depth_to_color", self.depth_to_color) if self.depth_to_color else None
        return Alignment(self.assume_registered, pose)


SETTING_NAMES = tuple(setting.name for setting in fields(Settings))
LIVE_SETTINGS = {"confidence_threshold", "class_groups", "mask_classes", "max_rate"}


def declare_settings(node: Node) -> None:
    """Call after everything else that declares parameters, or those count as unknown."""
    for setting in fields(Settings):
        declare(node, setting.name, setting.default, **setting.metadata)
    # rclpy has no public list of the values that were given but never declared.
    for name in node._parameter_overrides:
        if not node.has_parameter(name):
            _logger.warning(
                "Ignoring the unknown parameter %s. Known: %s.", name, ", ".join(SETTING_NAMES)
            )


def read_settings(node: Node) -> Settings:
    """`Segmenter` checks the model's own settings."""
    settings = Settings(**{name: node.get_parameter(name).value for name in SETTING_NAMES})
    check_camera(settings.camera)
    return settings


def declare(
    node: Node, name: str, default: Any, description: str, limits: tuple[float, float] | None
) -> Any:
    """Declare one parameter, and return its value."""
    descriptor = ParameterDescriptor(description=description)
    wanted = _KINDS[type(default)]
    if limits is not None:
        low, high = limits
        wanted += f", from {low} to {high}"
        if isinstance(default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    given = node._parameter_overrides.get(name)
    if given is not None and type(given.value) is int and type(default) is float:
        node._parameter_overrides[name] = Parameter(name, value=float(given.value))  # 5 for 5.0.
    try:
        return node.declare_parameter(name, default, descriptor).value
    except ParameterException as error:
        raise InputError(
            f"Parameter {name} is {given.value!r}. Give {wanted}. {description}"
        ) from error
