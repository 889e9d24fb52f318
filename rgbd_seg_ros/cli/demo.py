"""`rgbd-seg demo`"""

from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import Detail, Device, Model
from rgbd_seg_ros.system.files import refuse_existing


def demo(
    output: Annotated[
        Path | None,
        typer.Argument(help="The picture to write.", show_default="demo.png, or demo-2.png..."),
    ] = None,
    model: Model = "dcanet",
    detail: Detail = "balanced",
    device: Device = "auto",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the picture if it exists.")
    ] = False,
) -> None:
    """Label a rendered room, and save a picture of colour, depth, labels and objects."""
    from rgbd_seg_ros import Pipeline, Segmenter
    from rgbd_seg_ros.outputs.picture import picture, save_picture, unused_path
    from rgbd_seg_ros.sim.room import render_room

    path = output or Path("demo.png")
    if not overwrite:
        path = output or unused_path(path)
        refuse_existing(path)
    segmenter = Segmenter(model, detail=detail, device=device)
    result = Pipeline(segmenter)(render_room())
    save_picture(path, picture(result.frame, result.segmentation, result.instances), overwrite)
    typer.echo(f"Labelled the room with {model} ({segmenter.runtime}). Wrote {path}")
