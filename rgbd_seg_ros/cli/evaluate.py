"""`rgbd-seg eval`"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from rgbd_seg_ros.cli.options import Bag, Detail, Device, Model, Threads
from rgbd_seg_ros.cli.progress import track
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.system.files import refuse_existing
from rgbd_seg_ros.system.parallel import map_ahead


def evaluate(
    bag: Bag,
    model: Model = "dcanet",
    detail: Detail = "balanced",
    device: Device = "auto",
    threads: Threads = None,
    json: Annotated[Path | None, typer.Option(help="Also write all figures to this file.")] = None,
    html: Annotated[
        Path | None, typer.Option(help="Also write a report with pictures to this file.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Use the plain float32 path.")] = False,
    multi_scale: Annotated[
        bool, typer.Option("--multi-scale", help="Average six scales and their mirror images.")
    ] = False,
    alter: Annotated[
        str, typer.Option(help="Change each frame first, as in no-depth or zoom.")
    ] = "none",
) -> None:
    """Score a model on whole frames: Acc, mAcc, mIoU, fwIoU and each class's IoU, in percent."""
    from rgbd_seg_ros.bags.labelled import LabelledBag
    from rgbd_seg_ros.evaluation import report
    from rgbd_seg_ros.evaluation.alterations import ALTERATIONS
    from rgbd_seg_ros.evaluation.metrics import Scorer, check_same_classes, format_scores
    from rgbd_seg_ros.evaluation.multi_scale import MULTI_SCALE, label_at_scales
    from rgbd_seg_ros.evaluation.report import Gallery
    from rgbd_seg_ros.inference.segmenter import Segmenter
    from rgbd_seg_ros.system.schema import check_choice

    check_choice("--alter", alter, tuple(ALTERATIONS))
    if json and json == html:
        raise InputError(f"--json and --html are both {json}. Give each a path of its own.")
    for path in filter(None, (json, html)):
        refuse_existing(path)
    frames, tuned = LabelledBag(bag), not (plain or multi_scale)
    segmenter = Segmenter(
        model, detail, device, threads=threads, tuned=tuned, lanes=None if tuned else 1
    )
    check_same_classes(segmenter.classes, frames.classes, model)
    label: Callable[[Frame], Segmentation] = (
        partial(label_at_scales, segmenter.model, segmenter.detail, scales=MULTI_SCALE, flip=True)
        if multi_scale
        else lambda frame: segmenter(frame.color, frame.depth, frame.intrinsics)
    )
    scorer, gallery = Scorer(frames.classes), Gallery()
    altered = map(ALTERATIONS[alter], frames)
    results = map_ahead(lambda frame: (frame, label(frame)), altered, segmenter.lanes)
    for number, (frame, result) in enumerate(track(results, "Scoring", len(frames)), start=1):
        scorer.add(frame.labels, result)
        gallery.add(number, frame, result)

    names = {"model": Path(model).name, "bag": bag.absolute().name, "runtime": segmenter.runtime}
    settings = {"detail": segmenter.detail, "alter": alter, "multi_scale": multi_scale}
    summary = report.summary(names | settings | {"frames": len(frames)}, scorer, gallery)
    _print_classes(summary["classes"])
    typer.echo(f"\n{model}, {segmenter.detail}, {segmenter.runtime}, {len(frames)} frames")
    typer.echo(format_scores(scorer.robot_scores()))
    typer.echo(format_scores(scorer.matrix.scores()))
    if json:
        report.write_json(json, summary)
    if html:
        report.write_html(html, summary, gallery)


def _print_classes(rows: list[dict[str, Any]]) -> None:
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        shown = "absent" if row["IoU"] is None else f"{row['IoU']:6.2f}"
        typer.echo(f"{row['id']:3}  {row['name']:{width}}  {shown}")
