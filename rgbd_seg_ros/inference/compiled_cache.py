"""Compiled models on disk. An entry is never stale, and a damaged one is compiled again."""

import hashlib
import logging
import zlib
from contextlib import suppress
from pathlib import Path

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.files import atomic_output, cache_folder
from rgbd_seg_ros.models.model_file import Model, checksum

_log = logging.getLogger(__name__)

_MOST_BYTES = 2**31
_PARTS_THAT_SHAPE_A_GRAPH = ("geometry", "ops", "models", "inference")


def _crc(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


class CompiledCache:
    """One entry, named by the model, this package's code and whatever else is in `context`."""

    def __init__(self, model: Model, *context: object) -> None:
        weights = checksum(model.network.state_dict() | model.ranges)
        key = hashlib.sha256(repr((weights, model.network.config, context)).encode())
        for part in _PARTS_THAT_SHAPE_A_GRAPH:
            for source in sorted((Path(__file__).parents[1] / part).rglob("*.py")):
                key.update(source.read_bytes())
        self._path = cache_folder() / f"{key.hexdigest()[:32]}.compiled"

    def read(self) -> memoryview | None:
        try:
            stored = memoryview(self._path.read_bytes())
        except OSError:
            return None
        with suppress(OSError):
            self._path.touch()  # Marks it as recently used.
        return stored[4:] if stored[:4] == _crc(stored[4:]) else None

    def write(self, compiled: bytes) -> None:
        try:
            with atomic_output(self._path, overwrite=True) as scratch:
                scratch.write_bytes(_crc(compiled) + compiled)
        except DataError as error:
            _log.warning("%s Until then, the model is compiled at every start.", error)
        with suppress(OSError):  # Another process may be evicting too.
            self._evict()

    def _evict(self) -> None:
        entries = self._path.parent.glob("*.compiled")
        total = 0
        for entry in sorted(entries, key=lambda path: -path.stat().st_mtime):
            total += entry.stat().st_size
            if total > _MOST_BYTES:
                entry.unlink()
