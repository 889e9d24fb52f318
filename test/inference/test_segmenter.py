from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import block_frame, tiny_model

from rgbd_seg_ros import Intrinsics, Segmenter
from rgbd_seg_ros.bench.segmenter import bench_frame
from rgbd_seg_ros.core.errors import InputError, ModelError, RgbdSegError
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES, NYUDV2_INTRINSICS
from rgbd_seg_ros.evaluation.metrics import ConfusionMatrix
from rgbd_seg_ros.inference.detail import CELL_BUDGETS, cell_grid
from rgbd_seg_ros.models.catalog import shipped_models
from rgbd_seg_ros.models.model_file import save_model
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, render_room
from rgbd_seg_ros.system.image_files import read_color, read_image


@pytest.fixture(scope="module", params=["dcanet", "zacn"])
def segmenter(request):
    return Segmenter(request.param)


@pytest.fixture(scope="module")
def frame():
    return bench_frame((480, 640))


@pytest.mark.parametrize(("width", "height"), [(640, 480), (1280, 720), (161, 121)])
def test_it_labels_the_rendered_room(segmenter, width, height):
    zoom = width / 640
    room = render_room(Intrinsics(525 * zoom, 525 * zoom, width / 2, height / 2), width, height)
    result = segmenter(room.color, room.depth, room.intrinsics)
    assert result.classes == NYUDV2_CLASSES
    assert result.labels.shape == result.confidence.shape == (height, width)
    assert result.labels.dtype == result.confidence.dtype == np.uint8
    right = result.labels == room.labels
    assert right.mean() > 0.75
    assert result.confidence[right].mean() > result.confidence[~right].mean() + 20


def test_a_group_of_all_classes_is_certain(segmenter, frame):
    result = segmenter(frame.color, frame.depth, frame.intrinsics, groups=[range(40, 0, -1)])
    assert (result.labels == 40).all()
    assert (result.confidence == 255).all()


def test_every_form_of_one_frame_gives_the_same_labels(segmenter, frame):
    millimetres = frame.depth.copy()
    millimetres[100:200, 100:300] = 0
    expected = segmenter(frame.color, millimetres, frame.intrinsics).labels
    metres = millimetres.astype(np.float32) * np.float32(0.001)
    holes = [np.where(metres > 0, metres, hole) for hole in (0, np.nan, np.inf, -np.inf, -1)]
    finer = millimetres.repeat(2, axis=0).repeat(2, axis=1)
    color = frame.color[..., ::-1].copy()[..., ::-1]
    color.flags.writeable = False
    for depth in (*holes, metres.astype(float), millimetres.astype(">u2"), finer):
        np.testing.assert_array_equal(segmenter(color, depth, frame.intrinsics).labels, expected)


def test_depth_and_focal_length_reach_the_network_and_no_depth_works(segmenter, frame):
    longer_lens = Intrinsics(900, 900, frame.intrinsics.cx, frame.intrinsics.cy)
    usual = segmenter(frame.color, frame.depth, frame.intrinsics)
    blind = segmenter(frame.color, None, frame.intrinsics)
    assert not np.array_equal(segmenter(frame.color, frame.depth, longer_lens).labels, usual.labels)
    assert 0.85 < (blind.labels == usual.labels).mean() < 1
    all_holes = segmenter(frame.color, np.zeros_like(frame.depth), longer_lens)
    np.testing.assert_array_equal(all_holes.labels, blind.labels)


def test_threads_get_their_own_frames_labels(segmenter, frame):
    colors = [np.roll(frame.color, 50 * n, axis=1) for n in range(3)]

    def label(color):
        return segmenter(color, frame.depth, frame.intrinsics).labels

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(label, colors * 2)), [*map(label, colors)] * 2)


def test_lanes_give_the_same_labels(segmenter, frame, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    side_by_side = Segmenter(request.node.callspec.params["segmenter"], threads=2, lanes=2)
    assert side_by_side.lanes == 2
    colors = [np.roll(frame.color, 50 * n, axis=1) for n in range(4)]
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda color: side_by_side(color, frame.depth, frame.intrinsics), colors)
    for color, result in zip(colors, results, strict=True):
        assert np.array_equal(result.labels, segmenter(color, frame.depth, frame.intrinsics).labels)


COLOR, DEPTH = np.zeros((48, 64, 3), np.uint8), np.ones((48, 64), np.float32)


@pytest.mark.parametrize(
    ("color", "depth", "intrinsics", "message"),
    [
        (COLOR / 255, DEPTH, SIM_INTRINSICS, "float64.*uint8 RGB"),
        (COLOR[..., 0], DEPTH, SIM_INTRINSICS, "uint8 RGB"),
        (None, DEPTH, SIM_INTRINSICS, "NoneType"),
        (COLOR[:0], None, SIM_INTRINSICS, "64x0"),
        (COLOR[:1], None, SIM_INTRINSICS, "aspect ratio"),
        (np.broadcast_to(COLOR[:1, :1], (9000, 9000, 3)), None, SIM_INTRINSICS, "8192"),
        (COLOR, DEPTH.astype(np.uint8), SIM_INTRINSICS, "float metres or uint16"),
        (COLOR, DEPTH[:36], SIM_INTRINSICS, "same view"),
        (COLOR, DEPTH * 2000, SIM_INTRINSICS, "millimetres"),
        (COLOR, DEPTH, (500, 500, 32, 24), r"Intrinsics\(fx"),
    ],
)
def test_a_bad_frame_is_refused_with_the_fix(segmenter, color, depth, intrinsics, message):
    with pytest.raises(InputError, match=message):
        segmenter(color, depth, intrinsics)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detail": "best"}, "fast, balanced, fine"),
        ({"device": "gpu"}, "auto, cpu, cuda or cuda:N"),
        ({"device": "cuda:77"}, "Use auto or cpu"),
        ({"threads": 0}, "at least 1"),
        ({"lanes": 0}, "at least 1"),
    ],
)
def test_a_bad_setting_is_refused_with_the_fix(settings, message):
    with pytest.raises(InputError, match=message):
        Segmenter(**settings)


def test_output_that_is_not_finite_is_never_returned(tmp_path):
    model, frame = tiny_model(), block_frame(0)
    model.network.body.scores[0].bias.data[1] = torch.nan
    save_model(model, tmp_path / "model")
    with pytest.raises(ModelError, match="not finite"):
        Segmenter(tmp_path / "model", tuned=False)(frame.color, frame.depth, frame.intrinsics)


@given(st.integers(100, 8192), st.floats(0.4, 2.5), st.sampled_from(list(CELL_BUDGETS)))
def test_cells_keep_the_budget_and_the_aspect_ratio(height, aspect, detail):
    width = round(height * aspect)
    rows, columns = cell_grid(height, width, detail)
    assert rows * columns == pytest.approx(CELL_BUDGETS[detail], rel=0.1)
    assert columns / rows == pytest.approx(width / height, rel=0.03)


MEAN_IOUS = {"dcanet-vitb": 52.1, "dcanet-vits": 53.1, "zacn-vits": 53.3}


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_keeps_its_score_on_a_part_of_the_test_frames(name, sample_data):
    segmenter, folder = Segmenter(name, "fast"), sample_data / "nyudv2" / "test"
    matrix = ConfusionMatrix(segmenter.classes)
    for path in sorted(folder.glob("rgb/*.jpg"))[::22]:
        depth = read_image(folder / "depth" / f"{path.stem}.jp2")
        labels = segmenter(read_color(path), depth, NYUDV2_INTRINSICS).labels
        matrix.add(read_image(folder / "labels_40" / f"{path.stem}.png"), labels)
    assert matrix.scores()["mIoU"] > MEAN_IOUS[name] - 1  # Processors round differently.


def test_running_out_of_gpu_memory_names_the_fix_and_the_next_frame_works(frame, monkeypatch):
    def exhausted(*_):
        raise torch.cuda.OutOfMemoryError

    segmenter = Segmenter(detail="fast", tuned=False)
    with monkeypatch.context() as patch, pytest.raises(RgbdSegError, match="detail fast"):  # noqa: PT012
        patch.setattr(segmenter.model.network, "forward", exhausted)
        segmenter(frame.color, None, frame.intrinsics)
    assert segmenter(frame.color, None, frame.intrinsics).labels.shape == frame.size


def test_the_two_stages_give_a_calls_labels_and_the_caller_owns_the_probabilities(segmenter, frame):
    probabilities = segmenter.probabilities(frame)
    assert (probabilities.shape, probabilities.dtype) == ((96, 128, 40), torch.float32)
    assert segmenter.runtime == f"{segmenter.runtime_name} on {probabilities.device}"
    expected = segmenter(frame.color, frame.depth, frame.intrinsics, groups=[[5, 7]])
    segmenter(frame.color[::-1], None, frame.intrinsics)
    result = segmenter.decode(frame, probabilities, groups=[[5, 7]])
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_array_equal(result.confidence, expected.confidence)
    with pytest.raises(InputError, match="rows x columns x 40"):
        segmenter.decode(frame, probabilities.permute(2, 0, 1))
