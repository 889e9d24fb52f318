"""image_transport's encoders, written from its wire formats."""

import gzip
import itertools
import struct

import cv2
import numpy as np


def rvl(pixels):
    nibbles, previous = [], 0

    def write(value):
        while value > 7:
            nibbles.append(value & 7 | 8)
            value >>= 3
        nibbles.append(value)

    runs = [list(run) for _, run in itertools.groupby(pixels.ravel().tolist(), bool)]
    runs = [[], *runs] if runs[0][0] else runs
    for zeros, values in itertools.zip_longest(runs[::2], runs[1::2], fillvalue=[]):
        write(len(zeros))
        write(len(values))
        for value in values:
            delta, previous = value - previous, value
            write(delta << 1 ^ delta >> 31)
    digits = "".join(f"{nibble:x}" for nibble in nibbles) + "0" * (-len(nibbles) % 8)
    words = np.frombuffer(bytes.fromhex(digits), ">u4").astype("<u4")
    return struct.pack("<II", *pixels.shape[::-1]) + words.tobytes()


def picture_file(pixels, suffix="png"):
    return cv2.imencode(f".{suffix}", pixels)[1].tobytes()


def compressed_depth(depth, codec="png"):
    """The format, and the data."""
    a, b, encoding = 10100, -1009, "32FC1" if depth.dtype.kind == "f" else "16UC1"
    if encoding == "32FC1":
        with np.errstate(all="ignore"):
            depth = np.where((depth > 0) & (depth < 10), a / depth + b, 0).astype(np.uint16)
    body = rvl(depth) if codec == "rvl" else picture_file(depth)
    return f"{encoding}; compressedDepth {codec}".strip(), struct.pack("<iff", 0, a, b) + body


def zstd_transport(pixels, encoding, compress=gzip.compress):
    header = struct.pack("<IIBII", *pixels.shape[:2], 0, pixels[0].nbytes, len(encoding))
    return "zstd", header + encoding.encode() + compress(pixels.tobytes())
