"""An image pair, or a folder of images."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from rgbd_seg_ros.bags.labelled import FRAME_ID, FRAME_NANOSECONDS
from rgbd_seg_ros.bags.message_types import header_at
from rgbd_seg_ros.camera.frames import CameraFrame, uncalibrated_frame
from rgbd_seg_ros.camera.pairing import MAX_OFFSET
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.frames import check_same_view
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.datasets.sunrgbd import read_intrinsics
from rgbd_seg_ros.messages.camera_info import check_fits_lens
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.replay.depth_files import DepthScale
from rgbd_seg_ros.replay.image_layout import SUFFIXES, ImagePair, Layout, read_layout
from rgbd_seg_ros.replay.source import InputSettings, Shot
from rgbd_seg_ros.system.image_files import read_color

_logger = logging.getLogger(__name__)

_INTRINSICS_FILE = "intrinsics.txt"
_NO_INTRINSICS = (
    "Depth is useless without the colour camera's intrinsics. Give --intrinsics FX FY CX CY, or "
    f"put the camera matrix's nine numbers in {_INTRINSICS_FILE} beside the images."
)


class ImageShots:
    def __init__(self, path: Path, settings: InputSettings) -> None:
        self._layout = _layout(path, settings)
        self._root, self._given = path, settings.intrinsics
        if not self._layout.pairs:
            raise DataError(
                f"{path} holds no bag and no colour image. Give a bag, an image, or a folder of "
                f"{', '.join(SUFFIXES)} files without 'depth', 'label' or 'mask' in their names."
            )
        with_depth = [pair for pair in self._layout.pairs if pair.depth]
        _logger.info("Found %d colour images, %d with depth.", len(self), len(with_depth))
        if with_depth:
            self._scale = DepthScale(settings.depth_scale)
            if not any(self._intrinsics(pair) for pair in with_depth):
                raise InputError(_NO_INTRINSICS)

    def __len__(self) -> int:
        return len(self._layout.pairs)

    def take(self, indices: Iterable[int]) -> Iterator[Shot]:
        for index in indices:
            pair, time = self._layout.pairs[index], (index + 1) * FRAME_NANOSECONDS
            yield Shot(pair.name, time, partial(self._load, pair, time))

    def rate(self) -> float:
        return 1e9 / FRAME_NANOSECONDS

    def notes(self) -> list[str]:
        files = self._layout.left_out
        if not files:
            return []
        return [f"Left out as labels or spare depth: {len(files)} files, such as {files[0]}."]

    def _intrinsics(self, pair: ImagePair) -> Intrinsics | None:
        if self._given is not None:
            return self._given
        # Up to the folder that was given, and beside it if that is rgb/.
        for folder in pair.color.parents[: max(len(pair.color.relative_to(self._root).parts), 2)]:
            if (folder / _INTRINSICS_FILE).is_file():
                return read_intrinsics(folder / _INTRINSICS_FILE)
        return None

    def _load(self, pair: ImagePair, time: int) -> tuple[Message, CameraFrame]:
        header, frame = header_at(time, FRAME_ID), uncalibrated_frame(read_color(pair.color))
        try:
            if (intrinsics := self._intrinsics(pair)) is not None:
                check_fits_lens(intrinsics, *frame.size[::-1], "The camera")
                frame = replace(frame, intrinsics=intrinsics, calibrated=True)
            if pair.depth is None:
                raise InputError(
                    "No depth file was found. Name it as its colour image, in depth/ or with "
                    "_depth added, or give --depth."
                )
            if not frame.calibrated:
                raise InputError(_NO_INTRINSICS)
            depth = self._scale.read(pair.depth)
            check_same_view(frame, depth, "Give depth that is registered to colour.")
        except (InputError, DataError) as error:
            return header, replace(frame, depth_problem=str(error))
        return header, replace(frame, depth=depth)


def _layout(path: Path, settings: InputSettings) -> Layout:
    depth = None if settings.depth is None else Path(settings.depth)
    if depth is not None and not (depth.is_dir() if path.is_dir() else depth.is_file()):
        kind = "folder" if path.is_dir() else "file"
        raise DataError(f"--depth is {depth}, which is no {kind}. Give the depth {kind} of {path}.")
    if not path.is_dir():
        return Layout([ImagePair(path.stem, path, depth)], [])
    offset = settings.max_time_offset
    return read_layout(path, depth, MAX_OFFSET if offset is None else offset)
