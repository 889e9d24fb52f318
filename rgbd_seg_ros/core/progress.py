"""How long jobs report progress, without knowing who shows it."""

from collections.abc import Callable, Iterable
from typing import Any

Track = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes items on, given a description and their count."""


def untracked(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items
