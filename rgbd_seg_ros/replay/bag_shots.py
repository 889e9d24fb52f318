"""Every colour image of a bag, each with its depth and calibration."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import partial

from rgbd_seg_ros.bags.decoding import IMAGE_TYPES, SDK_IMAGE_TOPIC, TF_TYPES, decode
from rgbd_seg_ros.bags.message_types import TYPES
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.storage.base import Record
from rgbd_seg_ros.camera.frames import Alignment, CameraFrame, decode_pair
from rgbd_seg_ros.camera.matching import Match, Matcher
from rgbd_seg_ros.camera.pairing import MAX_OFFSET, Pair
from rgbd_seg_ros.camera.transforms import parse_pose
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.replay.bag_topics import describe_choice, find_camera
from rgbd_seg_ros.replay.cursor import Cursor
from rgbd_seg_ros.replay.realsense import SdkCamera
from rgbd_seg_ros.replay.source import InputSettings, Shot
from rgbd_seg_ros.replay.survey import INFO_TYPE, Survey
from rgbd_seg_ros.system.progress import Track

_logger = logging.getLogger(__name__)

_MOST_FRAMES_A_SECOND = 120


class BagShots:
    def __init__(self, recording: Recording, settings: InputSettings, track: Track) -> None:
        self.recording, self._intrinsics = recording, settings.intrinsics
        typed = settings.depth_to_color
        pose = parse_pose("--depth-to-color", typed) if typed else None
        topics, self._sdk = find_camera(recording, settings), None
        if SDK_IMAGE_TOPIC.fullmatch(topics.color):
            self._sdk = SdkCamera(recording, topics)
            pose = self._sdk.depth_to_color if pose is None else pose
        self._topics = topics
        _logger.info(describe_choice(recording, topics))
        counts = recording.counts(*IMAGE_TYPES, *TF_TYPES, INFO_TYPE)
        wanted = (topics.color, topics.depth, topics.info, topics.depth_info, "/tf_static")
        needed = {topic: count for topic, count in counts.items() if topic in wanted}
        self._survey = Survey(track(recording.records(needed), "Reading", sum(needed.values())))
        if not len(self):
            damage = " ".join(recording.damage.values())
            raise DataError(f"{damage} No image on {topics.color} is left. Copy the bag again.")
        self._alignment = Alignment(settings.assume_registered, pose, self._survey.transforms)
        self._colors = self._survey.timelines[topics.color]
        depths, offset = self._survey.timelines[topics.depth], settings.max_time_offset
        if offset is None:
            # The SDK records each stream at its own beat.
            offset = (depths.period() if self._sdk else None) or MAX_OFFSET
        self._matcher = Matcher(self._colors, depths, offset)

    def __len__(self) -> int:
        return self._survey.counts[self._topics.color]

    def take(self, indices: Iterable[int]) -> Iterator[Shot]:
        colors = Cursor(self.recording, self._topics.color)
        depths = Cursor(self.recording, self._topics.depth)
        for index in indices:
            color, match = colors[index], self._match(index)
            depth = None if match.position is None else depths[match.position]
            yield Shot(f"{index:06}", color.time, partial(self._load, color, depth, match.offset))

    def rate(self) -> float:
        return min(max(1 / (self._colors.period() or 1), 1), _MOST_FRAMES_A_SECOND)

    def notes(self) -> list[str]:
        notes = [f"{problem} What is whole was used." for problem in self.recording.damage.values()]
        for topic, count in self._survey.damaged.items():
            if topic != self._topics.color:
                notes.append(f"Damaged messages on {topic} were left out: {count}.")
        if self._matcher.by_arrival:
            notes.append("Stamps are zero or stand still, so images were paired by recorded time.")
        return notes

    def _match(self, position: int) -> Match:
        positions = self._colors.positions
        index = bisect_left(positions, position)
        usable = index < len(positions) and positions[index] == position
        return self._matcher.match(index) if usable else Match(None, None)

    def _load(
        self, color_record: Record, depth_record: Record | None, offset: float | None
    ) -> tuple[Message, CameraFrame]:
        topics, calibrations = self._topics, self._survey.calibrations
        color = decode(color_record)
        info = calibrations[topics.info].of(color, color_record.time)
        if self._intrinsics is not None:
            info = camera_info_message(TYPES, color.header, self._intrinsics, 0, 0)
        if depth_record is None:
            pair = Pair(color, None, info, offset)
        else:
            depth = decode(depth_record)
            depth_info = calibrations[topics.depth_info].of(depth, depth_record.time)
            pair = Pair(color, depth, info, depth_info=depth_info)
        if self._sdk is None:
            return color.header, decode_pair(pair, topics, self._alignment)
        return color.header, self._sdk.decode(pair, depth_record, self._alignment)
