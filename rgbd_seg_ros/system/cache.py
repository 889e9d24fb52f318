"""What was compiled, on disk. A damaged entry is a miss, and a failed write only costs time."""

import hashlib
import logging
import os
import re
import shutil
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.system.files import atomic_output, check_writable

_logger = logging.getLogger(__name__)

Kind = Literal["kernel", "compiled", "tensorrt"]

_MOST_BYTES = 2**31
# The folder is the user's choice, and may hold their own files.
_ENTRY_NAME = re.compile(rf"[0-9a-f]{{32}}\.({'|'.join(get_args(Kind))})")


def cache_folder() -> Path:
    # XDG_CACHE_HOME also moves the hub's cache, which a robot with no network cannot fill again.
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "rgbd_seg_ros")
    # Unlike Path's, this expanduser does not raise for a container's user that has no home.
    return Path(os.path.expanduser(os.environ.get("RGBD_SEG_CACHE") or usual))  # noqa: PTH111


class CacheEntry:
    """`key` holds all that the content depends on, so that an entry is never stale."""

    def __init__(self, kind: Kind, *key: object) -> None:
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        self._path = cache_folder() / f"{name}.{kind}"

    def read(self) -> list[bytes] | None:
        try:
            with zipfile.ZipFile(self._path) as archive:  # Checks each part's CRC.
                # The first part counts the rest, as a damaged directory can just list fewer.
                parts = [archive.read(str(index)) for index in range(int(archive.read("count")))]
        except Exception:  # zipfile meets damage with errors of every kind.
            return None
        with suppress(OSError):
            os.utime(self._path)  # Marks it as recently used.
        return parts

    def write(self, parts: list[bytes]) -> None:
        try:
            with (
                atomic_output(self._path, overwrite=True) as scratch,
                zipfile.ZipFile(scratch, "w") as archive,
            ):
                archive.writestr("count", str(len(parts)))
                for index, part in enumerate(parts):
                    archive.writestr(str(index), part)
        except DataError:
            _warn_once(self._path.parent)
        _evict(self._path.parent)

    def as_folder(self) -> Path | None:
        """For a library that writes its own files. None if it cannot be written."""
        try:
            check_writable(self._path / "probe")
        except DataError:
            _warn_once(self._path.parent)
            return None
        _evict(self._path.parent)  # The probe has marked this entry as recently used.
        return self._path


@cache
def _warn_once(folder: Path) -> None:
    _logger.warning(
        "The cache %s is full or read-only, so every start compiles again. Make room, or set "
        "RGBD_SEG_CACHE to a folder that can be written.",
        folder,
    )


def _evict(folder: Path) -> None:
    with suppress(OSError):  # Another process may be evicting too.
        entries = [path for path in folder.iterdir() if _ENTRY_NAME.fullmatch(path.name)]
        total = 0
        for entry in sorted(entries, key=lambda path: -path.stat().st_mtime):
            total += sum(path.stat().st_size for path in (entry, *entry.glob("*")))
            if total > _MOST_BYTES:
                (shutil.rmtree if entry.is_dir() else os.remove)(entry)


_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(rb"^from rgbd_seg_ros\.([\w.]+) import", re.MULTILINE)


@cache
def digest_of_parts(*parts: str) -> str:
    return _digest(path for part in parts for path in (_PACKAGE / part).rglob("*.py"))


@cache
def digest_with_imports(module: Path) -> str:
    """Of a module, and of all that it imports from this package, however indirectly."""
    found = [module]
    for path in found:
        for name in _OWN_IMPORT.findall(path.read_bytes()):
            imported = _PACKAGE.joinpath(*name.decode().split(".")).with_suffix(".py")
            if imported not in found and imported.exists():
                found.append(imported)
    return _digest(found)


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(paths)))).hexdigest()
