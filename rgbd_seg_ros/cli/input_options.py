"""The options that say how to read a recording, and what to do with its labels."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.stopping import tidy_stop


def _input(help_: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(help=help_, metavar=metavar, rich_help_panel="Input", **more)


def _number(value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise typer.BadParameter("nan is not a number.")
    return value


Camera = Annotated[str, _input("A driver's name, or the start of the camera's topic names.")]
Color = Annotated[str | None, _input("The colour topic.", "TOPIC")]
Depth = Annotated[str | None, _input("The depth topic, file or folder.", "TOPIC|PATH")]
CameraInfo = Annotated[str | None, _input("The colour camera's CameraInfo.", "TOPIC")]
DepthCameraInfo = Annotated[str | None, _input("The depth camera's, to register depth.", "TOPIC")]
MaxTimeOffset = Annotated[
    float | None,
    _input(
        "Most seconds between the stamps of paired colour and depth.",
        min=0,
        max=1,
        callback=_number,
        show_default="0.02",
    ),
]
AssumeRegistered = Annotated[
    bool,
    typer.Option(
        "--assume-registered",
        help="Use depth even if its frame id is not the colour image's.",
        rich_help_panel="Input",
    ),
]
DepthToColor = Annotated[
    str, _input("From depth's frame to colour's, in place of /tf_static.", "'X Y Z QX QY QZ QW'")
]
Pinhole = Annotated[
    tuple[float, float, float, float] | None,
    _input("The colour camera's, in place of CameraInfo or intrinsics.txt.", "FX FY CX CY"),
]
DepthScale = Annotated[
    str | None, _input("The value of one metre in depth files.", "1000|5000|1|sunrgbd")
]
ClassGroups = Annotated[
    str, typer.Option(help="Classes to merge, as in 'floor = floor, floor mat; obstacle = *'.")
]
ConfidenceThreshold = Annotated[
    float,
    typer.Option(
        min=0, max=1, callback=_number, help="Pixels that are less likely than this are unlabelled."
    ),
]


@contextmanager
def replaying() -> Iterator[None]:
    """Stops tidily, and has errors name options where the node's name parameters."""
    from rgbd_seg_ros.replay.wording import in_option_terms

    try:
        with tidy_stop():
            yield
    except InputError as error:
        raise InputError(in_option_terms(str(error))) from error
