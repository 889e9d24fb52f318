"""Which output the user asked for."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.outputs import IMAGE_OUTPUTS, OUTPUTS
from rgbd_seg_ros.pipeline.pipeline import Pipeline
from rgbd_seg_ros.replay.bag_source import BagSource
from rgbd_seg_ros.replay.run import Sink, is_images
from rgbd_seg_ros.replay.sinks.bag import LATCHED_OUTPUTS, bag_sink
from rgbd_seg_ros.replay.sinks.map import map_files, map_sink
from rgbd_seg_ros.replay.sinks.pictures import VIDEO_CODECS, png_sink, video_sink
from rgbd_seg_ros.replay.source import FrameSource
from rgbd_seg_ros.system.files import refuse_existing
from rgbd_seg_ros.system.schema import check_choice

_OFFERED = {
    "bag": tuple(OUTPUTS),
    "png": tuple(IMAGE_OUTPUTS),
    "video": ("overlay",),
    "map": (),
}
_USUAL = _OFFERED | {
    "bag": tuple(name for name in OUTPUTS if name != "points"),
    "png": ("label", "overlay"),
}
# Such as .mcap or .pcd, but not .v2 or .labels.
_FILE_SUFFIX = re.compile(r"\.[a-z]{2}[a-z0-9]{0,2}|\.e57|\.h5", re.IGNORECASE)
_FORMATS_BY_SUFFIX = dict.fromkeys(VIDEO_CODECS, "video") | {".ply": "map"}


@dataclass(frozen=True)
class OutputChoice:
    path: Path
    format: str
    names: tuple[str, ...]
    keep_input: bool

    def open(
        self, source: FrameSource, pipeline: Pipeline, voxel_size: float
    ) -> AbstractContextManager[Sink]:
        label_filter = pipeline.label_filter
        if self.format == "map":
            return map_sink(self.path, voxel_size, pipeline)
        if self.format == "video":
            return video_sink(self.path, source.rate())
        if self.format == "png":
            return png_sink(self.path, self.names, label_filter.classes)
        kept = source.recording if self.keep_input and isinstance(source, BagSource) else None
        return bag_sink(self.path, self.names, label_filter, kept)


def choose_output(
    source: Path, path: Path, format_: str | None, topics: str | None, keep_input: bool
) -> OutputChoice:
    """Refuses what it can before the model is loaded."""
    images, by_suffix = is_images(source), _FORMATS_BY_SUFFIX.get(path.suffix.lower())
    for each in map_files(path) if by_suffix == "map" else [path]:
        refuse_existing(each)
    format_ = (format_ or by_suffix or ("png" if images else "bag")).strip().lower()
    check_choice("--format", format_, tuple(_OFFERED))
    is_file = format_ in _FORMATS_BY_SUFFIX.values()
    if format_ != by_suffix if is_file else _FILE_SUFFIX.fullmatch(path.suffix):
        raise InputError(
            f"Cannot write {path}. A bag or PNGs go into a folder, so give it no file's suffix. "
            f"A video's name ends in {' or '.join(VIDEO_CODECS)}, and a map's in .ply."
        )
    if keep_input and (images or format_ != "bag"):
        raise InputError("--keep-input copies topics from a bag to a bag. Leave it out.")
    return OutputChoice(path, format_, _names(topics, format_), keep_input)


def _names(topics: str | None, format_: str) -> tuple[str, ...]:
    words = (topics or "").lower().replace(",", " ").split()
    names = [word.rpartition("/")[2] for word in words]
    offered = _OFFERED[format_]
    always = LATCHED_OUTPUTS if format_ == "bag" else ()
    for name in names:
        check_choice("One of --topics", name, ("all", *offered, *always))
    if not names:
        return _USUAL[format_]
    return tuple(name for name in offered if name in names or "all" in names)
