import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from devices import needs_cuda

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.bench.segmenter import bench_frame
from rgbd_seg_ros.inference import selection
from rgbd_seg_ros.inference.cuda_graph import CudaGraph
from rgbd_seg_ros.models.catalog import shipped_models

pytestmark = needs_cuda


def segment(segmenter, frame):
    return segmenter(frame.color, frame.depth, frame.intrinsics)


def resident_bytes():
    with open("/proc/self/statm") as file:  # noqa: PTH123
        return int(file.read().split()[1]) * 4096


@pytest.mark.parametrize("triton", [True, False])
@pytest.mark.parametrize("model", shipped_models())
def test_the_graph_in_half_precision_gives_the_fp32_labels(model, triton, monkeypatch):
    if triton:
        pytest.importorskip("triton")
    monkeypatch.setattr(selection, "has_triton", lambda: triton)
    tuned, plain = Segmenter(model), Segmenter(model, device="cpu", tuned=False)
    for size in ((480, 640), (360, 640), (240, 320), (120, 160), (480, 640)):
        frame = bench_frame(size)
        ours, expected = segment(tuned, frame), segment(plain, frame)
        assert tuned.runtime == f"CUDA graph fp16{' with Triton' * triton} on cuda:0"
        assert (ours.labels == expected.labels).mean() > 0.99
        assert np.abs(ours.confidence.astype(int) - expected.confidence).mean() < 1.5


def test_groups_can_change_between_frames():
    tuned, plain = Segmenter(), Segmenter(device="cpu", tuned=False)
    frame = bench_frame((480, 640))
    for groups in ([[2, 20], [1, *range(3, 20)]], [], [range(1, 41)]):
        ours, expected = (
            each(frame.color, frame.depth, frame.intrinsics, groups=groups)
            for each in (tuned, plain)
        )
        assert (ours.labels == expected.labels).mean() > 0.99
        assert np.abs(ours.confidence.astype(int) - expected.confidence).mean() < 1.5


def test_threads_get_their_own_frames_labels():
    segmenter, frame = Segmenter(), bench_frame((480, 640))
    colors = [np.roll(frame.color, 50 * n, axis=1) for n in range(4)]
    expected = [segmenter(color, None, frame.intrinsics).labels for color in colors]
    with ThreadPoolExecutor(4) as pool:
        results = list(
            pool.map(lambda color: segmenter(color, None, frame.intrinsics), colors * 10)
        )
    for result, labels in zip(results, expected * 10, strict=True):
        np.testing.assert_array_equal(result.labels, labels)


def test_memory_is_flat_over_5000_frames():
    segmenter, frame = Segmenter(), bench_frame((480, 640))
    first = segment(segmenter, frame).labels
    gc.collect()
    on_device, on_host = torch.cuda.memory_reserved(), resident_bytes()
    for _ in range(5000):
        last = segment(segmenter, frame).labels
    assert torch.cuda.memory_reserved() == on_device
    assert resident_bytes() - on_host < 20e6
    np.testing.assert_array_equal(last, first)


@pytest.mark.parametrize("to_host", [False, True])
def test_a_graph_follows_values_shapes_and_constants_and_its_results_stay(to_host):
    device, checks = torch.device("cuda:0"), []
    graph = CudaGraph(lambda a, b, by: [a * by + b, a.sum()], device, to_host=to_host)
    for size, by in ((3, 2), (3, 2), (4, 2), (3, 5), (3, 2)):
        a, b = torch.rand(size), torch.rand(size)
        checks.append((graph(a.to(device), b.numpy(), by=by), [a * by + b, a.sum()]))
    for results, expected in checks:
        assert results[0].is_cuda != to_host
        torch.testing.assert_close(results, expected, check_device=False)
