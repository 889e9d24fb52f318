"""Saying once what goes wrong with every frame."""

import logging
import re
import threading

QUIET_SECONDS = 30.0
_MAX_REMEMBERED = 64


def kind_of(message: str) -> str:
    """The same for messages that differ in their numbers alone."""
    return re.sub(r"\d+", "", message)


class RepeatFilter(logging.Filter):
    """Passes a warning or an error only if its kind has not come up for a while."""

    def __init__(self) -> None:
        super().__init__()
        self._last_seen: dict[str, float] = {}
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        kind = kind_of(record.getMessage())
        with self._lock:
            last_seen = self._last_seen.pop(kind, None)
            self._last_seen[kind] = record.created
            if len(self._last_seen) > _MAX_REMEMBERED:
                del self._last_seen[next(iter(self._last_seen))]
        return last_seen is None or record.created - last_seen > QUIET_SECONDS
