"""cv_bridge as an oracle, in the system's Python, since it fails under NumPy 2."""

import json
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from rgbd_seg_ros.messages.images import color_from_message, depth_from_message

PYTHON = ["/usr/bin/python3", "-s", "-c"]
ORACLE = """
import json, sys, types, cv_bridge
answers = []
for fields, target in json.load(sys.stdin):
    image = types.SimpleNamespace(**fields | {"data": bytes(fields["data"])})
    answers.append(cv_bridge.CvBridge().imgmsg_to_cv2(image, target).tolist())
print(json.dumps(answers))
"""
COLOR = {"rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "mono8": 1, "yuv422": 2}
COLOR |= {f"bayer_{pattern}8": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}


def image(encoding, pixels, big=False):
    data = list(pixels.tobytes())
    return {
        "height": 6,
        "width": 8,
        "step": len(data) // 6,
        "encoding": encoding,
        "is_bigendian": big,
        "data": data,
    }


def test_our_conversions_equal_cv_bridges():
    if subprocess.run([*PYTHON, "import cv_bridge"], env={}, capture_output=True).returncode:
        pytest.skip("needs the system package python3-cv-bridge")
    random = np.random.default_rng(0)
    cases = [
        (image(name, random.integers(0, 256, (6, 8, n), "u1")), "rgb8") for name, n in COLOR.items()
    ]
    for encoding, kind in (("16UC1", "u2"), ("mono16", "u2"), ("32FC1", "f4")):
        for order in "<>":
            depth = random.uniform(1, 60, (6, 8)).astype(order + kind)
            cases.append((image(encoding, depth, order == ">"), "passthrough"))
    answers = subprocess.check_output([*PYTHON, ORACLE], input=json.dumps(cases), env={}, text=True)
    for (fields, target), expected in zip(cases, json.loads(answers), strict=True):
        decode = color_from_message if target == "rgb8" else depth_from_message
        ours = decode(SimpleNamespace(**fields | {"data": bytes(fields["data"])}))
        np.testing.assert_array_equal(ours, expected, fields["encoding"])
