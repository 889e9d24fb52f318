"""`rgbd-seg eval`"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rgbd_seg_ros.cli.options import as_option, with_settings
from rgbd_seg_ros.cli.progress import track
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import LabelledFrame, Segmentation
from rgbd_seg_ros.pipeline.settings import InputSettings, ModelSettings, PipelineSettings
from rgbd_seg_ros.system.files import refuse_existing
from rgbd_seg_ros.system.parallel import map_ahead

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.segmenter import Segmenter
    from rgbd_seg_ros.pipeline.pipeline import Pipeline

_GUIDES = {"both": ("color", "depth"), "color": ("color",), "depth": ("depth",), "none": ()}


@with_settings("confidence_threshold", "class_groups", "mask_classes")
def evaluate(
    inputs: InputSettings,
    model: ModelSettings,
    labelling: PipelineSettings,
    bag: Annotated[Path, typer.Argument(help="A labelled bag, or a recording with true poses.")],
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
    guides: Annotated[
        str, typer.Option(help="What the labels' borders follow: both, color, depth or none.")
    ] = "both",
) -> None:
    """Score a model's accuracy on a labelled bag, or its steadiness on a recording with poses."""
    from rgbd_seg_ros.bags.labelled import LabelledBag
    from rgbd_seg_ros.evaluation import report
    from rgbd_seg_ros.evaluation.alterations import ALTERATIONS
    from rgbd_seg_ros.evaluation.metrics import Scorer, check_same_classes, format_scores
    from rgbd_seg_ros.evaluation.multi_scale import MULTI_SCALE, label_at_scales
    from rgbd_seg_ros.evaluation.report import Gallery
    from rgbd_seg_ros.pipeline.pipeline import Pipeline
    from rgbd_seg_ros.system.schema import check_choice

    check_choice("--alter", alter, tuple(ALTERATIONS))
    check_choice("--guides", guides, tuple(_GUIDES))
    if json and json == html:
        raise InputError(f"--json and --html are both {json}. Give each a path of its own.")
    for path in filter(None, (json, html)):
        refuse_existing(path)
    tuned = not (plain or multi_scale)
    if not _has_labels(bag):
        if html or multi_scale or alter != "none":
            raise InputError(
                f"--html, --multi-scale and --alter need true labels, which {bag} lacks."
            )
        _score_recording(bag, inputs, model, labelling, tuned, guides, json)
        return
    if inputs != InputSettings():
        raise InputError(f"{bag} is a labelled bag, which takes no input options. Leave them out.")
    frames, segmenter = LabelledBag(bag), _load(model, tuned, guides)
    check_same_classes(segmenter.classes, frames.classes, model.model)
    altered = map(ALTERATIONS[alter], frames)
    results: Iterable[tuple[Any, Segmentation]] = (
        (
            (each, label_at_scales(segmenter.model, segmenter.detail, each, MULTI_SCALE, flip=True))
            for each in altered
        )
        if multi_scale
        else _label_each_alone(
            Pipeline(segmenter, **dict(labelling.changed(steady=False))), altered
        )
    )
    scorer, gallery = Scorer(frames.classes), Gallery()
    for number, (frame, result) in enumerate(track(results, "Scoring", len(frames)), start=1):
        scorer.add(frame, result)
        gallery.add(number, frame, result)

    names = {
        "model": Path(model.model).name,
        "bag": bag.absolute().name,
        "runtime": segmenter.runtime,
    }
    settings = {"detail": segmenter.detail, "alter": alter, "multi_scale": multi_scale}
    settings["guides"] = [] if multi_scale else list(segmenter.guides)
    summary = report.summary(names | settings | {"frames": len(frames)}, scorer, gallery)
    _print_classes(summary["classes"])
    typer.echo(f"\n{model.model}, {segmenter.detail}, {segmenter.runtime}, {len(frames)} frames")
    typer.echo(format_scores(scorer.robot_scores()))
    typer.echo(format_scores(scorer.matrix.scores()))
    if json:
        report.write_json(json, summary)
    if html:
        report.write_html(html, summary, gallery)


def _load(model: ModelSettings, tuned: bool, guides: str) -> "Segmenter":
    from rgbd_seg_ros.pipeline.pipeline import load_segmenter

    segmenter = load_segmenter(model, None if tuned else 1, tuned=tuned)
    segmenter.guides = tuple(each for each in segmenter.guides if each in _GUIDES[guides])
    return segmenter


def _has_labels(path: Path) -> bool:
    from rgbd_seg_ros.bags.labelled import LABEL_TOPIC
    from rgbd_seg_ros.bags.recording import open_recording
    from rgbd_seg_ros.replay.run import is_images

    if is_images(path):
        return False
    with open_recording(path) as recording:
        return any(each.topic == LABEL_TOPIC for each in recording.connections)


def _label_each_alone(
    pipeline: "Pipeline", frames: Iterable[LabelledFrame]
) -> Iterator[tuple[Any, Segmentation]]:
    """The frames are one camera's, so they share its rotation. They show no one scene."""
    turned = map(pipeline.turn, frames)
    for prediction in map_ahead(pipeline.predict, turned, pipeline.segmenter.lanes):
        result = pipeline.finish(prediction)
        yield result.frame, result.segmentation


def _score_recording(
    path: Path,
    inputs: InputSettings,
    model: ModelSettings,
    labelling: PipelineSettings,
    tuned: bool,
    guides: str,
    json: Path | None,
) -> None:
    from rgbd_seg_ros.evaluation.flips import FlipScorer
    from rgbd_seg_ros.evaluation.metrics import format_scores
    from rgbd_seg_ros.evaluation.report import write_json
    from rgbd_seg_ros.pipeline.pipeline import Pipeline
    from rgbd_seg_ros.replay.run import Summary, label_frames, open_source

    scorer, summary = FlipScorer(), Summary(as_option)
    with open_source(path, inputs, track) as frames:
        pipeline = Pipeline(_load(model, tuned, guides), **dict(labelling))
        label_frames(frames, range(len(frames)), pipeline, scorer, track, summary)
    typer.echo("\n".join([*summary.lines(), format_scores(scorer.scores())]))
    if json:
        write_json(
            json,
            {
                "model": Path(model.model).name,
                "frames": summary.labelled,
                "scores": scorer.scores(),
            },
        )


def _print_classes(rows: list[dict[str, Any]]) -> None:
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        shown = "absent" if row["IoU"] is None else f"{row['IoU']:6.2f}"
        typer.echo(f"{row['id']:3}  {row['name']:{width}}  {shown}")
