import ctypes
import logging
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from tiny import block_frame, tiny_model

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.bench.segmenter import bench_frame
from rgbd_seg_ros.inference import resources, selection
from rgbd_seg_ros.inference.runtimes.graph import model_entry
from rgbd_seg_ros.inference.runtimes.pytorch import plain_runtime
from rgbd_seg_ros.inference.selection import runtime_check
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.config import FusionConfig, ModelConfig
from rgbd_seg_ros.models.model_file import load_model
from rgbd_seg_ros.ops import sampling_cpu

CELLS = (3, 4)
needs_openvino = pytest.mark.skipif(not selection.find_spec("openvino"), reason="needs OpenVINO")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RGBD_SEG_CACHE", str(tmp_path / "rgbd_seg_ros"))
    return tmp_path / "rgbd_seg_ros"


@pytest.mark.parametrize("name", ["dcanet", "zacn"])
def test_every_cpu_path_gives_the_plain_labels(name):
    model, frame, cells = load_model(find_model(name)), bench_frame((480, 640)), (24, 32)
    plain = plain_runtime(model, cells)
    expected, check = plain(frame).max(-1), runtime_check(plain, cells)
    for path, build in selection.tuned_runtimes(model, cells, None).items():
        runtime = build()
        check(runtime)
        confidence, labels = runtime(frame).max(-1)
        least = 0.97 if "int8" in path else 0.9999 if "fp32" in runtime.name else 0.99
        assert (labels == expected.indices).float().mean() > least, path
        assert 255 * (confidence - expected.values).abs().mean() < 200 * (1 - least), path


@pytest.mark.parametrize(
    "config",
    [
        ModelConfig("resnet50", FusionConfig("self", "dca"), decoder="pspnet"),
        ModelConfig("resnet50", FusionConfig(difference=False), decoder="fpn"),
        ModelConfig("resnet50", FusionConfig()),
        ModelConfig("unet", convolution="depth_adapted"),
        ModelConfig("slim_resnet18"),
        ModelConfig("vgg16", convolution="depth_adapted", depth_channel=True),
        ModelConfig("slim_resnet18", convolution="depth_adapted"),
    ],
    ids=lambda config: f"{config.encoder}-{config.decoder}-{config.convolution}",
)
def test_a_paper_model_takes_the_fastest_path(config, cache, caplog):
    selection.choose_runtime(tiny_model(config), CELLS, None)
    assert "gives way" not in caplog.text


@needs_openvino
@pytest.mark.skipif(not resources.has_bf16(), reason="needs a processor with bf16")
def test_geometry_stays_in_float32_beside_a_bf16_network(cache):
    model, frame = (
        tiny_model(ModelConfig("slim_resnet18", convolution="depth_adapted")),
        bench_frame((480, 640)),
    )
    from rgbd_seg_ros.inference.runtimes.openvino import conversion

    seen, compute = [], conversion.BilinearSampling.compute
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            conversion.BilinearSampling,
            "compute",
            lambda self, samples, x, at: (seen.append(at.copy()), compute(self, samples, x, at)),
        )
        for precision in ("fp32", "bf16"):
            selection.tuned_runtimes(model, (12, 16), None)[f"OpenVINO {precision}"]()(frame)
    half = len(seen) // 2
    assert half
    for exact, beside_bf16 in zip(seen[:half], seen[half:], strict=True):
        assert np.quantile(np.abs(exact - beside_bf16), 0.99) < 1e-2


@pytest.mark.parametrize(
    ("features", "kernel", "expected"),
    [
        ("+neon,+dotprod", False, ["fp32"]),
        ("+avx2,+fma,-avxvnni", True, ["fp32"]),
        ("+avx2,+fma,+avxvnni,-avx512bf16", True, ["int8", "fp32"]),
        ("+avx2,+fma,+avx512vnni,+avx512bf16,+amx-int8", False, ["int8", "bf16", "fp32"]),
    ],
)
def test_precision_follows_the_processor(monkeypatch, features, kernel, expected):
    monkeypatch.setattr(resources.numba.config, "CPU_FEATURES", features)
    assert resources.suits_int8_kernel() == kernel
    assert resources.precisions(int8_ranges=True) == expected
    assert "int8" not in resources.precisions(int8_ranges=False)


def test_a_path_that_fails_or_disagrees_gives_way_and_says_why(monkeypatch, caplog):
    model, other = tiny_model(), tiny_model()
    with torch.no_grad():
        model.network.body.scores[0].bias[0] += 3
        other.network.body.scores[0].bias[1] += 3

    def broken():
        raise RuntimeError("no such instruction")

    paths = {"broken": broken, "wrong": lambda: plain_runtime(other, CELLS)}
    monkeypatch.setattr(selection, "tuned_runtimes", lambda *_: paths)
    runtime = selection.choose_runtime(model, CELLS, None)
    assert (runtime(block_frame(0)).argmax(-1) == 0).all()
    first, second = caplog.messages
    assert first == "The broken path gives way to a slower one: no such instruction"
    assert second.startswith("The wrong path gives way to a slower one: it disagrees")


def test_without_openvino_pytorch_follows_the_int8_kernel(monkeypatch, caplog):
    monkeypatch.setattr(selection, "find_spec", lambda _: None)
    runtime = selection.choose_runtime(load_model(find_model("dcanet")), (9, 12), None)
    assert runtime.name.startswith("Numba int8 and " * resources.suits_int8_kernel() + "PyTorch")
    assert "gives way" not in caplog.text


@needs_openvino
def test_a_model_is_compiled_once_and_again_if_its_entry_is_damaged(cache, caplog):
    caplog.set_level(logging.INFO)
    model, frame = tiny_model(), block_frame(0)

    def labels_and_compilations():
        images = selection.choose_runtime(model, CELLS, None)(frame)
        return images.tolist(), caplog.text.count("Compiling")

    expected, _ = labels_and_compilations()
    assert labels_and_compilations() == (expected, 1)
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes()[:-100])
    assert labels_and_compilations() == (expected, 2)


@needs_openvino
@pytest.mark.parametrize("threads", [1, None])
def test_an_operators_error_never_gives_an_earlier_frames_labels(threads, monkeypatch):
    def fail(*_):
        raise MemoryError

    def press_ctrl_c(*_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    runtime = selection.tuned_runtimes(tiny_model(), CELLS, threads)["OpenVINO fp32"]()
    expected = runtime(block_frame(1))
    for fault, seen in ((fail, RuntimeError), (press_ctrl_c, KeyboardInterrupt)):
        runtime(block_frame(0))
        with monkeypatch.context() as patch:
            patch.setattr(sampling_cpu, "gather", once(fault, sampling_cpu.gather))
            with pytest.raises(seen):
                runtime(block_frame(1))
        np.testing.assert_array_equal(runtime(block_frame(1)), expected)


def once(first, later):
    calls = iter([first])
    return lambda *given: next(calls, later)(*given)


@needs_openvino
@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc 2.33")
def test_twenty_models_made_and_dropped_leave_no_memory_behind():
    class Heap(ctypes.Structure):
        _fields_ = [("counts", ctypes.c_size_t * 10)]

    def cycle(_):
        Segmenter(detail="fast", device="cpu")
        resources.release_memory()
        counts = ctypes.CFUNCTYPE(Heap)(("mallinfo2", ctypes.CDLL(None)))().counts
        return counts[4] + counts[7]  # Bytes in use: mapped by themselves, and in the heap.

    with ThreadPoolExecutor(1) as worker:
        in_use = list(worker.map(cycle, range(20)))
    assert in_use[-1] - in_use[1] < 2e6


def test_the_cache_tells_weights_and_sizes_apart(cache):
    model = tiny_model()
    model_entry(model, CELLS).write([b"compiled"])
    assert model_entry(model, CELLS).read() == [b"compiled"]
    assert model_entry(model, (4, 3)).read() is None
    model.network.body.scores[0].bias.data += 1
    assert model_entry(model, CELLS).read() is None


@needs_openvino
def test_openvinos_telemetry_is_never_loaded():
    code = (
        "import sys, rgbd_seg_ros as r; print('OpenVINO' in r.Segmenter(device='cpu').runtime, "
        "[name for name, module in sys.modules.items() if module and 'openvino_telemetry' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True []\n"


def test_a_program_keeps_its_thread_limit_and_exits():
    code = (
        "import numba, torch, rgbd_seg_ros; from rgbd_seg_ros.sim.room import render_room;"
        "segmenter = rgbd_seg_ros.Segmenter(device='cpu', threads=1); room = render_room();"
        "segmenter(room.color, room.depth, room.intrinsics);"
        "print(numba.threading_layer(), torch.get_num_threads())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], timeout=300) == b"omp 1\n"
