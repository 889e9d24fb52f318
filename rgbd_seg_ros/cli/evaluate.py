"""`rgbd-seg eval`"""

import math
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rgbd_seg_ros.cli.options import Bag, Detail, Device, Model, Threads
from rgbd_seg_ros.cli.progress import track

if TYPE_CHECKING:
    from rgbd_seg_ros.evaluation.metrics import Labeller


def format_scores(scores: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.2f}" for name, value in scores.items())


def evaluate(
    bag: Bag,
    model: Model = "dcanet",
    detail: Detail = "balanced",
    device: Device = "auto",
    threads: Threads = None,
    plain: Annotated[bool, typer.Option("--plain", help="Use the plain float32 path.")] = False,
    multi_scale: Annotated[
        bool, typer.Option("--multi-scale", help="Average six scales and their mirror images.")
    ] = False,
    alter: Annotated[
        str,
        typer.Option(
            metavar="none|no-depth|zoom|zoom-fixed-focal", help="Change each frame first."
        ),
    ] = "none",
) -> None:
    """Score a model on whole frames: Acc, mAcc, mIoU, fwIoU and each class's IoU, in percent."""
    from rgbd_seg_ros.bags.labelled import LabelledBag
    from rgbd_seg_ros.core.settings import check_choice
    from rgbd_seg_ros.evaluation.alterations import ALTERATIONS
    from rgbd_seg_ros.evaluation.metrics import check_same_classes, score
    from rgbd_seg_ros.evaluation.multi_scale import MULTI_SCALE, label_at_scales
    from rgbd_seg_ros.inference.segmenter import Segmenter

    check_choice("--alter", alter, tuple(ALTERATIONS))
    frames = LabelledBag(bag)
    segmenter = Segmenter(model, detail, device, threads=threads, tuned=not (plain or multi_scale))
    check_same_classes(segmenter.classes, frames.classes, model)
    label: Labeller = (
        partial(label_at_scales, segmenter.model, segmenter.detail, scales=MULTI_SCALE, flip=True)
        if multi_scale
        else lambda frame: segmenter(frame.color, frame.depth, frame.intrinsics).labels
    )
    altered = map(ALTERATIONS[alter], frames)
    matrix = score(label, track(altered, "Scoring", len(frames)), frames.classes)

    width = max(map(len, frames.classes.names))
    for entry, iou in zip(frames.classes, matrix.class_iou(), strict=True):
        shown = "absent" if math.isnan(iou) else f"{iou:6.2f}"
        typer.echo(f"{entry.id:3}  {entry.name:{width}}  {shown}")
    typer.echo(f"\n{model}, {detail}, {segmenter.runtime}, {len(frames)} frames")
    typer.echo(format_scores(matrix.scores()))
