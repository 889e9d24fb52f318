"""Errors that a user can cure. Each message names the cause and the cure."""


class RgbdSegError(Exception):
    """Shown to the user as one message, with no traceback."""


class InputError(RgbdSegError, ValueError):
    """A frame, message or setting that cannot be used."""


class ModelError(RgbdSegError):
    """A model or encoder that is missing, corrupt or mismatched."""


class DataError(RgbdSegError):
    """A bag, data set or recipe that cannot be read, or an output that cannot be written."""
