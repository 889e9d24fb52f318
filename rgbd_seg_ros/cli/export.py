"""`rgbd-seg export`"""

from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import Model
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import MAX_SIDE, check_size
from rgbd_seg_ros.inference.detail import parse_detail

Side = Annotated[int, typer.Option(min=1, max=MAX_SIDE, help="For ONNX: the camera's, in pixels.")]


def export(
    output: Annotated[Path, typer.Argument(help="The file to write: .safetensors or .onnx.")],
    model: Model = "dcanet",
    detail: Annotated[
        str, typer.Option(metavar="fast|balanced|fine", help="For ONNX, which holds one.")
    ] = "balanced",
    width: Side = 640,
    height: Side = 480,
) -> None:
    """Write a model with its encoder in one file, for a robot with no network or for TensorRT."""
    from rgbd_seg_ros.inference.runtimes.onnx.export import export_onnx
    from rgbd_seg_ros.models.catalog import find_model
    from rgbd_seg_ros.models.model_file import is_onnx, load_model, save_model

    if is_onnx(output):
        check_size(height, width)
        export_onnx(load_model(find_model(model)), output, (height, width), parse_detail(detail))
    elif output.suffix.lower() == ".safetensors":
        save_model(load_model(find_model(model)), output, self_contained=True)
    else:
        raise InputError(f"{output} names no format. End its name in .safetensors or .onnx.")
    typer.echo(f"Wrote {output}")
