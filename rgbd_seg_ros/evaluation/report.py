"""An evaluation as JSON, and as one HTML page that needs no other file."""

import base64
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import jinja2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.frames import LabelledFrame, Segmentation
from rgbd_seg_ros.evaluation.metrics import Scorer
from rgbd_seg_ros.outputs.picture import overlay
from rgbd_seg_ros.system.files import atomic_output

_SHOWN = 5
_TEMPLATE = Path(__file__).with_name("report.html.jinja")
_PICTURE_SIDE = 400
_NAMED_CLASSES = 8


class Scored(NamedTuple):
    accuracy: float
    """In percent."""
    number: int
    """In the bag, from 1."""
    frame: LabelledFrame
    result: Segmentation


class Gallery:
    """Keeps the frames that a model labels best and worst."""

    def __init__(self) -> None:
        self._kept: list[Scored] = []

    def add(self, number: int, frame: LabelledFrame, result: Segmentation) -> None:
        if labelled := np.count_nonzero(frame.labels != UNLABELLED):
            accuracy = float(100 * np.count_nonzero(frame.labels == result.labels) / labelled)
            self._kept = sorted([*self._kept, Scored(accuracy, number, frame, result)])
            del self._kept[_SHOWN:-_SHOWN]

    @property
    def worst(self) -> list[Scored]:
        return self._kept[: len(self._kept) // 2]

    @property
    def best(self) -> list[Scored]:
        return self._kept[len(self._kept) // 2 :][::-1]


def summary(settings: dict[str, Any], scorer: Scorer, gallery: Gallery) -> dict[str, Any]:
    matrix = scorer.matrix
    figures = zip(matrix.class_iou(), matrix.class_accuracy(), matrix.counts.sum(1), strict=True)
    return settings | {
        "scores": matrix.scores() | scorer.robot_scores(),
        "classes": [
            {
                "id": entry.id,
                "name": entry.name,
                "color": entry.color,
                "IoU": None if math.isnan(iou) else iou,
                "Acc": None if math.isnan(accuracy) else accuracy,
                "pixels": int(pixels),
            }
            for entry, (iou, accuracy, pixels) in zip(matrix.classes, figures, strict=True)
        ],
        "confusion": matrix.counts.tolist(),
        "worst": [{"frame": each.number, "Acc": each.accuracy} for each in gallery.worst],
        "best": [{"frame": each.number, "Acc": each.accuracy} for each in gallery.best],
    }


def write_json(path: Path, summary: dict[str, Any]) -> None:
    with atomic_output(path) as scratch:
        scratch.write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n")


def write_html(path: Path, summary: dict[str, Any], gallery: Gallery) -> None:
    template = jinja2.Template(_TEMPLATE.read_text("utf-8"), autoescape=True, trim_blocks=True)
    galleries = {"Worst": map(_exhibit, gallery.worst), "Best": map(_exhibit, gallery.best)}
    with atomic_output(path) as scratch:
        scratch.write_text(template.render(summary, galleries=galleries), "utf-8", "replace")


def _exhibit(scored: Scored) -> dict[str, Any]:
    frame, result = scored.frame, scored.result
    areas = np.bincount(np.ravel([frame.labels, result.labels]), minlength=256)
    largest = sorted(result.classes, key=lambda entry: -areas[entry.id])[:_NAMED_CLASSES]
    pictures = {
        "Colour": frame.color,
        "Truth": overlay(frame.color, frame.labels, result.classes),
        "Model": overlay(frame.color, result.labels, result.classes),
    }
    return {
        "scored": scored,
        "classes": [entry for entry in largest if areas[entry.id]],
        "pictures": {title: _jpeg(picture) for title, picture in pictures.items()},
    }


def _jpeg(picture: NDArray[np.uint8]) -> str:
    size = [math.ceil(n * _PICTURE_SIDE / max(picture.shape[:2])) for n in picture.shape[1::-1]]
    small = cv2.resize(picture[..., ::-1], size, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 85))[1]
    return base64.b64encode(data.tobytes()).decode()
