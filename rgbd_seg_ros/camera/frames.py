"""A pair of messages to a frame, leaving out depth that would mislead the model."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.camera.depth_units import scaled_depth
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.placement import Locator, Placement
from rgbd_seg_ros.camera.topics import CameraTopics, is_rectified
from rgbd_seg_ros.camera.transforms import Transforms, frame_name
from rgbd_seg_ros.core.depth import Depth, depth_in_metres
from rgbd_seg_ros.core.errors import Fault, FaultKind, InputError, RgbdSegError, Setting
from rgbd_seg_ros.core.frames import Frame, check_same_view, same_shape
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.core.nyudv2 import NYUDV2_INTRINSICS
from rgbd_seg_ros.geometry.poses import parse_pose
from rgbd_seg_ros.geometry.registration import register_depth
from rgbd_seg_ros.messages.camera_info import check_fits_lens, exact_intrinsics
from rgbd_seg_ros.messages.images import color_from_message, depth_from_message
from rgbd_seg_ros.messages.types import stamp_of
from rgbd_seg_ros.pipeline.settings import AUTO, CameraSettings

_NYUDV2_WIDTH = 640


def uncalibrated_frame(color: NDArray[np.uint8], stamp: int) -> Frame:
    height, width = color.shape[:2]
    # Intrinsics only turn depth into geometry, so without depth any will do.
    focal = NYUDV2_INTRINSICS.fx * width / _NYUDV2_WIDTH
    guess = Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)
    return Frame(color, None, guess, stamp=stamp, calibrated=False)


def with_intrinsics(frame: Frame, intrinsics: Intrinsics) -> Frame:
    check_fits_lens(intrinsics, *frame.size[::-1], "The camera")
    return replace(frame, intrinsics=intrinsics, calibrated=True)


def without_depth(frame: Frame, reason: RgbdSegError) -> Frame:
    fault = Fault(FaultKind.NO_DEPTH, "Labelling from colour alone. ", reason)
    return replace(frame, faults=(*frame.faults, fault))


def frame_id_of(pair: Pair) -> str:
    return frame_name(
        pair.color.header.frame_id or (pair.info.header.frame_id if pair.info else "")
    )


class FrameDecoder:
    """Decodes one camera's pairs. `intrinsics` take the place of its CameraInfo."""

    def __init__(
        self,
        topics: CameraTopics,
        settings: CameraSettings,
        transforms: Transforms,
        intrinsics: Intrinsics | None = None,
    ) -> None:
        self.topics, self._settings, self._transforms = topics, settings, transforms
        self._intrinsics = intrinsics
        self.depth_to_color = parse_pose(text) if (text := settings.depth_to_color) else None
        self.locate = Locator(settings, transforms, topics.simulated)

    def __call__(self, pair: Pair, placement: Placement | None = None) -> Frame:
        """Raises if colour is unusable. If depth is, the frame has none, and a fault says why."""
        stamp = stamp_of(pair.color)
        placement = placement or self.locate(frame_id_of(pair), stamp)
        frame = replace(
            uncalibrated_frame(color_from_message(pair.color), stamp), **placement._asdict()
        )
        try:
            if self._intrinsics is not None:
                frame = with_intrinsics(frame, self._intrinsics)
            elif pair.info is not None:
                rectified = is_rectified(self.topics.color)
                intrinsics = exact_intrinsics(pair.info, *frame.size[::-1], rectified)
                frame = replace(frame, intrinsics=intrinsics, calibrated=True)
            self._check_arrived(pair, frame)
            return replace(frame, depth=self._registered(frame, self._depth(pair), pair))
        except InputError as error:
            return without_depth(frame, error)

    def _depth(self, pair: Pair) -> Depth:
        scale = self._settings.depth_scale
        scale = pair.depth_scale or AUTO if scale == AUTO else scale
        return scaled_depth(depth_from_message(pair.depth), scale)

    def _check_arrived(self, pair: Pair, frame: Frame) -> None:
        topics = self.topics
        if topics.depth is None:
            raise InputError(
                f"No depth for {topics.color} was found. If it has a topic of another name, set ",
                Setting("depth"),
                f" to that. {topics.depth_fix}",
            )
        if not frame.calibrated:
            raise InputError(
                f"There is no CameraInfo on {topics.info}, and depth is useless without it. Set ",
                Setting("camera_info"),
                " to the colour camera's CameraInfo.",
            )
        if pair.depth is None and pair.nearest_offset is not None:
            raise InputError(
                f"The nearest depth on {topics.depth} is {abs(pair.nearest_offset):.3f} s from its "
                "colour image. Give both streams the same rate, turn on the driver's frame "
                "synchronisation, or raise ",
                Setting("max_time_offset"),
                ".",
            )
        if pair.depth is None:
            raise InputError(f"There is no depth on {topics.depth} now. {topics.depth_fix}")

    def _registered(self, frame: Frame, depth: Depth, pair: Pair) -> Depth:
        assert pair.depth is not None
        topics, pose = self.topics, self.depth_to_color
        color_frame, depth_frame = frame_id_of(pair), frame_name(pair.depth.header.frame_id)
        frames_differ = bool(color_frame and depth_frame and color_frame != depth_frame)
        # Equal sizes prove nothing: a RealSense's two cameras both give 640x480.
        if self._settings.assume_registered or (topics.registered and not frames_differ):
            if same_shape(frame, depth) or pair.depth_info is None:
                check_same_view(frame, depth, topics.depth_fix)
                return depth
            pose = np.eye(4)  # Both look from one place, and one is a crop of the other's view.
        elif pose is None and frames_differ:
            pose = self._transforms.between(depth_frame, color_frame, frame.stamp)
        problem = (
            f"Depth is in frame {depth_frame or '(none)'} and colour in {color_frame or '(none)'}, "
            "so they are not registered. Registering them needs "
        )
        fix = ". If they are after all, set ", Setting("assume_registered"), f". {topics.depth_fix}"
        if pair.depth_info is None:
            raise InputError(
                problem, "the depth camera's CameraInfo: set ", Setting("depth_camera_info"), *fix
            )
        if pose is None:
            raise InputError(
                problem,
                "their relative pose on /tf_static, or in ",
                Setting("depth_to_color"),
                *fix,
            )
        rectified = is_rectified(topics.depth or "")
        camera = exact_intrinsics(pair.depth_info, depth.shape[1], len(depth), rectified)
        return register_depth(depth_in_metres(depth), camera, pose, frame.intrinsics, frame.size)
