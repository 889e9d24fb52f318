"""Labelling every frame of an input, in order."""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from rgbd_seg_ros.bags.message_types import TYPES
from rgbd_seg_ros.core.errors import DataError, InputError, ModelError
from rgbd_seg_ros.core.parallel import map_ahead
from rgbd_seg_ros.core.progress import Track
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.replay.source import Shot, Shots
from rgbd_seg_ros.replay.tally import COLOR_ONLY, UNUSABLE, WITH_DEPTH, Tally
from rgbd_seg_ros.streams.results import Result

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.segmenter import Segmenter


class Sink(Protocol):
    def render(self, result: Result) -> Any:
        """The slow part, on any thread."""

    def write(self, name: str, time: int, rendered: Any) -> None:
        """In the input's order, on one thread."""


class _Done(NamedTuple):
    name: str
    time: int
    outcome: str
    cause: str
    rendered: Any = None


def label_shots(
    shots: Shots,
    indices: Sequence[int],
    segmenter: "Segmenter",
    label_filter: LabelFilter,
    sink: Sink,
    track: Track,
) -> Tally:
    """A frame that cannot be labelled is counted. Raises if none can."""

    def label(shot: Shot) -> _Done:
        try:
            header, frame = shot.load()
            labels = segmenter(frame.color, frame.depth, frame.intrinsics)
        except (InputError, DataError, ModelError) as error:
            return _Done(shot.name, shot.time, UNUSABLE, str(error))
        rendered = sink.render(Result(TYPES, header, frame, labels, label_filter))
        outcome = COLOR_ONLY if frame.depth is None else WITH_DEPTH
        return _Done(shot.name, shot.time, outcome, frame.depth_problem, rendered)

    tally = Tally()
    # The extra thread decodes and renders while the others hold the lanes.
    with closing(map_ahead(label, shots.take(indices), segmenter.lanes + 1)) as finished:
        for done in track(finished, "Labelling", len(indices)):
            tally.add(done.name, done.outcome, done.cause)
            if done.outcome != UNUSABLE:
                sink.write(done.name, done.time, done.rendered)
    if not tally.labelled:
        lines = ["No frame could be labelled, so nothing was written.", *tally.lines()]
        raise DataError("\n".join(lines + shots.notes()))
    return tally
