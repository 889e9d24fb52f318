"""Finding a bag's files, and opening each by its name."""

import re
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path, PurePath

import yaml

from rgbd_seg_ros.bags.storage.base import Storage
from rgbd_seg_ros.bags.storage.mcap import open_mcap
from rgbd_seg_ros.bags.storage.ros1 import open_ros1
from rgbd_seg_ros.bags.storage.sqlite import open_sqlite
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.system.files import natural_order
from rgbd_seg_ros.system.zstd import zstd

_METADATA = "metadata.yaml"
_ZSTD = ".zstd"
# A ROS 1 recorder that was killed leaves NAME.bag.active.
_OPENERS = {".db3": open_sqlite, ".mcap": open_mcap, ".bag": open_ros1, ".active": open_ros1}
_REPAIRS = {
    open_sqlite: "sqlite3 {} .recover | sqlite3 repaired.db3",
    open_mcap: "mcap recover {} -o repaired.mcap",
    open_ros1: "rosbag reindex {}",
}
_BLOCK_BYTES = 2**16


def _ending(path: Path) -> str:
    return PurePath(path.name.removesuffix(_ZSTD)).suffix.lower()


def _files_in(folder: Path) -> list[Path]:
    files = {file for file in folder.glob("[!.]*") if _ending(file) in _OPENERS and file.is_file()}
    # `ros2 bag play` unpacks a compressed file beside itself.
    files -= {file.with_name(file.name + _ZSTD) for file in files}
    return sorted(files, key=natural_order)


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / _METADATA).exists() or bool(_files_in(path))
    return _ending(path) in _OPENERS or path.name == _METADATA


def inner_bags(folder: Path) -> list[Path]:
    return [file.parent for file in sorted(folder.glob(f"*/{_METADATA}"))]


def listing(folder: Path) -> tuple[list[Path], int]:
    """The files and the number of messages in metadata.yaml, which a bag can do without."""
    with suppress(OSError, ValueError, LookupError, TypeError, yaml.YAMLError):
        metadata = yaml.safe_load((folder / _METADATA).read_bytes())["rosbag2_bagfile_information"]
        files = [folder / PurePath(name).name for name in metadata["relative_file_paths"]]
        return files, int(metadata["message_count"])
    return [], 0


def bag_files(path: Path) -> list[Path]:
    """In the order recorded. Some that metadata.yaml lists may be missing."""
    if not path.exists():
        raise DataError(f"There is no bag at {path}. Check the path.")
    if path.name == _METADATA:
        return bag_files(path.parent)
    if not path.is_dir():
        if not is_bag(path):
            raise DataError(f"{path} is not a bag. Give a bag's folder, or a .db3, .mcap or .bag.")
        return [path]
    listed, _ = listing(path)
    if any(map(Path.is_file, listed)) and all(_ending(file) in _OPENERS for file in listed):
        return listed
    if not (files := _files_in(path)):
        inner = ", ".join(map(str, inner_bags(path)))
        advice = f"Give one of: {inner}." if inner else "Give a bag's folder or file."
        raise DataError(f"{path} holds no .db3, .mcap or .bag file. {advice}")
    if len({re.sub(r"\d+|\.zstd$|\.active$", "", file.name) for file in files}) > 1:
        raise DataError(f"{path} holds several bags. Give one of: {', '.join(map(str, files))}.")
    return files


def open_file(path: Path, scratch: Path) -> Storage:
    """`scratch` is a folder that outlives the result."""
    opener = _OPENERS[_ending(path)]
    if path.suffix != _ZSTD:
        return opener(path, scratch)
    unpacked = Path(tempfile.mkdtemp(dir=scratch), path.stem)
    whole = False
    with zstd.open(path) as source, unpacked.open("wb") as target, suppress(EOFError):
        while block := source.read1(_BLOCK_BYTES):
            target.write(block)
        whole = True
    storage = opener(unpacked, scratch)
    return storage if whole else storage._replace(cut=True)


def repair_command(path: Path) -> str:
    plain = shlex.quote(str(path).removesuffix(_ZSTD))
    unpack = f"zstd -dc {shlex.quote(str(path))} > {plain}; " if path.suffix == _ZSTD else ""
    return unpack + _REPAIRS[_OPENERS[_ending(path)]].format(plain)
