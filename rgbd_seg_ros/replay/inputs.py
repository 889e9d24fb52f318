"""Opening whatever the user gave as input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rgbd_seg_ros.bags.recording import open_recording
from rgbd_seg_ros.bags.storage.files import inner_bags, is_bag
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.replay.bag_shots import BagShots
from rgbd_seg_ros.replay.image_layout import SUFFIXES
from rgbd_seg_ros.replay.image_shots import ImageShots
from rgbd_seg_ros.replay.source import InputSettings, Shots
from rgbd_seg_ros.system.progress import Track

_BAG_SETTINGS = ("camera", "color", "camera_info", "depth_camera_info", "depth_to_color")


def is_images(path: Path) -> bool:
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return not is_bag(path) and not inner_bags(path)
    return path.suffix.lower() in SUFFIXES


@contextmanager
def open_shots(path: Path, settings: InputSettings, track: Track) -> Iterator[Shots]:
    if is_images(path):
        for name in _BAG_SETTINGS:
            if getattr(settings, name) != getattr(InputSettings, name):
                option = name.replace("_", "-")
                raise InputError(f"--{option} is for bags, and {path} is none. Leave it out.")
        yield ImageShots(path, settings)
        return
    if settings.depth_scale is not None:
        raise InputError("--depth-scale is for image files: a bag says its unit. Leave it out.")
    with open_recording(path) as recording:
        yield BagShots(recording, settings, track)
