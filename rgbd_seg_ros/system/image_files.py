"""Reading and making image files, and thumbnails."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, TiffImagePlugin, UnidentifiedImageError

from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.frames import MAX_SIDE, check_sides

# Pillow does not know these. They are not compressed, so a file's size bounds its image's.
_PAM_AND_PFM = (b"P7", b"PF", b"Pf")


def check_header(file: BinaryIO, kind: str, formats: tuple[str, ...] | None = None) -> None:
    """Raise InputError for an image that is too large, before any of it is decoded.

    A file that is no image raises OSError or ValueError. `kind` names the image in the message.
    `formats` are those to take, by Pillow's names. By default all are taken.
    """
    start = file.read(16)
    try:
        with Image.open(file, formats=formats) as image:
            check_sides(*image.size, kind)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(
            f"The {kind} image is too large. Use at most {MAX_SIDE} pixels a side."
        ) from error
    except UnidentifiedImageError:
        if start.startswith((b"II", b"MM")):
            check_sides(*_tiff_size(file, start), kind)
        elif formats or not start.startswith(_PAM_AND_PFM):
            raise
    file.seek(0)


def _tiff_size(file: BinaryIO, start: bytes) -> tuple[int, int]:
    """Pillow opens no TIFF of 64-bit floats, as depth often is, but it can read the tags."""
    try:
        tags = TiffImagePlugin.ImageFileDirectory_v2(start if start[2] == ord("+") else start[:8])
        file.seek(tags.next)
        tags.load(file)
        return int(tags[TiffImagePlugin.IMAGEWIDTH]), int(tags[TiffImagePlugin.IMAGELENGTH])
    except (SyntaxError, LookupError, TypeError, OverflowError, struct.error) as error:
        raise ValueError from error


def read_image(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> NDArray[Any]:
    """As OpenCV decodes it. Raises DataError for a file that is missing, cut or too large."""
    image = None
    try:
        with path.open("rb") as file:
            check_header(file, "stored")
            image = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    except InputError as error:
        raise DataError(f"{path}: {error}") from error
    except Exception as error:  # Parsers meet damage with errors of every kind.
        if reason := getattr(error, "strerror", None):
            raise DataError(f"Cannot read {path}: {reason}. Restore the file.") from error
    if image is None:
        raise DataError(f"{path} is cut or is not an image. Restore the file.")
    return image


def png_bytes(pixels: NDArray[Any]) -> bytes:
    """Of one channel, or of RGB."""
    stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", stored)[1].tobytes()


def thumbnail(color: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """So small that sensor noise averages out."""
    return np.asarray(cv2.resize(color, (32, 24), interpolation=cv2.INTER_AREA))


def read_color(path: Path) -> NDArray[np.uint8]:
    """Height x width x RGB. Depth and labels follow the stored pixels, so EXIF is ignored."""
    bgr = read_image(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
