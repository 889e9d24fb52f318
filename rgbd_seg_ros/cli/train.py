"""`rgbd-seg train`"""

from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.evaluate import format_scores
from rgbd_seg_ros.cli.options import Bag, Device
from rgbd_seg_ros.cli.progress import track


def train(
    bag: Bag,
    output: Annotated[Path, typer.Argument(help="The model file to write (.safetensors).")],
    recipe: Annotated[
        str, typer.Option(help="A name from config/recipes, or a YAML file's path.")
    ] = "dcanet-vits-frozen",
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change the recipe, as in epochs=5."),
    ] = None,
    device: Device = "auto",
) -> None:
    """Train a model. After an interruption, the same command goes on from its checkpoint."""
    from rgbd_seg_ros.bags.labelled import LabelledBag
    from rgbd_seg_ros.inference.selection import choose_device
    from rgbd_seg_ros.training import run
    from rgbd_seg_ros.training.recipe import load_recipe

    settings = load_recipe(recipe, overrides or ())
    model = run.train(LabelledBag(bag), settings, output, choose_device(device), track)
    if model.scores:
        typer.echo(f"Held-out frames: {format_scores(model.scores)}")
    typer.echo(f"Wrote {output}")
