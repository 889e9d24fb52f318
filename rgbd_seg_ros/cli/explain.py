"""`rgbd-seg explain`"""

from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import Detail, Model
from rgbd_seg_ros.core.errors import InputError


def explain(
    output: Annotated[Path, typer.Argument(help="The picture to write.")],
    model: Model = "dcanet",
    color: Annotated[
        Path | None, typer.Option(help="A colour image.", show_default="the rendered room")
    ] = None,
    depth: Annotated[Path | None, typer.Option(help="Its depth: 16-bit millimetres.")] = None,
    intrinsics: Annotated[
        tuple[float, float, float, float] | None, typer.Option(metavar="FX FY CX CY")
    ] = None,
    stage: Annotated[int, typer.Option(min=1, max=4, help="The fusion stage to show.")] = 1,
    detail: Detail = "balanced",
) -> None:
    """Draw DCA's and EDCA's response maps, or Z-ACN's sampling grids, for one frame."""
    from rgbd_seg_ros.core.frames import Frame
    from rgbd_seg_ros.core.intrinsics import Intrinsics
    from rgbd_seg_ros.inference.segmenter import Segmenter
    from rgbd_seg_ros.outputs.explanation import explanation
    from rgbd_seg_ros.outputs.picture import save_picture
    from rgbd_seg_ros.sim.room import render_room
    from rgbd_seg_ros.system.image_files import read_color, read_image

    if color and depth and intrinsics:
        frame = Frame(read_color(color), read_image(depth), Intrinsics(*intrinsics))
    elif color or depth or intrinsics:
        raise InputError("Give --color, --depth and --intrinsics together, or none of them.")
    else:
        frame = render_room()
    segmenter = Segmenter(model, detail, "cpu", tuned=False)
    save_picture(output, explanation(segmenter.model.network, frame, segmenter.detail, stage))
    typer.echo(f"Wrote {output}")
