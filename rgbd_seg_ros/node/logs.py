"""Forwarding the package's Python logging to a node's ROS log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rgbd_seg_ros.core.errors import RgbdSegError, missing_module_message
from rgbd_seg_ros.system.repeats import RepeatFilter

_package_logger = logging.getLogger("rgbd_seg_ros")


class _RosHandler(logging.Handler):
    def __init__(self, ros_logger: Any) -> None:
        super().__init__()
        self._ros_logger = ros_logger
        self.addFilter(RepeatFilter())

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        # rclpy refuses two severities from one line of source.
        if record.levelno >= logging.ERROR:
            self._ros_logger.error(text)
        elif record.levelno >= logging.WARNING:
            self._ros_logger.warning(text)
        elif record.levelno >= logging.INFO:
            self._ros_logger.info(text)
        else:
            self._ros_logger.debug(text)


class RecentProblems(logging.Handler):
    """The warnings and errors of the last few seconds, said aloud or not."""

    _SECONDS = 3.0

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._by_call_site: dict[tuple[str, int], tuple[float, str]] = {}

    def emit(self, record: logging.LogRecord) -> None:
        self._by_call_site[record.pathname, record.lineno] = time.monotonic(), record.getMessage()

    def read(self) -> list[str]:
        since = time.monotonic() - self._SECONDS
        return [text for when, text in list(self._by_call_site.values()) if when > since]


RECENT_PROBLEMS = RecentProblems()


@contextmanager
def collecting(problems: RecentProblems) -> Iterator[None]:
    """Instead of showing them."""
    handlers, _package_logger.handlers = _package_logger.handlers, [problems]
    try:
        yield
    finally:
        _package_logger.handlers = handlers


def forward_logs(ros_logger: Any) -> None:
    _package_logger.handlers = [_RosHandler(ros_logger), RECENT_PROBLEMS]
    _package_logger.setLevel(logging.DEBUG)
    _package_logger.propagate = False


def log_failure(error: Exception, consequence: str) -> None:
    """An error that a user can cure is one line. Any other is a bug, and keeps its traceback."""
    if isinstance(error, ModuleNotFoundError):
        error = RgbdSegError(missing_module_message(error))
    traceback = None if isinstance(error, RgbdSegError) else error
    _package_logger.error("%s %s", consequence, error, exc_info=traceback)


@contextmanager
def surviving(consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_failure(error, consequence)
