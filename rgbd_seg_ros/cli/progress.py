"""Progress and log lines on the standard error stream."""

import logging
from collections.abc import Iterable
from typing import TypeVar

from rich import progress
from rich.console import Console

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())


def show_log() -> None:
    logger = logging.getLogger("rgbd_seg_ros")
    logger.setLevel(logging.INFO)
    logger.handlers = [_ConsoleHandler()]


def track(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    if not console.is_terminal:
        return items
    return progress.track(items, description, total, console=console, transient=True)
