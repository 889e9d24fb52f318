import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rgbd_seg_ros.system import cache
from rgbd_seg_ros.system.cache import CacheEntry

PARTS = [bytes(100), b"second"]
KERNEL = """
from rgbd_seg_ros.system.jit import kernel

@kernel()
def scaled(x):
    return {factor} * x

print(scaled(2), scaled(0.5), sum(scaled.stats.cache_hits.values()))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RGBD_SEG_CACHE", str(tmp_path / "rgbd_seg_ros"))
    return tmp_path / "rgbd_seg_ros"


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.integers(0, 1000), change=st.integers(1, 255))
def test_a_damaged_entry_is_whole_or_a_miss(folder, place, change):
    CacheEntry("kernel", 1).write(PARTS)
    (path,) = folder.iterdir()
    data = bytearray(path.read_bytes())
    data[place % len(data)] ^= change
    path.write_bytes(data)
    assert CacheEntry("kernel", 1).read() in (PARTS, None)


def test_the_least_recently_used_entry_goes_first(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 2500)
    first, second, third = (CacheEntry("kernel", key) for key in range(3))
    for entry in (first, second):
        entry.write([bytes(1000)])
    theirs = [folder / name for name in ("notes.kernel", "0" * 32 + ".jpg", "x" * 32 + ".kernel")]
    for path in theirs:
        path.write_bytes(bytes(5000))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    first.read()
    third.write([bytes(1000)])
    assert [bool(entry.read()) for entry in (first, second, third)] == [True, False, True]
    assert all(path.exists() for path in theirs)


def test_folders_count_toward_the_limit_and_the_one_in_use_stays(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 150_000)
    entries = [CacheEntry("tensorrt", key) for key in range(2)]
    used, idle = (entry.as_folder() for entry in entries)
    for seconds, path in enumerate((used, idle)):
        (path / "engine").write_bytes(bytes(100_000))
        os.utime(path, (seconds, seconds))
    assert entries[0].as_folder() == used
    assert [*folder.rglob("*")] == [used, used / "engine"]


def test_a_cache_that_cannot_be_written_warns_once(folder, caplog):
    folder.write_text("a file where the folder should be")
    for key in range(2):
        CacheEntry("kernel", key).write(PARTS)
    assert CacheEntry("tensorrt", 0).as_folder() is None
    (message,) = caplog.messages
    assert "set RGBD_SEG_CACHE" in message


def test_a_kernel_is_compiled_again_only_if_its_code_changed_or_its_entry_is_lost(folder, tmp_path):
    def run(factor):
        (script := tmp_path / "script.py").write_text(KERNEL.format(factor=factor))
        return subprocess.check_output([sys.executable, script], text=True).split()

    assert run(2) == ["4", "1.0", "0"]
    next(folder.iterdir()).write_bytes(b"")
    assert run(2) == ["4", "1.0", "1"]
    assert run(3) == ["6", "1.5", "0"]
    shutil.rmtree(folder)
    folder.write_text("a file where the folder should be")
    assert run(3) == ["6", "1.5", "0"]


def test_a_modules_digest_covers_what_it_imports_indirectly(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    (tmp_path / "a.py").write_text("from rgbd_seg_ros.b import x")
    (tmp_path / "b.py").write_text("from rgbd_seg_ros.c import (x)\nfrom rgbd_seg_ros.a import y")

    def digest_with(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        return cache.digest_with_imports.__wrapped__(tmp_path / "a.py")

    assert digest_with(c="x = 1") == digest_with(d="x = 3") != digest_with(c="x = 2")
