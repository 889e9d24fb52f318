"""A pair of messages to a frame, leaving out depth that would mislead the model."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.camera.pairing import Pair, stamp_of
from rgbd_seg_ros.camera.topics import CameraTopics, is_rectified
from rgbd_seg_ros.camera.transforms import Pose, StaticTransforms, frame_name
from rgbd_seg_ros.core.depth import Depth, depth_in_metres
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import Frame, check_same_view
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.core.nyudv2 import NYUDV2_INTRINSICS
from rgbd_seg_ros.geometry.registration import register_depth
from rgbd_seg_ros.messages.camera_info import exact_intrinsics
from rgbd_seg_ros.messages.images import color_from_message, depth_from_message


@dataclass(frozen=True)
class Alignment:
    assume_registered: bool = False
    depth_to_color: Pose | None = None
    """Given by the user. Wins over `transforms`."""
    transforms: StaticTransforms = field(default_factory=StaticTransforms)

    def registered(self, frame: Frame, depth: Depth, pair: Pair, topics: CameraTopics) -> Depth:
        """`frame` has the pair's colour and intrinsics, and `depth` is its decoded depth."""
        assert pair.depth is not None
        assert pair.info is not None
        color_frame = frame_name(pair.color.header.frame_id or pair.info.header.frame_id)
        depth_frame = frame_name(pair.depth.header.frame_id)
        frames_differ = bool(color_frame and depth_frame and color_frame != depth_frame)
        # Equal sizes prove nothing: a RealSense's two cameras both give 640x480.
        if self.assume_registered or (topics.registered and not frames_differ):
            check_same_view(frame, depth, topics.depth_cure)
            return depth

        problem = (
            f"Depth is in frame {depth_frame or '(none)'} and colour in {color_frame or '(none)'}, "
            "so they are not registered"
        )
        cure = f"If they are after all, set assume_registered. {topics.depth_cure}"
        if pair.depth_info is None:
            raise InputError(
                f"{problem}. Registering them needs the depth camera's CameraInfo: remap "
                f"input/depth_camera_info to it. {cure}"
            )
        pose = self.depth_to_color
        if pose is None and frames_differ:
            pose = self.transforms.between(depth_frame, color_frame)
        if pose is None:
            raise InputError(
                f"{problem}. Registering them needs their relative pose: publish it on /tf_static, "
                f"or set depth_to_color. {cure}"
            )
        height, width = depth.shape
        camera = exact_intrinsics(pair.depth_info, width, height, is_rectified(topics.depth or ""))
        return register_depth(depth_in_metres(depth), camera, pose, frame.intrinsics, frame.size)


_logger = logging.getLogger(__name__)

_NYUDV2_WIDTH = 640


@dataclass(frozen=True)
class CameraFrame(Frame):
    depth_problem: str = ""
    """Why there is no depth, and the cure."""


def uncalibrated_frame(color: NDArray[np.uint8]) -> CameraFrame:
    height, width = color.shape[:2]
    # Intrinsics only turn depth into geometry, so without depth any will do.
    focal = NYUDV2_INTRINSICS.fx * width / _NYUDV2_WIDTH
    guess = Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)
    return CameraFrame(color, None, guess, calibrated=False)


def decode_pair(pair: Pair, topics: CameraTopics, alignment: Alignment) -> CameraFrame:
    """Raises if colour is unusable. If depth is, the frame has none and says why."""
    frame = uncalibrated_frame(color_from_message(pair.color))
    height, width = frame.size
    try:
        if pair.info is not None:
            intrinsics = exact_intrinsics(pair.info, width, height, is_rectified(topics.color))
            frame = replace(frame, intrinsics=intrinsics, calibrated=True)
        _check_arrived(pair, topics)
        depth = alignment.registered(frame, depth_from_message(pair.depth), pair, topics)
    except InputError as error:
        return replace(frame, depth_problem=str(error).strip())
    return replace(frame, depth=depth)


def frame_from_pair(pair: Pair, topics: CameraTopics, alignment: Alignment) -> CameraFrame:
    """`decode_pair`, with a warning for what is amiss."""
    frame = decode_pair(pair, topics, alignment)
    if frame.depth is None:
        _logger.warning("Labelling from colour alone. %s", frame.depth_problem)
    elif not (stamp_of(pair.color) and stamp_of(pair.depth)):
        _logger.warning("Images have zero stamps, so colour and depth are paired by arrival.")
    return frame


def _check_arrived(pair: Pair, topics: CameraTopics) -> None:
    if topics.depth is None:
        raise InputError(
            f"No depth for {topics.color} was found. If it has a topic of another "
            f"name, remap input/depth to that. {topics.depth_cure}"
        )
    if pair.info is None:
        raise InputError(
            f"No CameraInfo has come on {topics.info}, and depth is useless without it. Remap "
            "input/camera_info to the colour camera's CameraInfo."
        )
    if pair.nearest_offset is not None:
        raise InputError(
            f"The nearest depth on {topics.depth} is {abs(pair.nearest_offset):.3f} s "
            "from its colour image. Turn on the driver's frame synchronisation, or raise "
            "max_time_offset."
        )
    if pair.depth is None:
        raise InputError(f"No depth is arriving on {topics.depth}. {topics.depth_cure}")
