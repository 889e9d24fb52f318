"""A pair of messages to a frame, leaving out depth that would mislead the model."""

import logging

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import Depth, Frame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.core.nyudv2 import NYUDV2_INTRINSICS
from rgbd_seg_ros.streams.camera_info import intrinsics_from_message
from rgbd_seg_ros.streams.images import color_from_message, depth_from_message
from rgbd_seg_ros.streams.pairing import Pair, stamp_of
from rgbd_seg_ros.streams.topics import CameraTopics

_logger = logging.getLogger(__name__)

_MAX_SHAPE_DIFFERENCE = 0.01
_NYUDV2_WIDTH = 640


def frame_from_pair(pair: Pair, topics: CameraTopics, *, assume_registered: bool = False) -> Frame:
    """Raises if colour is unusable. If depth is, it warns why and gives a frame without."""
    color = color_from_message(pair.color)
    height, width = color.shape[:2]
    try:
        _check_arrived(pair, topics)
        intrinsics = intrinsics_from_message(
            pair.info, width, height, rectified="rect" in topics.color.rpartition("/")[2]
        )
        return Frame(color, _registered_depth(pair, topics, assume_registered), intrinsics)
    except InputError as error:
        _logger.warning("Labelling from colour alone. %s", str(error).strip())
    # Intrinsics only turn depth into geometry, so without depth any will do.
    focal = NYUDV2_INTRINSICS.fx * width / _NYUDV2_WIDTH
    return Frame(color, None, Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2))


def _check_arrived(pair: Pair, topics: CameraTopics) -> None:
    if topics.depth is None:
        raise InputError(
            f"No depth registered to {topics.color} was found. If it has a topic of another "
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


def _registered_depth(pair: Pair, topics: CameraTopics, assume_registered: bool) -> Depth:
    assert pair.depth is not None
    assert pair.info is not None
    depth = depth_from_message(pair.depth)
    color_frame = (pair.color.header.frame_id or pair.info.header.frame_id).lstrip("/")
    depth_frame = pair.depth.header.frame_id.lstrip("/")
    if color_frame and depth_frame and color_frame != depth_frame and not assume_registered:
        raise InputError(
            f"Depth is in frame {depth_frame} and colour in {color_frame}, so they are not "
            f"registered. If they are after all, set assume_registered. {topics.depth_cure}"
        )
    shape_ratio = (pair.depth.width * pair.color.height) / (pair.depth.height * pair.color.width)
    if abs(shape_ratio - 1) > _MAX_SHAPE_DIFFERENCE:
        raise InputError(
            f"Depth is {pair.depth.width}x{pair.depth.height} and colour {pair.color.width}x"
            f"{pair.color.height}, so they cannot show the same view. {topics.depth_cure}"
        )
    if not (stamp_of(pair.color) and stamp_of(pair.depth)):
        _logger.warning("Images have zero stamps, so colour and depth are paired by arrival.")
    return depth
