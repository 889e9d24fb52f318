"""sensor_msgs/Image and CompressedImage to arrays, and arrays to Image.

A decoded array shares the message's memory where it can, so treat it as read-only.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.depth import Depth
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import check_sides
from rgbd_seg_ros.messages.compressed import decompress
from rgbd_seg_ros.messages.types import Message, MessageTypes


class _Layout(NamedTuple):
    dtype: str
    channels: int = 1
    to_rgb: int | None = None
    """OpenCV's conversion code."""
    planar: bool = False
    """Half as many rows of chroma follow the `height` rows of luma, with the same step."""


_COLOR = {
    "rgb8": _Layout("u1", 3),
    "bgr8": _Layout("u1", 3, cv2.COLOR_BGR2RGB),
    "rgba8": _Layout("u1", 4, cv2.COLOR_RGBA2RGB),
    "bgra8": _Layout("u1", 4, cv2.COLOR_BGRA2RGB),
    "mono8": _Layout("u1", 1, cv2.COLOR_GRAY2RGB),
    # It states no order, but comes from OpenCV programs.
    "8UC3": _Layout("u1", 3, cv2.COLOR_BGR2RGB),
    **dict.fromkeys(("yuv422", "uyvy"), _Layout("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Layout("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": _Layout("u1", 1, cv2.COLOR_YUV2RGB_NV12, planar=True),
    "nv21": _Layout("u1", 1, cv2.COLOR_YUV2RGB_NV21, planar=True),
    # OpenCV names a Bayer pattern by its second row, from the second column.
    **{
        f"bayer_{pattern}{bits}": _Layout(f"u{bits // 8}", 1, code)
        for pattern, code in (
            ("rggb", cv2.COLOR_BayerBG2RGB),
            ("bggr", cv2.COLOR_BayerRG2RGB),
            ("gbrg", cv2.COLOR_BayerGR2RGB),
            ("grbg", cv2.COLOR_BayerGB2RGB),
        )
        for bits in (8, 16)
    },
}
_DEPTH = {"16UC1": _Layout("u2"), "mono16": _Layout("u2"), "32FC1": _Layout("f4")}
_LABELS = {"mono8": _Layout("u1"), "8UC1": _Layout("u1")}
# A frame's brightest value, and the value that then counts as white.
_PEAKS, _WHITES = 2 ** np.arange(10, 16), 2 ** np.array([10, 12, 12, 14, 14, 16])


def color_from_message(message: Message) -> NDArray[np.uint8]:
    """Height x width x RGB, from an Image or a CompressedImage. Raises InputError if unusable."""
    message = _raw(message, "colour")
    pixels = _pixels(message, "colour", _COLOR)
    layout = _COLOR[message.encoding]
    if pixels.itemsize == 2:
        pixels = _to_8_bits(pixels)
    return pixels if layout.to_rgb is None else np.asarray(cv2.cvtColor(pixels, layout.to_rgb))


def _to_8_bits(mosaic: NDArray[np.uint16]) -> NDArray[np.uint8]:
    """A sensor of 10, 12 or 14 bits fills only the low bits, and no field says how many.

    A frame that reaches half of its range comes out exactly. A darker one could also be a bright
    frame of fewer bits. Its gain lies between the two, so that no frame differs much from the last.
    """
    gain = 256 / np.interp(mosaic.max(), _PEAKS, _WHITES)
    return np.asarray(cv2.convertScaleAbs(mosaic, alpha=float(gain), beta=-0.499))  # Rounds down.


def depth_from_message(message: Message) -> Depth:
    """Height x width, as uint16 or float32 in the driver's unit."""
    return _pixels(_raw(message, "depth"), "depth", _DEPTH)


def labels_from_message(message: Message) -> NDArray[np.uint8]:
    """Height x width class ids."""
    return _pixels(message, "label", _LABELS)


def image_message(
    types: MessageTypes, header: Message, array: NDArray[Any], encoding: str
) -> Message:
    """`array` must already hold the channels and the number type that `encoding` names."""
    pixels = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return types.build(
        "sensor_msgs/msg/Image",
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=0,
        step=pixels[0].nbytes,
        data=pixels.reshape(-1).view(np.uint8),
    )


def _raw(message: Message, kind: str) -> Message:
    return decompress(message, kind) if hasattr(message, "format") else message


def _pixels(message: Message, kind: str, layouts: Mapping[str, _Layout]) -> NDArray[Any]:
    """Contiguous, aligned and in the machine's byte order."""
    layout = layouts.get(message.encoding)
    if layout is None:
        raise InputError(
            f"The {kind} image has encoding {message.encoding!r}. Check that this is the {kind} "
            f"topic, and have it published as one of: {', '.join(layouts)}."
        )
    dtype = np.dtype(layout.dtype)
    row_bytes = message.width * layout.channels * dtype.itemsize
    rows = np.frombuffer(message.data, np.uint8).reshape(_shape(message, kind, layout, row_bytes))
    # Cropped as bytes, because padding need not be a whole number of pixels.
    stored = np.ascontiguousarray(rows[:, :row_bytes]).view(
        dtype.newbyteorder(">" if message.is_bigendian else "<")
    )
    pixels = np.require(stored, dtype, ["ALIGNED"])
    return pixels.reshape(message.height, -1, layout.channels) if layout.channels > 1 else pixels


def _shape(message: Message, kind: str, layout: _Layout, row_bytes: int) -> tuple[int, int]:
    """The number of stored rows, and the bytes from one to the next."""
    width, rows, step = message.width, message.height, message.step
    image = f"The {width}x{rows} {kind} image"
    check_sides(width, rows, kind)
    if (width % 2 and (layout.planar or layout.channels == 2)) or (rows % 2 and layout.planar):
        raise InputError(
            f"{image} is {message.encoding}, which stores pixels in pairs. Set the camera to an "
            "even width and height, or to rgb8."
        )
    if layout.planar:
        # Some publishers count the chroma into the step, so that height times step is the size.
        if 2 * step == 3 * width and len(message.data) == rows * step:
            step = width
        rows += rows // 2
    if step < row_bytes:
        raise InputError(
            f"{image} has a step of {step} bytes, but a row of {message.encoding} takes "
            f"{row_bytes}. Fix the step or the encoding in its publisher."
        )
    if len(message.data) != rows * step:
        raise InputError(
            f"{image} holds {len(message.data)} bytes, but its height and step make "
            f"{rows * step}. It is cut or mislabelled: check its publisher."
        )
    return rows, step
