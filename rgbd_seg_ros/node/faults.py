"""A node's current faults, and its log."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rgbd_seg_ros.core.errors import Fault, FaultKind, RgbdSegError, missing_module_message

_logger = logging.getLogger("rgbd_seg_ros")

INPUTS = {name: f"input/{name}" for name in ("color", "depth", "camera_info", "depth_camera_info")}
"""The node's names to remap, by the setting that each is for a recording."""
QUIET_SECONDS = 30.0
_CURRENT_SECONDS = 3.0


def as_parameter(setting: str) -> str:
    return f"the remapping {INPUTS[setting]}" if setting in INPUTS else setting


class FaultLog:
    """Logs a fault when it begins, and not again until it has been away for a while."""

    def __init__(self, logger: logging.Logger | None = _logger) -> None:
        self._logger, self._lock = logger, threading.Lock()
        self._last_seen: dict[object, tuple[float, Fault]] = {}

    def report(self, fault: Fault, error: Exception | None = None) -> None:
        """An `error` that the user cannot fix is a bug, and keeps its traceback."""
        with self._lock:
            now, last = time.monotonic(), self._last_seen.get(fault.key)
            self._last_seen[fault.key] = now, fault
        if self._logger and (last is None or now - last[0] > QUIET_SECONDS):
            level = logging.ERROR if error else logging.WARNING
            bug = None if isinstance(error, RgbdSegError) else error
            self._logger.log(level, "%s", fault.message(as_parameter), exc_info=bug)

    def current(self) -> list[str]:
        with self._lock:
            since, seen = time.monotonic() - _CURRENT_SECONDS, [*self._last_seen.values()]
        return [fault.message(as_parameter) for when, fault in seen if when > since]

    @contextmanager
    def surviving(self, kind: FaultKind, consequence: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, ModuleNotFoundError):
                error = RgbdSegError(missing_module_message(error))
            self.report(Fault(kind, f"{consequence} ", error), error)


class _RosHandler(logging.Handler):
    def __init__(self, ros_logger: Any) -> None:
        super().__init__()
        self._ros_logger = ros_logger

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        # rclpy refuses two severities from one line of source.
        if record.levelno >= logging.ERROR:
            self._ros_logger.error(text)
        elif record.levelno >= logging.WARNING:
            self._ros_logger.warning(text)
        else:
            self._ros_logger.info(text)


def forward_logs(ros_logger: Any) -> None:
    _logger.handlers, _logger.propagate = [_RosHandler(ros_logger)], False
    _logger.setLevel(logging.INFO)
