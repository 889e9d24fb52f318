"""rclpy's message classes, for the conversions in `messages`."""

import array
import importlib
from typing import Any

import numpy as np

from rgbd_seg_ros.messages.types import Message


def message_class(typename: str) -> Any:
    package, _, name = typename.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), name)


class RclpyTypes:
    def build(self, typename: str, /, **fields: Any) -> Message:
        message = message_class(typename)()
        for field, value in fields.items():
            default = getattr(message, field)
            if isinstance(default, array.array) and isinstance(value, np.ndarray):
                # Assigning anything but an array.array goes through Python element by element.
                default.frombytes(value.view(np.uint8).data)
            else:
                setattr(message, field, value)
        return message


TYPES = RclpyTypes()
