"""`rgbd-seg export`"""

from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import Model
from rgbd_seg_ros.core.errors import InputError


def export(
    output: Annotated[Path, typer.Argument(help="The file to write (.safetensors).")],
    model: Model = "dcanet",
) -> None:
    """Write a model with its encoder in one file, for a robot with no network."""
    from rgbd_seg_ros.models.catalog import find_model
    from rgbd_seg_ros.models.model_file import load_model, save_model

    if output.suffix.lower() != ".safetensors":
        raise InputError(f"{output} would hold safetensors. End its name in .safetensors.")
    save_model(load_model(find_model(model)), output, self_contained=True)
    typer.echo(f"Wrote {output}")
