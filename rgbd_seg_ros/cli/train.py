"""`rgbd-seg train`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import Bag, Device, Threads
from rgbd_seg_ros.cli.progress import track
from rgbd_seg_ros.system.progress import untracked


def train(
    bag: Bag,
    output: Annotated[Path, typer.Argument(help="The model file to write (.safetensors).")],
    recipe: Annotated[
        str, typer.Option(help="A name from config/recipes, or a YAML file's path.")
    ] = "own-classes",
    start: Annotated[
        str | None,
        typer.Option(
            "--from", help="The trained model to start from.", show_default="the recipe's: dcanet"
        ),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change the recipe, as in epochs=5."),
    ] = None,
    validation: Annotated[
        Path | None,
        typer.Option(help="A labelled bag to validate on.", show_default="a share of BAG"),
    ] = None,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Train a model. After an interruption, the same command goes on from its checkpoint."""
    from rgbd_seg_ros.bags.labelled import LabelledBag
    from rgbd_seg_ros.evaluation.metrics import format_scores
    from rgbd_seg_ros.inference.resources import limit_threads
    from rgbd_seg_ros.training import run
    from rgbd_seg_ros.training.group import join_group
    from rgbd_seg_ros.training.recipe import load_recipe

    settings = load_recipe(recipe, overrides or (), start)
    frames, held_out = LabelledBag(bag), LabelledBag(validation) if validation else None
    limit_threads(threads)
    with join_group(device) as group:
        if not group.leads:
            logging.getLogger("rgbd_seg_ros").setLevel(logging.ERROR)
        shown = track if group.leads else untracked
        model = run.train(frames, settings, output, group, shown, held_out)
    if model.scores:
        typer.echo(f"Held-out frames: {format_scores(model.scores)}")
    if group.leads:
        typer.echo(f"Wrote {output}")
