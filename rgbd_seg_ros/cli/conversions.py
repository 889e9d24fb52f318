"""The three things that `rgbd-seg convert` does."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from rgbd_seg_ros.cli.progress import track
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.system.files import refuse_existing

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.segmenter import Segmenter
    from rgbd_seg_ros.replay.source import InputSettings


def draft(
    bag: Path,
    folder: Path,
    settings: "InputSettings",
    count: int,
    classes: str | None,
    class_groups: str,
    load_model: Callable[[], "Segmenter"],
) -> None:
    from rgbd_seg_ros.annotation.class_list import read_class_list
    from rgbd_seg_ros.annotation.drafts import DraftClasses, draft_sink
    from rgbd_seg_ros.annotation.spread import spread_frames
    from rgbd_seg_ros.outputs.label_filter import LabelFilter
    from rgbd_seg_ros.replay.inputs import open_shots
    from rgbd_seg_ros.replay.run import label_shots

    refuse_existing(folder)
    wanted = read_class_list(Path(classes)) if classes else None
    with open_shots(bag, settings, track) as shots:
        indices = spread_frames(shots, count, track)
        segmenter = load_model()
        label_filter = LabelFilter(segmenter.classes, class_groups)
        drafted = DraftClasses(label_filter.classes, wanted)
        with draft_sink(folder, bag, drafted) as sink:
            tally = label_shots(shots, indices, segmenter, label_filter, sink, track)
        typer.echo("\n".join(tally.lines() + shots.notes()))
        typer.echo(f"Wrote {tally.labelled} of the bag's {len(shots)} frames to {folder}")
    if len(indices) < min(count, len(shots)):
        typer.echo("The others that were tried are repeats, or unusable.")
    typer.echo(f"Classes: {', '.join(f'{each.id} {each.name}' for each in drafted.table)}")
    if drafted.undrafted:
        typer.echo(
            f"The model lacks these, so they start unpainted: {', '.join(drafted.undrafted)}"
        )
    typer.echo(
        f"Correct the drafts, then run: rgbd-seg convert {shlex.quote(str(folder))} NEW_BAG "
        "[--labels CVAT_EXPORT.zip]"
    )


def take_back(
    folder: Path, bag: Path, labels: Path | None, classes: str | None, accept_drafts: bool
) -> None:
    from rgbd_seg_ros.annotation.corrections import import_corrections

    class_list = Path(classes) if classes else None
    count, table, present = import_corrections(
        folder, bag, labels, class_list, accept_drafts, track
    )
    width = max(map(len, table.names))
    for entry in table:
        typer.echo(f"{entry.id:3}  {entry.name:{width}}  in {present[entry.id]} frames")
    typer.echo(f"Wrote {count} frames to {bag}")
    typer.echo(f"Train on it with: rgbd-seg train {shlex.quote(str(bag))} my.safetensors")


def data_set(source: Path, folder: Path, classes: str | None) -> None:
    from rgbd_seg_ros.datasets.convert import convert_source, read_source

    data = read_source(source)
    try:
        count = None if classes is None else int(classes)
    except ValueError as error:
        raise InputError(f"--classes is {classes!r}. For a data set, give 40, 37 or 13.") from error
    convert_source(data, folder, count, track)
    for split, samples in data.splits.items():
        typer.echo(f"Wrote {len(samples)} frames to {folder / split}")
