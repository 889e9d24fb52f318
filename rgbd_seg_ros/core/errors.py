"""Errors that a user can cure. Each message names the cause and the cure."""

import sys


class RgbdSegError(Exception):
    """Shown to the user as one message, with no traceback."""


class InputError(RgbdSegError, ValueError):
    """A frame, message or setting that cannot be used."""


class ModelError(RgbdSegError):
    """A model or encoder that is missing, corrupt or mismatched."""


class DataError(RgbdSegError):
    """A bag, data set or recipe that cannot be read, or an output that cannot be written."""


def missing_module_message(error: ModuleNotFoundError) -> str:
    return (
        f"{sys.executable} cannot import {error.name}. If it is in a venv, build with that venv's "
        "Python (`python -m colcon build`), because nodes run under the one that built them. "
        "Otherwise install it; `make setup` does both for the main node."
    )
