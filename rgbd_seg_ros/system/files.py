"""Users' files. A write that crashes leaves the old content or the new, never half."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from rgbd_seg_ros.core.errors import DataError

_SCRATCH_PREFIX = ".partial-"
_SCRATCH_NAME = re.compile(re.escape(_SCRATCH_PREFIX) + "[0-9a-f]{32}")
_LOCK_SUFFIX = ".rgbd-seg-lock"


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise DataError(f"{path} already exists. Move it away or choose another path.")


def check_writable(path: Path) -> None:
    """For before a long job, rather than after it."""
    refuse_existing(path)
    with _scratch_for(path) as scratch:
        scratch.write_bytes(b"\0")


@contextmanager
def atomic_output(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name, and move the file or folder made there to `path`."""
    if not overwrite:
        refuse_existing(path)
    with _scratch_for(path) as scratch:
        yield scratch
        if scratch.is_file():
            with scratch.open("ab") as file:
                os.fsync(file)  # Or a power cut could leave the new name on an empty file.
        if not overwrite:
            refuse_existing(path)
        scratch.replace(path)


def write_error(path: Path, reason: object) -> DataError:
    """A path inside another output's scratch folder is named as the user would have found it."""
    final = Path(*(part for part in path.parts if not _SCRATCH_NAME.fullmatch(part)))
    return DataError(
        f"Cannot write {final}: {reason}. Check the folder's permissions and free space."
    )


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    """The lock file is made first and removed last, so it marks whatever a kill leaves."""
    folder = path.parent / f"{_SCRATCH_PREFIX}{uuid.uuid4().hex}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(path.parent)
        with ExitStack() as stack:
            stack.callback(_remove, folder)
            # Another writer can take a lock file this new for abandoned, and hold it for a moment.
            _claim(folder, stack, patience=2)
            folder.mkdir(mode=0o700)
            yield folder / path.name
    except OSError as error:
        raise write_error(path, error.strerror or error) from error


def _claim(folder: Path, stack: ExitStack, patience: float = 0) -> bool:
    """Hold its lock until `stack` closes. False if a writer has it, or the disk has no locks."""
    with suppress(OSError, NotImplementedError):
        stack.enter_context(FileLock(folder.with_suffix(_LOCK_SUFFIX), timeout=patience))
        return True
    return False


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        if not folder.exists():
            folder.with_suffix(_LOCK_SUFFIX).unlink()


def _remove_abandoned(parent: Path) -> None:
    for lock in parent.glob(f"{_SCRATCH_PREFIX}*{_LOCK_SUFFIX}"):
        folder = lock.with_suffix("")
        with ExitStack() as stack:
            if _SCRATCH_NAME.fullmatch(folder.name) and _claim(folder, stack):
                _remove(folder)


_MOST_TYPED_BYTES = 256_000


def read_typed_file(path: Path) -> bytes:
    """One that a person wrote. A large one was given by mistake, and would take long to parse."""
    with path.open("rb") as file:
        data = file.read(_MOST_TYPED_BYTES + 1)
    if len(data) > _MOST_TYPED_BYTES:
        raise DataError(
            f"{path} is over {_MOST_TYPED_BYTES // 1000} kB. Check that it is the right file."
        )
    return data


def natural_order(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts 10 after 9."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", str(path))]
