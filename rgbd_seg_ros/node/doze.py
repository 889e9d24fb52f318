"""Leaves a camera's images unread while nobody needs them."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup

_SECONDS = 2.0


class Doze(MutuallyExclusiveCallbackGroup):
    """Its subscriptions stay, since some drivers restart their streams when one comes or goes."""

    def __init__(self, needed: Callable[[], bool]) -> None:
        super().__init__()
        self._needed, self._until = needed, 0.0

    def start(self) -> bool:
        """False if images are needed. It ends as soon as they are."""
        if self._needed():
            return False
        self._until = time.monotonic() + _SECONDS
        return True

    def can_execute(self, entity: Any) -> bool:
        dozing = time.monotonic() < self._until and not self._needed()
        return not dozing and super().can_execute(entity)
