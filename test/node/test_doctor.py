import subprocess
import sys

from node.harness import TIMEOUT, started


def doctor(*arguments):
    command = [sys.executable, "-m", "rgbd_seg_ros", "doctor", "--device", "cpu", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)


def test_it_describes_a_healthy_camera_and_install(segmenter):
    with started(executable="sim_camera_node"):
        report = doctor("--seconds", "12").stdout
    assert "ok   Model: dcanet, " in report
    assert "ok   Colour: /sim_camera/color, 640x480" in report
    assert "ok   Depth: /sim_camera/depth, 100% valid" in report
    assert all("NVIDIA" in line for line in report.splitlines() if line.startswith("FIX"))


def test_it_says_what_to_change():
    run = doctor("--seconds", "3", "--model", "nope", "--camera", "/absent")
    assert run.returncode == 1
    assert "FIX  There is no model 'nope'" in run.stdout
    assert "No known camera is under /absent" in run.stdout
