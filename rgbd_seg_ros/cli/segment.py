"""`rgbd-seg segment`"""

import time
from pathlib import Path
from typing import Annotated

import typer

from rgbd_seg_ros.cli.options import as_option, with_settings
from rgbd_seg_ros.cli.progress import track
from rgbd_seg_ros.pipeline.settings import InputSettings, ModelSettings, PipelineSettings

MOSTLY_FAILED = 3
"""The exit status when an output was written, but most frames are not in it."""


@with_settings()
def segment(
    inputs: InputSettings,
    model: ModelSettings,
    labelling: PipelineSettings,
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A bag, a colour image or a folder of images.")
    ],
    output: Annotated[
        Path, typer.Argument(help="A new folder, an .mp4 or .avi video, or a .ply map.")
    ],
    format_: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="bag|png|video|map",
            help="What to write.",
            show_default="a bag for a bag, PNGs for images",
        ),
    ] = None,
    topics: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...|all",
            help="Which of the node's outputs to write, as in label,points.",
            show_default="all but points; as PNGs, label and overlay",
        ),
    ] = None,
    keep_input: Annotated[
        bool, typer.Option("--keep-input", help="Copy the input's topics too.")
    ] = False,
    voxel_size: Annotated[
        float, typer.Option(min=0.005, max=1, help="For a map: the side of a voxel, in metres.")
    ] = 0.03,
) -> None:
    """Label every frame of a bag or of images, as the node would. Needs no ROS."""
    from rgbd_seg_ros.pipeline.pipeline import Pipeline, load_segmenter
    from rgbd_seg_ros.replay.run import Summary, label_frames, open_source
    from rgbd_seg_ros.replay.sinks.choice import choose_output

    choice, summary = choose_output(source, output, format_, topics, keep_input), Summary(as_option)
    with open_source(source, inputs, track) as frames:
        segmenter = load_segmenter(model, lanes=None if len(frames) > 1 else 1)
        pipeline, started = Pipeline(segmenter, **dict(labelling)), time.monotonic()
        with choice.open(frames, pipeline, voxel_size) as sink:
            label_frames(frames, range(len(frames)), pipeline, sink, track, summary)
        rate = summary.labelled / (time.monotonic() - started)
        typer.echo("\n".join(summary.lines() + frames.notes()))
    typer.echo(f"Wrote {output}: {rate:.1f} frames a second, {model.model}, {segmenter.runtime}")
    if 2 * summary.labelled < len(frames):
        typer.echo(f"Most frames failed, so the exit status is {MOSTLY_FAILED}.", err=True)
        raise typer.Exit(MOSTLY_FAILED)
