"""Scores of a model's labels: Acc, mAcc, mIoU and fwIoU, and those that matter to a robot."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame, Segmentation, depth_at
from rgbd_seg_ros.evaluation.strays import surroundings
from rgbd_seg_ros.inference.floor import floor_channels

_NEIGHBOURHOOD = np.ones((9, 9), np.uint8)
_CONFIDENCE_BINS = 16


class ConfusionMatrix:
    """Rows are true classes, columns predicted ones. Unlabelled pixels count nowhere."""

    def __init__(self, classes: ClassTable) -> None:
        self.classes = classes
        self.counts = np.zeros((len(classes), len(classes)), np.int64)

    def add(self, truth: NDArray[np.uint8], predicted: NDArray[np.uint8]) -> None:
        pairs = truth.astype(np.uint16) << 8 | predicted
        by_id = np.bincount(pairs.ravel(), minlength=256 * 256).reshape(256, 256)
        self.counts += by_id[np.ix_(self.classes.ids, self.classes.ids)]

    def class_iou(self) -> NDArray[np.float64]:
        """In percent. NaN for a class that is neither present nor predicted."""
        right = self.counts.diagonal()
        return _percent(right, self.counts.sum(0) + self.counts.sum(1) - right)

    def class_accuracy(self) -> NDArray[np.float64]:
        """In percent. NaN for a class that is not present."""
        return _percent(self.counts.diagonal(), self.counts.sum(1))

    def scores(self) -> dict[str, float]:
        """In percent. Means leave out the classes for which the figure is undefined."""
        right, present, iou = self.counts.diagonal(), self.counts.sum(1), self.class_iou()
        if not present.any():
            raise DataError(f"Every pixel is unlabelled ({UNLABELLED}). Label some to score them.")
        return {
            "Acc": float(100 * right.sum() / present.sum()),
            "mAcc": float(np.nanmean(self.class_accuracy())),
            "mIoU": float(np.nanmean(iou)),
            "fwIoU": float(np.nansum(iou * present) / present.sum()),
        }


def _percent(part: NDArray[np.int64], whole: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.where(whole > 0, 100 * part / np.maximum(whole, 1), np.nan)


def format_scores(scores: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.2f}" for name, value in scores.items())


def check_same_classes(model: ClassTable, data: ClassTable, model_name: str) -> None:
    ours, theirs = ({(entry.id, entry.name) for entry in table} for table in (model, data))
    if ours != theirs:
        id_, name = min(ours ^ theirs)
        raise DataError(
            f"{model_name} has {len(model)} classes and the bag {len(data)}, and only one of them "
            f"has class {id_} as {name!r}. Use a bag with the model's classes: see "
            "`rgbd-seg convert --classes`."
        )


def near_edges(truth: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The labelled pixels whose neighbourhood holds another class."""
    shifted = truth + np.uint8(1)  # Unlabelled wraps to 0, so it is never the greatest.
    greater = cv2.dilate(shifted, _NEIGHBOURHOOD) > shifted
    smaller = cv2.erode(truth, _NEIGHBOURHOOD) < truth
    return np.asarray((greater | smaller) & (truth != UNLABELLED))


class Scorer:
    """Counts all that the scores need, over any number of frames."""

    def __init__(self, classes: ClassTable) -> None:
        self.matrix = ConfusionMatrix(classes)
        self._edge_pixels = self._right_edge_pixels = self._near_things = self._strays = 0
        self._by_confidence = np.zeros((2, 256), np.int64)  # Wrong pixels, then right ones.

    def add(self, frame: LabelledFrame, result: Segmentation) -> None:
        truth = frame.labels
        self.matrix.add(truth, result.labels)
        right, edges = truth == result.labels, near_edges(truth)
        self._edge_pixels += int(np.count_nonzero(edges))
        self._right_edge_pixels += int(np.count_nonzero(edges & right))
        pairs = (right.astype(np.uint16) << 8 | result.confidence)[truth != UNLABELLED]
        self._by_confidence += np.bincount(pairs, minlength=512).reshape(2, 256)
        metres = depth_at(frame, frame.size)
        for id_, near, behind in surroundings(truth, metres, self.matrix.classes):
            labelled = result.labels == id_
            self._near_things += int(np.count_nonzero(labelled & near))
            self._strays += int(np.count_nonzero(labelled & behind))

    def robot_scores(self) -> dict[str, float]:
        """In percent. Those that these frames or classes leave undefined are left out."""
        counts = self.matrix.counts
        floor = floor_channels(self.matrix.classes)
        pixels, right = self._by_confidence.sum(0), self._by_confidence[1]
        surplus = (pixels * np.arange(256) / 255 - right).reshape(_CONFIDENCE_BINS, -1).sum(1)
        shares = {
            "EdgeAcc": (self._right_edge_pixels, self._edge_pixels),
            "Strays": (self._strays, self._near_things),
            "ObstacleAsFloor": (counts[~floor][:, floor].sum(), counts[~floor].sum() * floor.any()),
            "ECE": (abs(surplus).sum(), pixels.sum()),
        }
        return {name: float(100 * part / whole) for name, (part, whole) in shares.items() if whole}
