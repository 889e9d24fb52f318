"""Writing files so that a crash leaves the old content or the new, never half."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rgbd_seg_ros.core.errors import DataError


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise DataError(f"{path} already exists. Move it away or choose another path.")


@contextmanager
def atomic_output(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name, and move the file or folder made there to `path`."""
    if not overwrite:
        refuse_existing(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
            scratch = Path(folder, path.name)
            yield scratch
            if not overwrite:
                refuse_existing(path)
            scratch.replace(path)
    except OSError as error:
        raise DataError(
            f"Cannot write {path}: {error}. Check the folder's permissions and free space."
        ) from error


def natural_order(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts 10 after 9."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", str(path))]


def source_digest(*folders: Path) -> str:
    """Changes with the Python code in them, so that what was compiled from it is never stale."""
    sources = (path for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rgbd_seg_ros")
