import struct
import zlib

import cv2
import numpy as np
import pytest

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.system.image_files import read_color, read_image

FORMATS = [
    *((suffix, "u1") for suffix in ("png", "jpg", "jp2", "tif", "bmp", "webp", "pgm", "ras")),
    *((suffix, "u2") for suffix in ("png", "jp2", "tif", "pgm")),
    ("tif", "f4"),
    ("tif", "f8"),
]


@pytest.mark.parametrize(("suffix", "dtype"), [*FORMATS, ("pfm", "f4"), ("pam", "u1")])
def test_each_format_is_read_as_opencv_reads_it(tmp_path, suffix, dtype):
    cv2.imwrite(str(path := tmp_path / f"a.{suffix}"), np.eye(48, 64, dtype=dtype))
    np.testing.assert_array_equal(read_image(path), cv2.imread(str(path), cv2.IMREAD_UNCHANGED))


@pytest.mark.parametrize(("suffix", "dtype"), FORMATS)
def test_each_format_is_refused_from_its_header(tmp_path, monkeypatch, suffix, dtype):
    cv2.imwrite(str(path := tmp_path / f"a.{suffix}"), np.zeros((32, 8200), dtype))
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(DataError, match=rf"a\.{suffix}.*8200x32.*at most 8192"):
        read_image(path)


@pytest.mark.parametrize("side", [10_000, 20_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_png_is_refused_from_its_header(tmp_path, side):
    data = bytearray(cv2.imencode(".png", np.zeros((1, 1), np.uint8))[1])
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (path := tmp_path / "a.png").write_bytes(data)
    with pytest.raises(DataError, match=r"a\.png.*too large.*8192"):
        read_color(path)


@pytest.mark.parametrize("data", [b"", b"II", b"II*\0junk", b"\x89PNG\r\n\x1a\n", b"P7", b"text"])
def test_what_is_no_image_is_refused(tmp_path, data):
    (path := tmp_path / "a.png").write_bytes(data)
    with pytest.raises(DataError, match="cut or is not an image"):
        read_image(path)
    with pytest.raises(DataError, match="No such file"):
        read_image(tmp_path / "b.png")
