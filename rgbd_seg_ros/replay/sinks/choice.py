"""Which output the user asked for."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.outputs import IMAGE_OUTPUTS, OUTPUTS
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.replay.bag_source import BagSource
from rgbd_seg_ros.replay.run import Sink, is_images
from rgbd_seg_ros.replay.sinks.bag import LATCHED_OUTPUTS, bag_sink
from rgbd_seg_ros.replay.sinks.pictures import VIDEO_CODECS, png_sink, video_sink
from rgbd_seg_ros.replay.source import FrameSource
from rgbd_seg_ros.system.files import refuse_existing
from rgbd_seg_ros.system.schema import check_choice

_OFFERED = {
    "bag": tuple(OUTPUTS),
    "png": tuple(IMAGE_OUTPUTS),
    "video": ("overlay",),
}
_USUAL = _OFFERED | {
    "bag": tuple(name for name in OUTPUTS if name != "points"),
    "png": ("label", "overlay"),
}
_FILE_SUFFIX = re.compile(
    r"\.[a-z]{2}[a-z0-9]{0,2}|\.e57|\.h5", re.IGNORECASE
)  # But not .v2 or .labels.


@dataclass(frozen=True)
class OutputChoice:
    path: Path
    format: str
    names: tuple[str, ...]
    keep_input: bool

    def open(self, source: FrameSource, label_filter: LabelFilter) -> AbstractContextManager[Sink]:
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
    images, video = is_images(source), path.suffix.lower() in VIDEO_CODECS
    refuse_existing(path)
    format_ = (format_ or ("video" if video else "png" if images else "bag")).strip().lower()
    check_choice("--format", format_, tuple(_OFFERED))
    if not video if format_ == "video" else _FILE_SUFFIX.fullmatch(path.suffix):
        raise InputError(
            f"Cannot write {path}. A bag or PNGs go into a folder, so give it no file's suffix; "
            f"a video's name ends in {' or '.join(VIDEO_CODECS)}."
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
