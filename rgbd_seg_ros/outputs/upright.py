"""Which way is up in a camera's picture: from TF, or else from the picture itself."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from torch import Tensor

from rgbd_seg_ros.core.errors import Fault, FaultKind, Setting
from rgbd_seg_ros.core.frames import Frame, depth_at
from rgbd_seg_ros.geometry.turning import turn_frame
from rgbd_seg_ros.inference.blank_pictures import is_blank
from rgbd_seg_ros.models.orientation import orientation_cues, trained_orientation_network
from rgbd_seg_ros.system.image_files import thumbnail
from rgbd_seg_ros.system.jit import Array

_logger = logging.getLogger(__name__)

TURNS = (0, 90, 180, 270)
_TOPS = np.array([(0, -1), (-1, 0), (0, 1), (1, 0)])  # The side that each turn brings to the top.
_KEPT_DEGREES = 55  # Past 45, so that a camera that sways about the diagonal keeps its turn.
_LEAST_RISE = 0.25  # A camera that looks straight down has no up.

# A turn's log-odds. These were chosen on held-out training frames and on other cameras.
_CERTAINTY_WEIGHT, _FACING_UP_WEIGHT, _FACING_DOWN_WEIGHT = 20.0, 4.0, -1.5
_SUSPECT, _DECISIVE, _SETTLED = 2.0, 5.5, 15.0
_MOST_TRIALS = 24
_NEW_VIEW_LEVELS = 10
_DEPTH_CELLS_ACROSS = 80


class Upright:
    """Tells, for each of a camera's frames, by how many degrees clockwise it must be turned.

    Args:
        rotation: The answer, or "auto".
        predict: Gives a frame's class probabilities.

    Attributes:
        degrees: The last answer.
        source: Where it came from: "the setting", "TF", "the picture", or "" while it is unknown.
    """

    def __init__(self, rotation: int | str, predict: Callable[[Frame], Tensor]) -> None:
        self.degrees, self.source = (
            (0, "") if isinstance(rotation, str) else (rotation, "the setting")
        )
        self._predict = predict
        self._evidence, self._trials = np.zeros(len(TURNS)), 0
        self._last_trial: tuple[int, Array] | None = None

    def __call__(self, frame: Frame) -> int:
        placed = frame.pose if frame.mount is None else frame.mount
        if self.source != "the setting" and placed is not None:
            self._follow_tf(placed[2, :2])
        elif self.source in ("", "the picture") and self._is_worth_a_trial(frame):
            self._weigh(frame)
        return self.degrees

    def _follow_tf(self, up: Array) -> None:
        rises, length = _TOPS @ up, math.hypot(*up)
        near = rises[self.degrees // 90] > length * math.cos(math.radians(_KEPT_DEGREES))
        kept = length < _LEAST_RISE or (near and self.source == "TF")
        self._decide(self.degrees if kept else TURNS[rises.argmax()], "TF")

    def _is_worth_a_trial(self, frame: Frame) -> bool:
        """A trial costs four passes, so they grow rarer, and the same view never counts twice."""
        if self._trials >= _MOST_TRIALS or self._best()[1] >= _SETTLED:
            return False
        view = thumbnail(frame.color[::4, ::4])
        if self._last_trial:
            stamp, last_view = self._last_trial
            too_soon = 0 < frame.stamp - stamp < 1e8 * 1.3**self._trials
            if too_soon or cv2.absdiff(view, last_view).mean() < _NEW_VIEW_LEVELS:
                return False
        self._last_trial = frame.stamp, view
        return not is_blank(frame)

    def _weigh(self, frame: Frame) -> None:
        self._evidence += evidence_of(frame, self._predict)
        self._trials += 1
        degrees, lead = self._best()
        # Views of one room are far from independent, so many weak leads do not make a strong one.
        if lead >= _DECISIVE * math.sqrt(self._trials):
            self._decide(degrees, "the picture")

    def _best(self) -> tuple[int, float]:
        second, best = np.argsort(self._evidence, kind="stable")[-2:]
        return TURNS[best], self._evidence[best] - self._evidence[second]

    @property
    def faults(self) -> tuple[Fault, ...]:
        degrees, lead = self._best()
        if self.source or not degrees or lead < _SUSPECT:
            return ()
        text = "The camera may not be upright, but its frames leave doubt. Publish its mount in TF"
        return (
            Fault(
                FaultKind.MAYBE_TURNED,
                text,
                ", or set ",
                Setting("rotation"),
                f", perhaps to {degrees}.",
            ),
        )

    def _decide(self, degrees: int, source: str) -> None:
        if degrees != self.degrees:
            _logger.info(
                "Turning frames by %d degrees for the model, as %s shows.", degrees, source
            )
        self.degrees, self.source = degrees, source


def evidence_of(frame: Frame, predict: Callable[[Frame], Tensor]) -> Array:
    """For each of `TURNS`. A small network judges colour and normals, the model is surest when it
    is upright, and floors and tables face up. Each alone is wrong now and then.
    """
    certainty = []
    for degrees in TURNS:
        probabilities = predict(_stretched(turn_frame(_square(frame), degrees), frame.size))[
            ::2, ::2
        ]
        entropy = -(probabilities * (probabilities + 1e-6).log()).sum(2).mean()
        certainty.append(-float(entropy) / math.log(max(probabilities.shape[2], 2)))
    facing = np.sqrt(_shares_facing_each_top(frame))
    planes = _FACING_UP_WEIGHT * facing + _FACING_DOWN_WEIGHT * np.roll(facing, 2)
    judged = trained_orientation_network()(orientation_cues(frame)[None])[0].numpy()
    return np.asarray(judged + _CERTAINTY_WEIGHT * np.array(certainty) + planes)


def _square(frame: Frame) -> Frame:
    """The middle, which shows the same in every turn."""
    (height, width), side, camera = frame.size, min(frame.size), frame.intrinsics
    top, left = (height - side) // 2, (width - side) // 2
    middle = np.s_[top : top + side, left : left + side]
    depth = None if frame.depth is None else depth_at(frame, frame.size)[middle]
    return Frame(
        frame.color[middle], depth, replace(camera, cx=camera.cx - left, cy=camera.cy - top)
    )


def _stretched(square: Frame, size: tuple[int, int]) -> Frame:
    """To the camera's own shape, for which the network is already compiled."""
    depth = None if square.depth is None else depth_at(square, size)
    camera = square.intrinsics.scaled(size[1] / square.size[1], size[0] / square.size[0])
    return Frame(np.asarray(cv2.resize(square.color, size[::-1])), depth, camera)


def _shares_facing_each_top(frame: Frame) -> Array:
    scale = _DEPTH_CELLS_ACROSS / max(frame.size)
    height, width = (max(round(side * scale), 5) for side in frame.size)
    fx, fy, cx, cy = frame.intrinsics.scaled(width / frame.size[1], height / frame.size[0]).pinhole
    depth = depth_at(frame, (height, width))
    # On a plane, inverse depth is linear in the ray, and its three terms are the normal.
    inverse = 1 / np.where(depth > 0, depth, np.nan)
    middle, left, right = inverse[2:-2, 2:-2], inverse[2:-2, :-4], inverse[2:-2, 4:]
    above, below = inverse[:-4, 2:-2], inverse[4:, 2:-2]
    flat = abs(left + right - 2 * middle) + abs(above + below - 2 * middle) < 0.03 * middle
    rows, columns = flat.nonzero()
    x, y = (left - right)[flat] * fx / 4, (above - below)[flat] * fy / 4
    z = middle[flat] + x * (columns + 2 - cx) / fx + y * (rows + 2 - cy) / fy
    rises = _TOPS @ (np.stack([x, y]) / np.sqrt(x * x + y * y + z * z))
    level = (rises > 0.5) & (abs(np.roll(rises, 1, axis=0)) < 0.5 * rises)
    return np.asarray(level.sum(1) / flat.size)
