"""What can go wrong, as data. Each message names the cause and the fix."""

import sys
import traceback
from collections.abc import Callable
from enum import Enum, auto

_LONGEST_LINE = 4000


class Setting(str):
    """A setting's name in a message. The node spells it as a parameter, a command as an option."""


Spelling = Callable[[str], str]
"""Gives a front end's name for a setting."""


class RgbdSegError(Exception):
    """Shown to the user as one message, with no traceback. The arguments are its parts."""

    def __str__(self) -> str:
        return self.message()

    def message(self, spell: Spelling = str) -> str:
        """What a message quotes can be of any length. Its cause and its fix are at its ends."""
        text = "".join(
            spell(part) if isinstance(part, Setting) else str(part) for part in self.args
        )
        half = _LONGEST_LINE // 2
        return "\n".join(
            line if len(line) <= _LONGEST_LINE else f"{line[:half]} ... {line[-half:]}"
            for line in text.strip().split("\n")
        )


class InputError(RgbdSegError, ValueError):
    """A frame, message or setting that cannot be used."""


class ModelError(RgbdSegError):
    """A model or encoder that is missing, corrupt or mismatched."""


class DataError(RgbdSegError):
    """A bag, data set or recipe that cannot be read, or an output that cannot be written."""


class FaultKind(Enum):
    """What a fault means for the outputs."""

    NO_CAMERA = auto()
    NO_IMAGES = auto()
    LOSSY_TRANSPORT = auto()
    MISSING_MESSAGES = auto()
    SKIPPED_FRAME = auto()
    NO_DEPTH = auto()
    ZERO_STAMPS = auto()
    BLANK_PICTURE = auto()
    MAYBE_TURNED = auto()
    BAD_TF = auto()
    UNPLACED_OBJECTS = auto()
    FAILED_CALLBACK = auto()


class Fault:
    """A problem that does not stop the work. `str(fault)` names its cause and its fix.

    Args:
        kind: What it means for the outputs.
        *parts: The message: text, `Setting` names, and errors that were caught.
    """

    def __init__(self, kind: FaultKind, *parts: str | Exception) -> None:
        self.kind = kind
        pieces: list[object] = []
        origins: list[object] = []
        for part in parts:
            if isinstance(part, Exception):
                raised_at = [*traceback.walk_tb(part.__traceback__)][-1:]
                origins += [(frame.f_code, line) for frame, line in raised_at]
                pieces += part.args if isinstance(part, RgbdSegError) else [str(part)]
            else:
                pieces.append(part)
        self.message = RgbdSegError(*pieces).message
        self.key = kind, *origins
        """The same for each frame that fails in the same way, whatever numbers its text holds."""

    def __str__(self) -> str:
        return self.message()


def missing_module_message(error: ModuleNotFoundError) -> str:
    return (
        f"{sys.executable} cannot import {error.name}. If it is in a venv, build with that venv's "
        "Python (`python -m colcon build`), because nodes run under the one that built them. "
        "Otherwise install it. `make robot`, in the package's folder, does both for the main node."
    )
