"""Telling colour images from depth images in a folder, and which belong together."""

import re
from pathlib import Path
from typing import NamedTuple

from rgbd_seg_ros.camera.matching import Matcher, Timeline
from rgbd_seg_ros.system.files import natural_order

SUFFIXES = (".png", ".jpg", ".jpeg", ".jp2", ".tif", ".tiff", ".bmp", ".webp", ".ppm", ".pgm")

_COLOR_WORDS = {"rgb", "color", "colour", "image", "images"}
_DEPTH_WORDS = {"depth", "depths"}
_LABEL_WORDS = {"label", "labels", "mask", "masks", "overlay", "confidence"}
_ROLE_WORDS = _COLOR_WORDS | _DEPTH_WORDS | {"raw", "abs", "aligned", "registered"}
_SECONDS = re.compile(r"[0-8]?\d{1,9}\.\d+")  # As many as 64 bits hold in nanoseconds.


class ImagePair(NamedTuple):
    name: str
    color: Path
    depth: Path | None


class Layout(NamedTuple):
    pairs: list[ImagePair]
    left_out: list[Path]


def read_layout(folder: Path, depth_folder: Path | None, max_offset: float | str) -> Layout:
    """Two files pair if their paths differ only in words such as rgb and depth."""
    files = _images_in(folder)
    depths = [file for file in files if _DEPTH_WORDS & set(_words(file, folder))]
    if depth_folder is not None:
        inside = _images_in(depth_folder)
        depths = depths if depth_folder.resolve() == folder.resolve() else inside
    taken = {file.resolve() for file in depths}
    others = _DEPTH_WORDS | _LABEL_WORDS
    colors = [
        file
        for file in files
        if file.resolve() not in taken and not others & set(_words(file, folder))
    ]
    # Of depth/ and depth_raw/, the plainer name wins.
    plainest_last = sorted(depths, key=lambda file: -len(str(file)))
    by_key = {_key(file, depth_folder or folder): file for file in plainest_last}
    partners = [by_key.get(_key(file, folder)) for file in colors]
    if all(_SECONDS.fullmatch(file.stem) for file in colors + depths) and not all(partners):
        partners = _by_time(colors, depths, max_offset)
    pairs = [*map(ImagePair, _names(colors, folder), colors, partners)]
    used = {*colors, *partners}
    return Layout(pairs, [file for file in files if file not in used])


def _images_in(folder: Path) -> list[Path]:
    """Also behind links to folders at the top, as data sets are often put together."""
    roots = [folder, *(path for path in folder.iterdir() if path.is_symlink())]
    files = {file for root in roots for file in root.rglob("*") if file.suffix.lower() in SUFFIXES}
    shown = (file for file in files if "/." not in f"/{file.relative_to(folder).as_posix()}")
    return sorted(shown, key=natural_order)


def _words(file: Path, root: Path) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", str(file.relative_to(root).with_suffix("")).casefold())


def _key(file: Path, root: Path) -> tuple[str, ...]:
    return tuple(word for word in _words(file, root) if word not in _ROLE_WORDS)


def _by_time(colors: list[Path], depths: list[Path], max_offset: float | str) -> list[Path | None]:
    """For files named by their stamps, as in TUM RGB-D."""
    timelines = Timeline(), Timeline()
    for timeline, files in zip(timelines, (colors, depths), strict=True):
        for position, file in enumerate(files):
            nanoseconds = round(float(file.stem) * 1e9)
            timeline.add(position, nanoseconds, nanoseconds)
    matcher = Matcher(*timelines, max_offset)
    positions = (matcher.match(index).position for index in range(len(colors)))
    return [None if position is None else depths[position] for position in positions]


def _names(colors: list[Path], root: Path) -> list[str]:
    """Their paths without rgb/ and the suffix, unless two would then be the same."""
    paths = [file.relative_to(root) for file in colors]
    short = [
        "/".join([*(part for part in path.parent.parts if part not in _COLOR_WORDS), path.stem])
        for path in paths
    ]
    return short if len(set(short)) == len(short) else [path.as_posix() for path in paths]
