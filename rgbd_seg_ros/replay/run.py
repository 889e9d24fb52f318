"""Labelling every frame of an input, in order."""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from rgbd_seg_ros.bags.message_types import TYPES
from rgbd_seg_ros.core.errors import DataError, InputError, ModelError
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.outputs.steadiness import Steadier
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.replay.source import Shot, Shots
from rgbd_seg_ros.replay.tally import COLOR_ONLY, UNUSABLE, WITH_DEPTH, Tally
from rgbd_seg_ros.system.parallel import map_ahead
from rgbd_seg_ros.system.progress import Track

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
    result: Result | None
    cause: str


def label_shots(
    shots: Shots,
    indices: Sequence[int],
    segmenter: "Segmenter",
    label_filter: LabelFilter,
    sink: Sink,
    track: Track,
    steadier: Steadier | None = None,
) -> Tally:
    """A frame that cannot be labelled is counted. Raises if none can."""

    def label(shot: Shot) -> _Done:
        try:
            header, frame = shot.load()
            labels = segmenter(
                frame.color, frame.depth, frame.intrinsics, groups=label_filter.groups
            )
        except (InputError, DataError, ModelError) as error:
            return _Done(shot.name, shot.time, None, str(error))
        result = Result(TYPES, header, frame, labels, label_filter)
        return _Done(shot.name, shot.time, result, frame.depth_problem)

    def steady(done: _Done) -> _Done:
        return done._replace(result=done.result.steadied(steadier)) if done.result else done

    def render(done: _Done) -> tuple[_Done, Any]:
        return done, done.result and sink.render(done.result)

    tally = Tally()
    # Beside one lane, a second thread decodes. Any more would only take turns on the cores.
    workers = max(segmenter.lanes, 2)
    with (
        closing(map_ahead(label, shots.take(indices), workers)) as labelled,
        closing(map_ahead(render, map(steady, labelled), workers // 2)) as finished,
    ):
        for done, rendered in track(finished, "Labelling", len(indices)):
            if done.result is None:
                tally.add(done.name, UNUSABLE, done.cause)
                continue
            outcome = COLOR_ONLY if done.result.frame.depth is None else WITH_DEPTH
            tally.add(done.name, outcome, done.cause)
            sink.write(done.name, done.time, rendered)
    if not tally.labelled:
        lines = ["No frame could be labelled, so nothing was written.", *tally.lines()]
        raise DataError("\n".join(lines + shots.notes()))
    return tally
