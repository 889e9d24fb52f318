"""Marks between the stages of a call, which cost nothing unless a benchmark listens."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
