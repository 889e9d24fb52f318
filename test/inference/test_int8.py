import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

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

pytestmark = pytest.mark.skipif(not suits_int8_kernel(), reason="needs AVX2, and no AMX")

MOST_ERROR = 0.1 if HIGHEST_BYTE == 255 else 0.18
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
    assert error(room_at((rows, columns)), threads=threads) < MOST_ERROR


@pytest.mark.parametrize("name", ["zacn", "dcanet-vitb"])
def test_other_models_do_too(name):
    assert error(room_at((12, 16)), name) < MOST_ERROR


@pytest.mark.parametrize(
    ("kind", "allowance"), [("room", 1), ("noise", 1), ("dim", 2.5), ("black", 5), ("white", 5)]
)
def test_extreme_pictures_do_too(kind, allowance):
    """Without contrast, the ViT itself magnifies rounding: five times in bf16 too."""
    color = room_at((12, 16))
    noise = np.random.default_rng(0).integers(0, 256, color.shape, np.uint8)
    pictures = {"black": color & 0, "white": color | 255, "dim": color // 12, "noise": noise}
    assert error(pictures.get(kind, color)) < allowance * MOST_ERROR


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
