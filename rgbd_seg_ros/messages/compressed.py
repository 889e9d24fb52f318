"""sensor_msgs/CompressedImage, in each of image_transport's forms, to the image that it holds."""

import gzip
import io
import struct
import sys
import zlib
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import check_sides
from rgbd_seg_ros.messages.rvl import decode_rvl
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.system.image_files import check_header
from rgbd_seg_ros.system.zstd import zstd

_DEPTH_HEADER = struct.Struct("<iff")
_RVL_HEADER = struct.Struct("<II")
_ZSTD_HEADER = struct.Struct("<IIBII")
_MOST_BYTES_PER_PIXEL = 4
_MOST_ROW_PADDING = 4096
_DEPTH_ENCODINGS = {"uint16": "16UC1", "float32": "32FC1"}
_DAMAGE = (OSError, EOFError, ValueError, struct.error, zlib.error, zstd.ZstdError, cv2.error)


class RawImage(NamedTuple):
    """The fields of sensor_msgs/Image that describe its pixels."""

    height: int
    width: int
    is_bigendian: int
    step: int
    encoding: str
    data: Any


def decompress(message: Message, kind: str) -> RawImage:
    """`kind` is "colour" or "depth". Sizes are checked before anything of that size is made."""
    data = memoryview(message.data)
    source, _, method = (part.strip() for part in message.format.partition(";"))
    try:
        if source == "zstd":
            return _from_zstd(data, kind)
        if method.startswith("compressedDepth"):
            return _from_compressed_depth(data, source, rvl=method.endswith("rvl"))
        if kind == "depth":
            return _depth_image(_decode_file(data, kind, cv2.IMREAD_UNCHANGED))
        # The publisher converts all colour to BGR, but leaves a Bayer mosaic as it is.
        if source.startswith("bayer") and method.endswith("compressed"):
            return _mosaic(_decode_file(data, kind, cv2.IMREAD_UNCHANGED), source)
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
        return _raw(_decode_file(data, kind, flags), "bgr8")
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"The compressed {kind} image is cut, corrupt, or not the {message.format!r} that it "
            "claims to be. Check its publisher and the network."
        ) from error


def _raw(pixels: NDArray[Any], encoding: str) -> RawImage:
    height, width = pixels.shape[:2]
    data = pixels.reshape(-1).view(np.uint8)
    return RawImage(height, width, sys.byteorder == "big", pixels[0].nbytes, encoding, data)


def _decode_file(data: memoryview, kind: str, flags: int) -> NDArray[Any]:
    check_header(io.BytesIO(data), kind, ("JPEG", "PNG", "TIFF"))
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise EOFError
    return pixels


def _mosaic(pixels: NDArray[Any], encoding: str) -> RawImage:
    if encoding.endswith("16") and pixels.itemsize == 1:
        raise InputError(
            f"The colour image is {encoding} compressed as JPEG, which clips its values to 8 "
            "bits. Compress it as PNG, or publish it with 8 bits."
        )
    return _raw(pixels, encoding)


def _depth_image(pixels: NDArray[Any]) -> RawImage:
    if pixels.ndim != 2 or pixels.dtype.name not in _DEPTH_ENCODINGS:
        raise InputError(
            "Depth was compressed as a picture, such as JPEG, whose 8 bits hold no distance. "
            "Publish it raw or with the compressedDepth transport."
        )
    return _raw(pixels, _DEPTH_ENCODINGS[pixels.dtype.name])


def _from_compressed_depth(data: memoryview, source: str, *, rvl: bool) -> RawImage:
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    body = data[_DEPTH_HEADER.size :]
    stored = _from_rvl(body) if rvl else _decode_file(body, "depth", cv2.IMREAD_UNCHANGED)
    if source != "32FC1" or stored.dtype != np.uint16:
        return _depth_image(stored)
    with np.errstate(all="ignore"):  # Floats are stored as inverse depth, with 0 for a hole.
        return _depth_image(
            np.where(stored > 0, a / (stored.astype(np.float32) - b), np.float32(0))
        )


def _from_rvl(data: memoryview) -> NDArray[np.uint16]:
    width, height = _RVL_HEADER.unpack_from(data)
    check_sides(width, height, "depth")
    pixels = np.zeros((height, width), np.uint16)
    if not decode_rvl(np.frombuffer(data[_RVL_HEADER.size :], "<u4").copy(), pixels.reshape(-1)):
        raise EOFError
    return pixels


def _from_zstd(data: memoryview, kind: str) -> RawImage:
    height, width, is_bigendian, step, name_length = _ZSTD_HEADER.unpack_from(data)
    check_sides(width, height, kind)
    if step > _MOST_BYTES_PER_PIXEL * width + _MOST_ROW_PADDING:
        raise ValueError
    start = _ZSTD_HEADER.size + name_length
    encoding, body = str(data[_ZSTD_HEADER.size : start], "ascii"), data[start:]
    # Despite its name, the transport's first releases write gzip.
    opener: Any = gzip.open if bytes(body[:2]) == b"\x1f\x8b" else zstd.open
    with opener(io.BytesIO(body)) as file:
        pixels = file.read(height * step * 3 // 2 + 1)  # NV12 has half as many rows again.
    return RawImage(height, width, is_bigendian, step, encoding, pixels)
