"""How jobs report their progress and their stages, without knowing who listens."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Track = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes items on, given a description and their count."""


def untracked(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items


Marks = list[tuple[str, float]]
"""Each stage's name, and when it ended."""

_marks: ContextVar[Marks | None] = ContextVar("marks", default=None)


def stage_ended(name: str) -> None:
    if (marks := _marks.get()) is not None:
        marks.append((name, time.perf_counter()))


@contextmanager
def recording_stages() -> Iterator[Marks]:
    marks: Marks = []
    token = _marks.set(marks)
    try:
        yield marks
    finally:
        _marks.reset(token)
