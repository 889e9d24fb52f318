"""`rgbd-seg doctor`"""

import sys
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import Device, Model, with_settings
from rgbd_seg_ros.core.errors import missing_module_message
from rgbd_seg_ros.pipeline.settings import CameraSettings


@with_settings()
def doctor(
    camera: CameraSettings,
    model: Model = "dcanet",
    device: Device = "auto",
    seconds: Annotated[float, typer.Option(min=1, help="How long to watch the camera.")] = 8,
) -> None:
    """Check the install, the GPU and the live camera, and say what to change."""
    camera_report: tuple[list[str], list[str]]
    # ROS comes first: its PyPI build starts the interpreter again when it is imported.
    try:
        import rgbd_seg_ros.msg  # noqa: F401
        from rgbd_seg_ros.node.doctor import examine_camera
    except ModuleNotFoundError as error:
        fix = "Source ROS 2, run `make robot`, then `source scripts/env.sh`."
        camera_report = [], [f"The node cannot run: {error}. {fix}"]
    else:
        camera_report = examine_camera(camera, seconds)
    try:
        from rgbd_seg_ros.inference.health import examine_install

        install_report = examine_install(model, device)
    except ModuleNotFoundError as error:
        install_report = [], [missing_module_message(error)]

    typer.echo(f"ok   Python {sys.version.split()[0]} at {sys.executable}")
    for seen, problems in (install_report, camera_report):
        for line in [f"ok   {text}" for text in seen] + [f"FIX  {text}" for text in problems]:
            typer.echo(line)
    if install_report[1] or camera_report[1]:
        raise typer.Exit(1)
