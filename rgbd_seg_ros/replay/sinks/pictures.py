"""The node's images as PNG files, or its overlay as a video."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import cv2
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.messages.outputs import IMAGE_OUTPUTS
from rgbd_seg_ros.outputs.class_csv import with_text_mark, write_class_csv
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.replay.source import StoredFrame
from rgbd_seg_ros.system.files import atomic_output
from rgbd_seg_ros.system.image_files import png_bytes

VIDEO_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}


class PngSink:
    def __init__(self, folder: Path, names: Sequence[str], index: TextIO) -> None:
        self._folder, self._names, self._index = folder, names, csv.writer(index)
        self.tracks = any(IMAGE_OUTPUTS[name].tracks for name in names)
        self._index.writerow(("name", "stamp_ns", "has_depth"))

    def render(self, stored: StoredFrame, result: Result) -> tuple[dict[str, bytes], int, bool]:
        files = {output: png_bytes(IMAGE_OUTPUTS[output].content(result)) for output in self._names}
        return files, result.frame.stamp, result.frame.depth is not None

    def write(self, stored: StoredFrame, rendered: tuple[dict[str, bytes], int, bool]) -> None:
        files, stamp, has_depth = rendered
        for output, data in files.items():
            path = self._folder / output / f"{stored.name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        self._index.writerow((with_text_mark(stored.name), stamp, int(has_depth)))


@contextmanager
def png_sink(path: Path, names: Sequence[str], classes: ClassTable) -> Iterator[PngSink]:
    with atomic_output(path) as folder:
        folder.mkdir()
        write_class_csv(folder / "classes.csv", classes)
        with (folder / "frames.csv").open(
            "w", encoding="utf-8", errors="surrogateescape", newline=""
        ) as index:
            yield PngSink(folder, names, index)


class VideoSink:
    """Every frame takes the size of the first."""

    tracks = False

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, round(rate, 2)
        self.writer = cv2.VideoWriter()
        self.count = 0

    def render(self, stored: StoredFrame, result: Result) -> NDArray[Any]:
        return cv2.cvtColor(result.overlay, cv2.COLOR_RGB2BGR)

    def write(self, stored: StoredFrame, rendered: NDArray[Any]) -> None:
        if not self.count:
            # Video stores colour for pairs of pixels.
            self._size = [side + side % 2 for side in rendered.shape[1::-1]]
            codec = cv2.VideoWriter.fourcc(*VIDEO_CODECS[self._path.suffix.lower()])
            if not self.writer.open(str(self._path.absolute()), codec, self._rate, self._size):
                raise DataError(
                    f"OpenCV cannot start the video {self._path.name}. Check the disk's free "
                    "space, or try .avi, which needs no FFmpeg."
                )
        self.writer.write(cv2.resize(rendered, self._size))
        self.count += 1


@contextmanager
def video_sink(path: Path, rate: float) -> Iterator[VideoSink]:
    with atomic_output(path) as scratch:
        # OpenCV reads a name such as a%03d.mp4 as a pattern.
        plain = scratch.with_name(f"video{path.suffix}")
        sink = VideoSink(plain, rate)
        try:
            yield sink
        finally:
            sink.writer.release()
        # OpenCV does not report a write that failed.
        if _frames_in(plain) != sink.count:
            raise DataError(f"Cannot write all of {path}. Check the disk's free space.")
        plain.replace(scratch)


def _frames_in(path: Path) -> int:
    video, count = cv2.VideoCapture(str(path.absolute())), 0
    while video.grab():
        count += 1
    video.release()
    return count
