import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from devices import needs_onnx_export
from tiny import SLIM, block_frame, tiny_model

import rgbd_seg_ros
from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.bench.segmenter import bench_frame
from rgbd_seg_ros.core.errors import InputError, ModelError
from rgbd_seg_ros.inference.runtimes.onnx import runtime
from rgbd_seg_ros.inference.runtimes.onnx.export import export_onnx
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import load_model, save_model

pytestmark = needs_onnx_export

PLAIN = replace(SLIM, convolution="plain")
# Each is marked as supported in onnx-tensorrt's operator matrix for TensorRT 10.0.
TENSORRT_OPERATORS = """
    Abs Add And Cast Clip Concat Conv Div Erf Exp Expand Gather Greater GridSample
    LayerNormalization Less LessOrEqual Log MatMul MaxPool Mul Neg Pad Pow Reciprocal
    ReduceMean ReduceSum Relu Reshape Resize Slice Softmax Split Sqrt Squeeze Sub Transpose
    Unsqueeze Where
"""


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "tiny.ONNX"
    export_onnx(tiny_model(PLAIN), path, (48, 64), "fast")
    return path


@pytest.mark.parametrize("name", ["dcanet", "zacn", "merged"])
def test_an_export_gives_the_same_labels_in_tensorrts_operators(name, tmp_path):
    if name == "merged":
        save_model(tiny_model(replace(PLAIN, merged_outputs=5)), name := tmp_path / "merged")
    frame, path = bench_frame((360, 640)), tmp_path / "model.onnx"
    frame.depth[100:200, 100:200] = 0
    export_onnx(load_model(find_model(name)), path, frame.size, "fast")
    assert {node.op_type for node in onnx.load(path).graph.node} <= set(TENSORRT_OPERATORS.split())
    assert os.fsencode(rgbd_seg_ros.__path__[0]) not in path.read_bytes()

    exported, plain = Segmenter(path, device="cpu"), Segmenter(name, "fast", "cpu", tuned=False)
    assert (exported.detail, exported.classes) == ("fast", plain.classes)
    assert exported.runtime == "ONNX Runtime CPU fp32 on cpu"
    ours, expected = (
        each(frame.color, frame.depth, frame.intrinsics) for each in (exported, plain)
    )
    assert (ours.labels == expected.labels).mean() > 0.9995
    assert np.abs(ours.confidence.astype(int) - expected.confidence).mean() < 0.05


@pytest.fixture(scope="module")
def stored(pytestconfig):
    return pytestconfig.rootpath / "test/stored/export-v1.onnx"


@pytest.mark.parametrize("size", [(480, 640), (360, 640), (640, 480), (100, 800)])
def test_an_export_of_release_0_2_0_labels_frames_of_any_shape(stored, size, caplog):
    segmenter, frame = Segmenter(stored, "fast"), block_frame(0, size)
    for _ in range(2):
        labels = segmenter(frame.color, frame.depth, frame.intrinsics).labels
        assert (labels == frame.labels).mean() > 0.8
    assert caplog.text.count("--width and --height") == (size != (480, 640))


@pytest.mark.parametrize("size", [(360, 640), (640, 480), (100, 1400)])
def test_another_shape_keeps_its_rays_and_its_labels_in_place(tiny, size):
    """The graph here answers with each depth pixel's ray, and with 1 where it has depth."""
    model, frame = runtime.OnnxModel(tiny, None), block_frame(0, size)

    def rays(_, inputs):
        (fx, fy, cx, cy), depth = inputs["camera"][0], inputs["depth"][0, 0]
        assert fx == pytest.approx(fy, rel=0.03)
        rows, columns = np.indices(depth.shape)
        return [np.dstack([(columns - cx) / fx, (rows - cy) / fy, depth > 0])[None]]

    session = runtime.ort.InferenceSession(tiny, providers=["CPUExecutionProvider"])
    session.run = rays
    result = model._run(session, frame)
    x, y = (result[..., :2] / result[..., 2:]).unbind(-1)
    fx, fy, cx, cy = frame.intrinsics.scaled(x.shape[1] / size[1], len(x) / size[0]).pinhole
    rows, columns = np.indices(x.shape)
    np.testing.assert_allclose([x, y], [(columns - cx) / fx, (rows - cy) / fy], atol=1e-5)


def test_it_says_when_the_files_detail_is_not_the_one_asked_for(tiny, caplog):
    assert (Segmenter(tiny, "Fast").detail, caplog.messages) == ("fast", [])
    assert Segmenter(tiny, "fine").detail == "fast"
    assert "detail fast, not fine" in caplog.text


def test_a_tensorrt_engine_is_reused_until_tensorrt_or_the_gpu_changes(tiny, monkeypatch, tmp_path):
    """As in ONNX Runtime, an engine in the folder is loaded, and one that does not fit fails."""
    machine, builds = {"named": (100300, "Orin"), "unnamed": 1}, []

    class Session(runtime.ort.InferenceSession):
        def __init__(self, path, options, providers):
            super().__init__(path, options, ["CPUExecutionProvider"])
            if providers[0][0] == "TensorrtExecutionProvider":
                engine = Path(providers[0][1]["trt_engine_cache_path"], "model.engine")
                if not engine.exists():
                    builds.append(engine.write_text(str(machine["unnamed"])))
                if engine.read_text() == str(machine["unnamed"]):
                    self.get_providers = lambda: ["TensorrtExecutionProvider"]

    monkeypatch.setenv("RGBD_SEG_CACHE", str(tmp_path))
    monkeypatch.setattr(runtime.ort, "InferenceSession", Session)
    monkeypatch.setattr(runtime.ort, "get_available_providers", lambda: [runtime._TENSORRT])
    assert len(runtime._tensorrt_setup(0)) == 2
    monkeypatch.setattr(runtime, "_tensorrt_setup", lambda _: machine["named"])
    changes = [{}, {}, {"named": (100400, "Orin")}, {"named": (100400, "A10")}, {"unnamed": 2}, {}]
    for change, expected in zip(changes, (1, 1, 2, 3, 4, 4), strict=True):
        machine.update(change)
        assert Segmenter(tiny, "fast").runtime == "ONNX Runtime TensorRT fp16 on cuda:0"
        assert len(builds) == expected


@pytest.mark.skipif("CUDAExecutionProvider" in runtime.ort.get_available_providers(), reason="GPU")
@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("cache", ["writable", "a file/unwritable"])
def test_gpu_providers_are_tried_in_order_with_or_without_a_cache(
    tiny, monkeypatch, caplog, tmp_path, cache
):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("RGBD_SEG_CACHE", str(tmp_path / cache))
    listed = [f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "CPU")]
    monkeypatch.setattr(runtime.ort, "get_available_providers", lambda: listed)
    assert Segmenter(tiny).runtime == "ONNX Runtime CPU fp32 on cpu"
    tried = re.findall("The (.*) path gives way.*could not start it", caplog.text)
    assert tried == ["TensorRT fp16", "TensorRT fp32", "CUDA fp32"]
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        Segmenter(tiny, device="cuda")


def test_a_cut_or_foreign_file_is_named(tiny, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(tiny.read_bytes()[:-500])
    foreign = onnx.load(tiny)
    foreign.ClearField("metadata_props")
    onnx.save(foreign, tmp_path / "foreign.onnx")
    for name, message in (("cut", "export it again"), ("foreign", "no model of this package")):
        with pytest.raises(ModelError, match=message):
            Segmenter(tmp_path / f"{name}.onnx")
    with pytest.raises(ModelError, match="can only label frames"):
        load_model(tiny)


def test_telemetry_is_off_before_onnx_runtime_is_imported(tiny):
    code = (
        "import os, sys, rgbd_seg_ros; seen = []; del os.environ['ORT_DISABLE_TELEMETRY'];"
        "sys.addaudithook(lambda event, given: event == 'import' and given[0] == 'onnxruntime' "
        "and seen.append(os.environ.get('ORT_DISABLE_TELEMETRY')));"
        "rgbd_seg_ros.Segmenter(sys.argv[1]); print(seen)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tiny], text=True) == "['1']\n"
