"""Labelling every frame of an input, in order."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from rgbd_seg_ros.bags.recording import open_recording
from rgbd_seg_ros.bags.storage.files import inner_bags, is_bag
from rgbd_seg_ros.core.errors import DataError, Fault, FaultKind, RgbdSegError, Spelling
from rgbd_seg_ros.pipeline.pipeline import Pipeline
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.pipeline.settings import InputSettings
from rgbd_seg_ros.replay.bag_source import BagSource
from rgbd_seg_ros.replay.image_layout import SUFFIXES
from rgbd_seg_ros.replay.image_source import ImageSource
from rgbd_seg_ros.replay.source import FrameSource, StoredFrame
from rgbd_seg_ros.system.parallel import map_ahead
from rgbd_seg_ros.system.progress import Track

_logger = logging.getLogger(__name__)
_OUTCOMES = WITH_DEPTH, COLOR_ONLY, UNUSABLE = "with depth", "colour only", "unusable"

_Item = tuple[StoredFrame, Any]
"""A frame with what has become of it so far, or with the fault that stopped it."""


class Sink(Protocol):
    tracks: bool
    """Whether it asks for objects."""

    def render(self, stored: StoredFrame, result: Result) -> Any:
        """The slow part, on any thread."""

    def write(self, stored: StoredFrame, rendered: Any) -> None:
        """In the input's order, on one thread."""


class Summary:
    """What became of every colour image."""

    def __init__(self, spell: Spelling) -> None:
        self.outcomes: Counter[str] = Counter()
        self._spell = spell
        self._counts: Counter[object] = Counter()
        self._examples: dict[object, str] = {}

    def add(self, name: str, outcome: str, faults: Iterable[Fault]) -> None:
        """A new fault is logged at once, so that a long run can be stopped and put right."""
        self.outcomes[outcome] += 1
        for fault in faults:
            if (key := (outcome, fault.key)) not in self._examples:
                self._examples[key] = (
                    f"{outcome}, first in frame {name}: {fault.message(self._spell)}"
                )
                _logger.warning("Frame %s: %s", name, fault.message(self._spell))
            self._counts[key] += 1

    @property
    def labelled(self) -> int:
        return self.outcomes.total() - self.outcomes[UNUSABLE]

    def lines(self) -> list[str]:
        shares = ", ".join(f"{self.outcomes[outcome]} {outcome}" for outcome in _OUTCOMES)
        return [
            f"Colour frames: {self.outcomes.total()} ({shares})",
            *(f"  {count} {self._examples[key]}" for key, count in self._counts.most_common()),
        ]


def is_images(path: Path) -> bool:
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return not is_bag(path) and not inner_bags(path)
    return path.suffix.lower() in SUFFIXES


@contextmanager
def open_source(path: Path, settings: InputSettings, track: Track) -> Iterator[FrameSource]:
    if is_images(path):
        yield ImageSource(path, settings)
    else:
        with open_recording(path) as recording:
            yield BagSource(recording, settings, track)


def label_frames(
    source: FrameSource,
    indices: Sequence[int],
    pipeline: Pipeline,
    sink: Sink,
    track: Track,
    summary: Summary,
) -> None:
    """A frame that cannot be labelled is counted. Raises if none can."""

    def finish(prediction: Any) -> Result:
        result = pipeline.finish(prediction)
        if sink.tracks:
            _ = result.tracking  # Here, where frames come in order.
        return result

    def render(item: _Item) -> tuple[StoredFrame, Any, Any]:
        return *item, None if isinstance(item[1], Fault) else sink.render(*item)

    # Beside one lane, a second thread decodes. Any more would only take turns on the cores.
    workers = max(pipeline.segmenter.lanes, 2)
    predict = _step(pipeline.predict)
    stored = ((each, each) for each in source.take(indices))
    with (
        closing(map_ahead(_step(lambda each: each.load()), stored, workers // 2)) as frames,
        closing(map_ahead(predict, map(_step(pipeline.turn), frames), workers)) as predictions,
        closing(map_ahead(render, map(_step(finish), predictions), workers // 2)) as done,
    ):
        for each, result, rendered in track(done, "Labelling", len(indices)):
            if isinstance(result, Fault):
                summary.add(each.name, UNUSABLE, [result])
            else:
                outcome = COLOR_ONLY if result.frame.depth is None else WITH_DEPTH
                summary.add(each.name, outcome, result.faults)
                sink.write(each, rendered)
    if not summary.labelled:
        lines = ["No frame could be labelled, so nothing was written.", *summary.lines()]
        raise DataError("\n".join(lines + source.notes()))


def _step(function: Callable[[Any], object]) -> Callable[[_Item], _Item]:
    def run(item: _Item) -> _Item:
        try:
            return item if isinstance(item[1], Fault) else (item[0], function(item[1]))
        except RgbdSegError as error:
            return item[0], Fault(FaultKind.SKIPPED_FRAME, error)

    return run
