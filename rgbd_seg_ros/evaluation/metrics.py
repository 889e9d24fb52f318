"""Acc, mAcc, mIoU and fwIoU, from one confusion matrix over all frames."""

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable
from rgbd_seg_ros.core.errors import DataError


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
