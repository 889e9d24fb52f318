"""Compiled models on disk. An entry is never stale, and a damaged one is compiled again."""

import hashlib
import io
import logging
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.files import atomic_output, cache_folder, source_digest
from rgbd_seg_ros.models.model_file import Model, checksum, trained_state

_log = logging.getLogger(__name__)

_MOST_BYTES = 2**31
_PARTS_THAT_SHAPE_A_GRAPH = ("geometry", "ops", "models", "inference")


class CompiledCache:
    """One entry, named by the model, this package's code and whatever else is in `context`."""

    def __init__(self, model: Model, *context: object) -> None:
        network = model.network  # The hub's encoder was checked against its hash.
        state = trained_state(network) if model.encoder_file else network.state_dict()
        weights = checksum(state | model.ranges)
        code = source_digest(*(Path(__file__).parents[1] / p for p in _PARTS_THAT_SHAPE_A_GRAPH))
        key = hashlib.sha256(
            repr((weights, network.config, network.temperature, code, context)).encode()
        )
        self._path = cache_folder() / f"{key.hexdigest()[:32]}.compiled"

    def read(self) -> list[bytes] | None:
        try:
            with zipfile.ZipFile(self._path) as archive:  # Checks each part's CRC.
                parts = [archive.read(name) for name in archive.namelist()]
        except (OSError, EOFError, zipfile.BadZipFile):
            return None
        with suppress(OSError):
            self._path.touch()  # Marks it as recently used.
        return parts

    def write(self, parts: list[bytes]) -> None:
        try:
            with (
                atomic_output(self._path, overwrite=True) as scratch,
                zipfile.ZipFile(scratch, "w") as archive,
            ):
                for index, part in enumerate(parts):
                    archive.writestr(str(index), part)
        except DataError as error:
            _log.warning("%s Until then, the model is compiled at every start.", error)
        with suppress(OSError):  # Another process may be evicting too.
            self._evict()

    def remembering(self, compute: Callable[..., NDArray[Any]]) -> Callable[..., NDArray[Any]]:
        """For a function whose arguments follow from this entry's name."""

        def recall(*arguments: object) -> NDArray[Any]:
            if stored := self.read():
                return np.asarray(np.load(io.BytesIO(stored[0])))
            np.save(file := io.BytesIO(), result := compute(*arguments))
            self.write([file.getvalue()])
            return result

        return recall

    def _evict(self) -> None:
        entries = self._path.parent.glob("*.compiled")
        total = 0
        for entry in sorted(entries, key=lambda path: -path.stat().st_mtime):
            total += entry.stat().st_size
            if total > _MOST_BYTES:
                entry.unlink()
