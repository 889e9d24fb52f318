"""Reading and making image files, and thumbnails."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import DataError


def read_image(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> NDArray[Any]:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Restore the file.") from error
    image = cv2.imdecode(data, flags) if data.size else None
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
    # Depth and labels follow the stored pixels, whatever EXIF says.
    bgr = read_image(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
