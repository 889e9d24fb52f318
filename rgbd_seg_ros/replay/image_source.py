"""An image pair, or a folder of images."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from rgbd_seg_ros.bags.labelled import FRAME_ID, FRAME_NANOSECONDS
from rgbd_seg_ros.camera.depth_units import SCALES, scaled_depth
from rgbd_seg_ros.camera.frames import uncalibrated_frame, with_intrinsics, without_depth
from rgbd_seg_ros.core.depth import Depth
from rgbd_seg_ros.core.errors import DataError, InputError, Setting
from rgbd_seg_ros.core.frames import Frame, NamedPose, Pose, check_same_view
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.datasets.sunrgbd import read_intrinsics
from rgbd_seg_ros.geometry.poses import parse_pose
from rgbd_seg_ros.pipeline.settings import AUTO, InputSettings
from rgbd_seg_ros.replay.image_layout import SUFFIXES, ImagePair, Layout, read_layout
from rgbd_seg_ros.replay.source import StoredFrame
from rgbd_seg_ros.system.image_files import read_color, read_image

_logger = logging.getLogger(__name__)

_INTRINSICS_FILE = "intrinsics.txt"
_NO_INTRINSICS = (
    "Depth is useless without the colour camera's intrinsics. Give --intrinsics FX FY CX CY, or "
    f"put the camera matrix's nine numbers in {_INTRINSICS_FILE} beside the images."
)


_BAG_SETTINGS = (
    "camera",
    "color",
    "camera_info",
    "depth_camera_info",
    "depth_to_color",
    "target_frame",
)


class ImageSource:
    def __init__(self, path: Path, settings: InputSettings) -> None:
        for name in _BAG_SETTINGS:
            if getattr(settings, name) != InputSettings.model_fields[name].default:
                raise InputError(Setting(name), f" is for bags, and {path} is none. Leave it out.")
        self._layout = _layout(path, settings)
        self._root, self._settings, self._poses = path, settings, _read_poses(path)
        if not self._layout.pairs:
            raise DataError(
                f"{path} holds no bag and no colour image. Give a bag, an image, or a folder of "
                f"{', '.join(SUFFIXES)} files without 'depth', 'label' or 'mask' in their names."
            )
        with_depth = [pair for pair in self._layout.pairs if pair.depth]
        _logger.info("Found %d colour images, %d with depth.", len(self), len(with_depth))
        if with_depth and settings.depth_scale == AUTO:
            raise InputError(
                "Depth files do not say their unit. Give --depth-scale, the value of one metre: "
                f"{SCALES}."
            )
        if with_depth and not any(map(self._intrinsics, with_depth)):
            raise InputError(_NO_INTRINSICS)

    def __len__(self) -> int:
        return len(self._layout.pairs)

    def take(self, indices: Iterable[int]) -> Iterator[StoredFrame]:
        for index in indices:
            pair, time = self._layout.pairs[index], (index + 1) * FRAME_NANOSECONDS
            yield StoredFrame(pair.name, time, FRAME_ID, partial(self._load, pair, time))

    def rate(self) -> float:
        return 1e9 / FRAME_NANOSECONDS

    def notes(self) -> list[str]:
        files = self._layout.left_out
        if not files:
            return []
        return [f"Left out as labels or spare depth: {len(files)} files, such as {files[0]}."]

    def _intrinsics(self, pair: ImagePair) -> Intrinsics | None:
        if self._settings.intrinsics:
            return Intrinsics(*self._settings.intrinsics)
        # Up to the folder that was given, and beside it if that is rgb/.
        for folder in pair.color.parents[: max(len(pair.color.relative_to(self._root).parts), 2)]:
            if (folder / _INTRINSICS_FILE).is_file():
                return read_intrinsics(folder / _INTRINSICS_FILE)
        return None

    def _load(self, pair: ImagePair, time: int) -> Frame:
        frame = uncalibrated_frame(read_color(pair.color), time)
        world = NamedPose("world", self._poses.get(pair.color.stem)) if self._poses else None
        frame = replace(frame, world=world, body_axes=self._settings.image_axes == "body")
        try:
            if (intrinsics := self._intrinsics(pair)) is not None:
                frame = with_intrinsics(frame, intrinsics)
            if pair.depth is None:
                raise InputError(
                    "No depth file was found. Name it as its colour image, in depth/ or with "
                    "_depth added, or give --depth."
                )
            if not frame.calibrated:
                raise InputError(_NO_INTRINSICS)
            depth = scaled_depth(_read_depth(pair.depth), self._settings.depth_scale)
            check_same_view(frame, depth, "Give depth that is registered to colour.")
        except (InputError, DataError) as error:
            return without_depth(frame, error)
        return replace(frame, depth=depth)


def _read_depth(path: Path) -> Depth:
    values = read_image(path)
    if values.ndim != 2 or values.itemsize == 1:
        raise InputError(
            f"A depth file holds {values.dtype} of shape {values.shape}, which is a picture and no "
            "distances. Save depth as one channel of 16 bits or of floats."
        )
    return values if values.dtype == "u2" else values.astype("f4")


def _layout(path: Path, settings: InputSettings) -> Layout:
    depth = Path(settings.depth) if settings.depth else None
    if depth is not None and not (depth.is_dir() if path.is_dir() else depth.is_file()):
        kind = "folder" if path.is_dir() else "file"
        raise DataError(f"--depth is {depth}, which is no {kind}. Give the depth {kind} of {path}.")
    if not path.is_dir():
        return Layout([ImagePair(path.stem, path, depth)], [])
    return read_layout(path, depth, settings.max_time_offset)


def _read_poses(folder: Path) -> dict[str, Pose]:
    """By the colour file's name without its suffix, from poses.txt if the folder has one."""
    path, poses = folder / "poses.txt", {}
    try:
        for line in path.read_text("utf-8-sig").splitlines() if path.is_file() else ():
            if words := line.partition("#")[0].replace(",", " ").replace(";", " ").split():
                name = Path(words[0])
                key = name.stem if name.suffix.lower() in SUFFIXES else name.name
                poses[key] = parse_pose(" ".join(words[1:]))
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot read pose {len(poses) + 1} of {path}: {error}. Each line must hold a colour "
            "file's name, and then x y z qx qy qz qw."
        ) from error
    return poses
