"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[str, typer.Option(help="dcanet, zacn, dcanet-vitb, or a model file's path.")]
Detail = Annotated[str, typer.Option(metavar="fast|balanced|fine", help="Speed against accuracy.")]
Device = Annotated[
    str, typer.Option(metavar="auto|cpu|cuda|cuda:N", help="Where the network runs.")
]
Threads = Annotated[int | None, typer.Option(help="At most this many CPU threads.")]
Bag = Annotated[Path, typer.Argument(help="A labelled bag, as `rgbd-seg convert` writes.")]
