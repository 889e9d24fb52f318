"""Every colour image of a bag, each with its depth, its calibration and its place."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from rgbd_seg_ros.bags.decoding import SDK_IMAGE_TOPIC, TF_TYPES, decode
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.storage.base import Record
from rgbd_seg_ros.camera.frames import FrameDecoder
from rgbd_seg_ros.camera.matching import Match, Matcher
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.placement import Placement
from rgbd_seg_ros.camera.topics import IMAGE_TYPES, INFO_TYPE
from rgbd_seg_ros.camera.transforms import TF, TF_STATIC, frame_name
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.pipeline.settings import AUTO, InputSettings
from rgbd_seg_ros.replay.bag_index import BagIndex, Cursor
from rgbd_seg_ros.replay.bag_topics import describe_choice, find_camera
from rgbd_seg_ros.replay.realsense import SdkDecoder, sdk_depth_scale
from rgbd_seg_ros.replay.source import StoredFrame
from rgbd_seg_ros.system.progress import Track

_logger = logging.getLogger(__name__)
_MOST_FRAMES_A_SECOND = 120
_TF_LOOKAHEAD_NANOSECONDS = 300_000_000


class BagSource:
    def __init__(self, recording: Recording, settings: InputSettings, track: Track) -> None:
        self.recording = recording
        self._topics = topics = find_camera(recording, settings)
        _logger.info(describe_choice(recording, topics))
        counts = recording.counts(*IMAGE_TYPES, *TF_TYPES, INFO_TYPE)
        wanted = (topics.color, topics.depth, topics.info, topics.depth_info, TF_STATIC)
        needed = {topic: count for topic, count in counts.items() if topic in wanted}
        self._index = BagIndex(track(recording.records(needed), "Reading", sum(needed.values())))
        if not len(self):
            damage = " ".join(recording.damage.values())
            raise DataError(f"{damage} No image on {topics.color} is left. Copy the bag again.")
        self._colors, depths = (self._index.timelines[t] for t in (topics.color, topics.depth))
        intrinsics = Intrinsics(*settings.intrinsics) if settings.intrinsics else None
        given, offset = (
            (topics, settings, self._index.transforms, intrinsics),
            settings.max_time_offset,
        )
        if SDK_IMAGE_TOPIC.fullmatch(topics.color):
            self._decode: FrameDecoder = SdkDecoder(recording, *given)
            # The SDK records each stream at its own beat, from its own first frame.
            offset = depths.period() or AUTO if offset == AUTO else offset
        else:
            self._decode = FrameDecoder(*given)
        self._matcher = Matcher(self._colors, depths, offset)

    def __len__(self) -> int:
        return self._index.counts[self._topics.color]

    def take(self, indices: Iterable[int]) -> Iterator[StoredFrame]:
        colors = Cursor(self.recording, self._topics.color)
        depths = Cursor(self.recording, self._topics.depth)
        motion, motion_time = self.recording.records([TF]), 0
        for index in indices:
            color, (match, stamp, frame_id) = colors[index], self._look_up(index)
            depth = None if match.position is None else depths[match.position]
            # /tf is read beside the images, as the node reads it, so that little of it is held.
            while motion_time <= color.time + _TF_LOOKAHEAD_NANOSECONDS and (
                record := next(motion, None)
            ):
                motion_time = record.time
                with suppress(InputError):
                    self._index.transforms.add(decode(record), static=False)
            placement = self._decode.locate(frame_name(frame_id), stamp)
            load = partial(self._load, color, depth, match.offset, placement)
            yield StoredFrame(f"{index:06}", color.time, frame_id, load)

    def rate(self) -> float:
        return min(max(1 / (self._colors.period() or 1), 1), _MOST_FRAMES_A_SECOND)

    def notes(self) -> list[str]:
        notes = [f"{problem} What is whole was used." for problem in self.recording.damage.values()]
        for topic, count in self._index.damaged.items():
            if topic != self._topics.color:
                notes.append(f"Damaged messages on {topic} were left out: {count}.")
        if self._matcher.by_arrival:
            notes.append("Stamps are zero or stand still, so images were paired by recorded time.")
        return notes

    def _look_up(self, position: int) -> tuple[Match, int, str]:
        colors = self._colors
        index = bisect_left(colors.positions, position)
        if index == len(colors.positions) or colors.positions[index] != position:
            return Match(None, None), 0, ""
        return self._matcher.match(index), colors.stamps[index], colors.frame_ids[index]

    def _load(
        self, color: Record, depth: Record | None, offset: float | None, placement: Placement
    ) -> Frame:
        topics, calibrations = self._topics, self._index.calibrations
        image = decode(color)
        pair = Pair(image, None, calibrations[topics.info].of(image, color.time), offset)
        if depth is not None:
            image = decode(depth)
            depth_info = calibrations[topics.depth_info].of(image, depth.time)
            pair = Pair(pair.color, image, pair.info, None, depth_info, sdk_depth_scale(depth))
        return self._decode(pair, placement)
