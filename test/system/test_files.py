import errno
import itertools
import re
import shutil
import subprocess
import sys

import pytest

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.system.files import atomic_output, check_writable

WRITER = """
import pathlib, sys
from rgbd_seg_ros.system.files import atomic_output

with atomic_output(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    print(flush=True)
    input()
"""
PAUSING_WRITER = """
import contextlib, pathlib, sys
from rgbd_seg_ros.system.files import atomic_output

def pause(event, arguments):
    if event in {"open", "fcntl.flock", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}:
        print(event, flush=True)
        sys.stdin.readline()

sys.addaudithook(pause)
for name in ("given up", "out"):
    with contextlib.suppress(KeyError), atomic_output(pathlib.Path(sys.argv[1], name)) as scratch:
        scratch.mkdir()
        (scratch / "first").write_text("1")
        (scratch / "second").write_text("2")
        if name == "given up":
            raise KeyError
"""
WHOLE = {"out/first": "1", "out/second": "2"}


def start(script, path):
    command = [sys.executable, "-c", script, path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def leave_scratch(folder):
    with start(WRITER, folder / "out") as writer:
        writer.stdout.readline()
        writer.kill()
    assert [*folder.glob(".partial-*/out")]


def steps_of_a_writer(folder):
    """It stands still before each call that changes the disk."""
    with start(PAUSING_WRITER, folder) as writer:
        for step in writer.stdout:
            yield step.decode().strip()
            writer.stdin.write(b"\n")
    assert writer.returncode == 0


def contents(folder):
    assert not [*folder.glob(".partial-*")]
    return {str(path.relative_to(folder)): path.read_text() for path in folder.glob("*/*")}


def test_whenever_a_writer_is_killed_the_next_one_removes_what_it_left(tmp_path):
    leave_scratch(tmp_path / "live")  # It can be killed while it removes this, too.
    outcomes = []
    for index, _ in enumerate(steps_of_a_writer(tmp_path / "live")):
        # Nobody holds the locks of a copy, as after a kill.
        left = shutil.copytree(tmp_path / "live", tmp_path / str(index))
        check_writable(left / "other")
        outcomes.append(contents(left))
    assert (outcomes[0], outcomes[-1]) == ({}, WHOLE)
    assert all(outcome in ({}, WHOLE) for outcome in outcomes)


def test_whenever_another_writer_comes_a_living_one_keeps_its_scratch(tmp_path):
    spared = itertools.cycle([False, True])
    for step in steps_of_a_writer(tmp_path):
        # A writer starts over if its new lock file is taken away, so that cannot be every time.
        if step != "fcntl.flock" or not next(spared):
            check_writable(tmp_path / "other")
    assert contents(tmp_path) == WHOLE


def test_a_users_folder_of_a_like_name_is_kept(tmp_path):
    (tmp_path / ".partial-mine").mkdir()
    (tmp_path / ".partial-mine.rgbd-seg-lock").touch()
    check_writable(tmp_path / "out")
    assert len([*tmp_path.iterdir()]) == 2


def test_an_error_inside_another_output_names_the_final_path(tmp_path):
    def write():
        with atomic_output(tmp_path / "out") as folder, atomic_output(folder / "inner"):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(DataError, match=re.escape(f"Cannot write {tmp_path}/out/inner: No space")):
        write()
    assert not [*tmp_path.iterdir()]


def test_one_process_can_write_two_outputs_side_by_side(tmp_path):
    with atomic_output(tmp_path / "a") as first:
        first.write_text("a")
        with atomic_output(tmp_path / "b") as second:
            second.write_text("b")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    def write():
        with atomic_output(tmp_path / "out") as scratch:
            scratch.write_text("ours")
            (tmp_path / "out").write_text("theirs")

    with pytest.raises(DataError, match="already exists"):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]
