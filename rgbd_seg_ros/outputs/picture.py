"""Pictures for people: the overlay, and colour, depth, labels and objects above a legend."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable, Color
from rgbd_seg_ros.core.depth import depth_in_metres
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.system.files import atomic_output

Image = NDArray[np.uint8]
Panel = tuple[str, Image]

_PANEL_SIDE = 640
_GAP = 12
_LINE = 48
_SWATCH = 26
_SPECK_SHARE = 0.001
PAPER: Color = (250, 250, 250)
INK: Color = (36, 40, 46)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_DUPLEX, 0.85


def picture(frame: Frame, segmentation: Segmentation, instances: NDArray[np.uint16]) -> Image:
    """RGB. The legend lists the classes present, largest first, but for mere specks."""
    # Under grey, each class keeps the hue that the legend shows.
    grey = cv2.cvtColor(cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    labels = overlay(np.asarray(grey), segmentation.labels, segmentation.classes)
    objects = _named_outlines(frame.color, segmentation, instances)
    rows = [("Colour", frame.color), depth_panel(frame)], [("Labels", labels), ("Objects", objects)]
    image = np.vstack([*map(panel_row, rows)])
    return np.vstack([image, *legend(segmentation.labels, segmentation.classes, image.shape[1])])


def _named_outlines(
    color: Image, segmentation: Segmentation, instances: NDArray[np.uint16]
) -> Image:
    image, classes, names = color.copy(), segmentation.classes, []
    for id_ in np.unique(instances[instances > 0]):
        mask = (instances == id_).view(np.uint8)
        votes = np.bincount(segmentation.labels[mask > 0], minlength=256)[list(classes.ids)]
        kind, (left, top, _, _) = classes.entries[votes.argmax()], cv2.boundingRect(mask)
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(image, outlines, -1, kind.color, 2, cv2.LINE_AA)
        names.append((f"{kind.name} {id_}", (left, max(top - 6, 14))))
    for name, place in names:
        write_tag(image, name, place)
    return image


def write_tag(image: Image, text: str, place: Sequence[int]) -> None:
    """Small text on a patch of paper. `place` is the left end of its line."""
    ((width, height), below), (left, line) = cv2.getTextSize(text, _FONT, 0.5, 1), place
    cv2.rectangle(image, (left, line - height), (left + width, line + below), PAPER, cv2.FILLED)
    cv2.putText(image, text, place, _FONT, 0.5, INK, 1, cv2.LINE_AA)


def panel_row(panels: list[Panel]) -> Image:
    """Side by side under their titles, all in the first one's shape."""
    shape = panels[0][1].shape[:2]
    height, width = (max(1, round(side * _PANEL_SIDE / max(shape))) for side in shape)
    row = _paper(_LINE + height + _GAP, _GAP + len(panels) * (width + _GAP))
    for index, (title, image) in enumerate(panels):
        left = _GAP + index * (width + _GAP)
        _write(row, title, left)
        resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        row[_LINE : _LINE + height, left : left + width] = resized
    return row


def save_picture(path: Path, array: Image, overwrite: bool = False) -> None:
    """The suffix chooses the format."""
    if not cv2.haveImageWriter(path.suffix):
        raise DataError(f"{path} names no picture format. End it in .png or .jpg.")
    _, data = cv2.imencode(path.suffix, cv2.cvtColor(array, cv2.COLOR_RGB2BGR))
    with atomic_output(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(data.tobytes())


def unused_path(path: Path) -> Path:
    """The first of name.png, name-2.png, name-3.png... that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))


def depth_panel(frame: Frame) -> Panel:
    """Near is bright, and holes are black."""
    metres = np.zeros(()) if frame.depth is None else depth_in_metres(frame.depth)
    holes = metres == 0
    if holes.all():
        return "No depth", np.zeros_like(frame.color)
    near, far = np.percentile(metres[~holes], [1, 99])
    shades = np.interp(metres, (near, far), (255, 40)).astype(np.uint8)
    image = cv2.cvtColor(cv2.applyColorMap(shades, cv2.COLORMAP_MAGMA), cv2.COLOR_BGR2RGB)
    image[holes] = 0
    return f"Depth, {near:.1f} to {far:.1f} m", np.asarray(image)


def legend(labels: Image, classes: ClassTable, width: int) -> list[Image]:
    areas = np.bincount(labels.ravel(), minlength=256)
    speck = _SPECK_SHARE * labels.size
    present = [entry for entry in classes if areas[entry.id] > speck]
    lines: list[Image] = []
    left = width
    for entry in sorted(present, key=lambda entry: -areas[entry.id]):
        length = _SWATCH + _GAP + cv2.getTextSize(entry.name, _FONT, _FONT_SCALE, 1)[0][0]
        if left + length > width - _GAP:
            lines.append(_paper(_LINE, width))
            left = _GAP
        top = (_LINE - _SWATCH) // 2
        corners = (left, top), (left + _SWATCH, top + _SWATCH)
        cv2.rectangle(lines[-1], *corners, entry.color, cv2.FILLED)
        cv2.rectangle(lines[-1], *corners, INK)
        _write(lines[-1], entry.name, left + _SWATCH + _GAP)
        left += length + 2 * _GAP
    return lines


def _paper(height: int, width: int) -> Image:
    return np.full((height, width, 3), PAPER, np.uint8)


def _write(image: Image, text: str, left: int) -> None:
    """On the image's first line."""
    cv2.putText(image, text, (left, 2 * _LINE // 3), _FONT, _FONT_SCALE, INK, 1, cv2.LINE_AA)


OPACITY = 0.6


def overlay(
    color: NDArray[np.uint8], labels: NDArray[np.uint8], classes: ClassTable
) -> NDArray[np.uint8]:
    """RGB. Unlabelled pixels keep their colour."""
    painted = cv2.applyColorMap(labels, classes.palette[:, None])
    blended = cv2.addWeighted(painted, OPACITY, color, 1 - OPACITY, 0, dst=painted)
    return np.asarray(cv2.copyTo(color, (labels == UNLABELLED).view(np.uint8), blended))
