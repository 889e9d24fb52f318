import re

import cv2
from node.harness import PIPES, TIMEOUT

from rgbd_seg_ros.node.executables import running


def test_demo_prints_figures_and_keeps_an_earlier_picture(tmp_path, segmenter):
    (tmp_path / "demo.png").write_text("mine")
    with running("demo", cwd=tmp_path, **PIPES) as demo:
        printed, _ = demo.communicate(timeout=2 * TIMEOUT)
    assert demo.returncode == 0, printed
    assert "Traceback" not in printed
    assert re.search(r"[\d.]+ frames a second.*\n.* \d+ ms.*\n.*demo-2\.png", printed)
    assert (tmp_path / "demo.png").read_text() == "mine"
    assert cv2.imread(str(tmp_path / "demo-2.png")).std() > 0
