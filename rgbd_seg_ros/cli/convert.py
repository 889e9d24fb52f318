"""`rgbd-seg convert`"""

from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.progress import track


def convert(
    source: Annotated[
        Path,
        typer.Argument(
            help="The folder that holds NYUDv2 (train/ and test/, or the official .mat files) "
            "or SUN RGB-D (SUNRGBD/ and SUNRGBDtoolbox/)."
        ),
    ],
    out_folder: Annotated[Path, typer.Argument(help="Gets the bags train/ and test/.")],
    classes: Annotated[
        int | None,
        typer.Option(
            metavar="40|37|13", help="How many classes.", show_default="the data set's own"
        ),
    ] = None,
) -> None:
    """Turn NYUDv2 or SUN RGB-D into labelled bags."""
    from rgbd_seg_ros.bags.convert import convert_source
    from rgbd_seg_ros.bags.sources.detect import read_source

    data = read_source(source)
    convert_source(data, out_folder, classes, track)
    for split, samples in data.splits.items():
        typer.echo(f"Wrote {len(samples)} frames to {out_folder / split}")
