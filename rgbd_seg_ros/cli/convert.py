"""`rgbd-seg convert`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import as_option, with_settings
from rgbd_seg_ros.cli.progress import track
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.pipeline.settings import InputSettings, ModelSettings, PipelineSettings
from rgbd_seg_ros.system.files import refuse_existing

_USUAL_FRAMES = 30


@with_settings("steady", "confidence_threshold", "mask_classes")
def convert(
    inputs: InputSettings,
    model: ModelSettings,
    labelling: PipelineSettings,
    source: Annotated[
        Path,
        typer.Argument(
            help="A camera's bag; a folder of drafts that were made from one; or the folder that "
            "holds NYUDv2 or SUN RGB-D."
        ),
    ],
    out_folder: Annotated[
        Path,
        typer.Argument(help="Gets the drafts, the labelled bag, or the bags train/ and test/."),
    ],
    classes: Annotated[
        str | None,
        typer.Option(
            metavar="LIST|40|37|13",
            help="Your classes, in YAML, CSV or plain text. For a data set, how many.",
            show_default="the model's, the drafts' or the data set's own",
        ),
    ] = None,
    frames: Annotated[
        int | None, typer.Option(min=1, help="How many to draft.", show_default=str(_USUAL_FRAMES))
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="Corrected PNGs: a folder or a zip.", show_default="SOURCE/labels"),
    ] = None,
    accept_drafts: Annotated[
        bool, typer.Option("--accept-drafts", help="Take labels even if none was corrected.")
    ] = False,
) -> None:
    """Draft labels for a bag's frames, and make labelled bags of corrected ones or of data sets."""
    from rgbd_seg_ros.annotation.folder import is_draft_folder
    from rgbd_seg_ros.bags.storage.files import is_bag

    corrected = is_draft_folder(source)
    recorded = not corrected and is_bag(source)
    if not corrected and (labels or accept_drafts):
        raise InputError(
            f"{source} is no folder of drafts, which --labels and --accept-drafts are for. Give "
            "the folder that `rgbd-seg convert BAG FOLDER` made."
        )
    if not recorded and (frames or labelling != PipelineSettings() or inputs != InputSettings()):
        raise InputError(
            f"{source} is no bag, which --frames, --class-groups and the input options are for. "
            "Check the path, or leave them out."
        )
    if corrected:
        _take_back(source, out_folder, labels, classes, accept_drafts)
    elif recorded:
        _draft(source, out_folder, frames or _USUAL_FRAMES, classes, inputs, model, labelling)
    else:
        _data_set(source, out_folder, classes)


def _draft(
    bag: Path,
    folder: Path,
    count: int,
    classes: str | None,
    inputs: InputSettings,
    model: ModelSettings,
    labelling: PipelineSettings,
) -> None:
    from rgbd_seg_ros.annotation.class_list import read_class_list
    from rgbd_seg_ros.annotation.drafts import DraftClasses, draft_sink
    from rgbd_seg_ros.annotation.spread import spread_frames
    from rgbd_seg_ros.pipeline.pipeline import Pipeline, load_segmenter
    from rgbd_seg_ros.replay.run import Summary, label_frames, open_source

    refuse_existing(folder)
    wanted, summary = read_class_list(Path(classes)) if classes else None, Summary(as_option)
    with open_source(bag, inputs, track) as frames:
        indices = spread_frames(frames, count, track)
        pipeline = Pipeline(load_segmenter(model), **dict(labelling.changed(steady=False)))
        drafted = DraftClasses(pipeline.label_filter.classes, wanted)
        with draft_sink(folder, bag, drafted) as sink:
            label_frames(frames, indices, pipeline, sink, track, summary)
        typer.echo("\n".join(summary.lines() + frames.notes()))
        typer.echo(f"Wrote {summary.labelled} of the bag's {len(frames)} frames to {folder}")
    if len(indices) < min(count, len(frames)):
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


def _take_back(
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


def _data_set(source: Path, folder: Path, classes: str | None) -> None:
    from rgbd_seg_ros.datasets.convert import convert_source, read_source

    data = read_source(source)
    try:
        count = None if classes is None else int(classes)
    except ValueError as error:
        raise InputError(f"--classes is {classes!r}. For a data set, give 40, 37 or 13.") from error
    convert_source(data, folder, count, track)
    for split, samples in data.splits.items():
        typer.echo(f"Wrote {len(samples)} frames to {folder / split}")
