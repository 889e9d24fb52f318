import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.inference.resources import has_feature, suits_int8_kernel
from rgbd_seg_ros.inference.runtimes.int8 import encoder as encoder_module
from rgbd_seg_ros.inference.runtimes.int8.encoder import Int8Encoder
from rgbd_seg_ros.inference.runtimes.int8.simd import HIGHEST_BYTE
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import load_model
from rgbd_seg_ros.sim.room import render_room
from rgbd_seg_ros.system.image_files import read_color

pytestmark = pytest.mark.skipif(not suits_int8_kernel(), reason="needs AVX2, and no AMX")

# Limits are a little over what was measured. Without VNNI, inputs have one bit less.
VNNI = HIGHEST_BYTE == 255
MOST_ERROR = 0.075 if VNNI else 0.12
room = cache(render_room)


@cache
def model(name="dcanet"):
    return load_model(find_model(name))


def room_at(cells):
    return prepare(model().network, room(), cells).color[0].permute(1, 2, 0).numpy()


@torch.no_grad()
def error(color, name="dcanet", threads=2):
    network, cells = model(name).network, (len(color) // 14, color.shape[1] // 14)
    normalized = network.normalize(torch.from_numpy(color).permute(2, 0, 1)[None])
    expected = torch.cat(network.encoder(normalized)).numpy()
    features = Int8Encoder(model(name), cells, threads)(color)
    return np.linalg.norm(features - expected) / np.linalg.norm(expected)


@given(st.integers(2, 14), st.integers(2, 20), st.integers(1, 5))
def test_any_grid_gives_the_float_features(rows, columns, threads):
    assert error(room_at((rows, columns)), threads=threads) < 1.3 * MOST_ERROR


@pytest.mark.parametrize("name", ["dcanet", "zacn", "dcanet-vitb"])
def test_real_frames_do_too(name, sample_data):
    paths = sorted(sample_data.glob("nyudv2/train/rgb/*.jpg"))[::200]
    colors = [cv2.resize(read_color(p), (224, 168), interpolation=cv2.INTER_AREA) for p in paths]
    assert max(error(color, name) for color in colors) < MOST_ERROR


def test_the_tolerance_notices_one_wrong_layer(monkeypatch):
    linear, count = encoder_module._linear, itertools.count()
    monkeypatch.setattr(
        encoder_module, "_linear", lambda weight, bias: linear(weight * (next(count) != 23), bias)
    )
    assert error(room_at((12, 16))) > 1.5 * MOST_ERROR


@pytest.mark.parametrize(
    ("kind", "limit"),
    [
        ("room", 0.02),
        ("noise", 0.02),
        ("dim", 0.03 if VNNI else 0.13),
        ("black", 0.3 if VNNI else 0.43),
        ("white", 0.3),
    ],
)
@torch.no_grad()
def test_extreme_pictures_give_the_float_probabilities(kind, limit):
    """Without contrast, the ViT itself magnifies rounding, so its features tell little."""
    color, network = room_at((12, 16)), model().network
    noise = np.random.default_rng(0).integers(0, 256, color.shape, np.uint8)
    pictures = {"black": color & 0, "white": color | 255, "dim": color // 12, "noise": noise}
    inputs = prepare(network, replace(room(), color=pictures.get(kind, color)), (12, 16))
    taps = torch.from_numpy(Int8Encoder(model(), (12, 16), 2)(pictures.get(kind, color)))
    ours = network.probabilities(inputs._replace(encoded=list(taps.split(1))))
    misplaced = (ours - network.probabilities(inputs)).abs().sum(-1).mean() / 2
    assert misplaced < limit


def test_threads_and_earlier_frames_change_no_bit():
    color, cells = room_at((12, 16)), (12, 16)
    expected = Int8Encoder(model(), cells, 1)(color)

    def repeat(threads):
        encoder = Int8Encoder(model(), cells, threads)
        for _ in range(10):
            encoder(color[::-1])
            np.testing.assert_array_equal(encoder(color), expected)

    with ThreadPoolExecutor() as pool:
        list(pool.map(repeat, (2, 3, 16)))


def test_a_call_that_ctrl_c_cut_short_leaves_the_next_one_right(monkeypatch):
    color, encoder = room_at((12, 16)), Int8Encoder(model(), (12, 16), 2)
    expected, work, started = encoder(color).copy(), encoder_module.work, threading.Event()
    interrupts = [KeyboardInterrupt]

    def interrupted_once_a_helper_works(*arguments):
        if threading.current_thread() is not threading.main_thread():
            started.set()
        elif interrupts:
            started.wait()
            raise interrupts.pop()
        work(*arguments)

    monkeypatch.setattr(encoder_module, "work", interrupted_once_a_helper_works)
    with pytest.raises(KeyboardInterrupt):
        encoder(color[::-1])
    np.testing.assert_array_equal(encoder(color), expected)


@pytest.mark.parametrize("feature", ["avx2", "avxvnni"])
def test_narrower_processors_pass_too(feature):
    if not has_feature(feature):
        pytest.skip(f"needs {feature}")
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": f"+avx2,+fma,+{feature}"}
    command = [sys.executable, "-m", "pytest", __file__, "-k", "extreme or no_bit"]
    assert b"6 passed" in subprocess.check_output(command, env=os.environ | target)
