import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from planes import back_project, camera_for, floor_normal, plane_depth, wall_normal

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.ops import DepthGeometry
from rgbd_seg_ros.ops.depth_geometry import Window

SIZE = (24, 32)
WINDOW = Window((3, 3))


def ordinary_grid(size=SIZE):
    rows, columns = torch.meshgrid(*map(torch.arange, size), indexing="ij")
    taps = torch.tensor([(du, dv) for dv in (-1, 0, 1) for du in (-1, 0, 1)])
    return (torch.stack([columns, rows], dim=-1)[None, :, :, None] + taps).double()


def grid_steps(geometry, camera, size, window, normal, distance):
    """The 3D steps between neighbouring taps, across and down."""
    points = back_project(camera, *geometry.positions(size, window)[0].unbind(-1), normal, distance)
    points = points.unflatten(2, window.kernel_size)
    return points.diff(dim=3), points.diff(dim=2)


@given(
    yaw=st.floats(-50, 50),
    pitch=st.floats(-40, 40),
    distance=st.floats(0.5, 6),
    fx=st.floats(50, 200),
    stretch=st.floats(0.8, 1.25),
    window=st.sampled_from([WINDOW, Window((5, 3), (2, 2), (1, 2))]),
    shrink=st.sampled_from([1, 2, 2.5]),
)
def test_samples_on_a_plane_form_the_metric_grid_of_eq_6_to_10(
    yaw, pitch, distance, fx, stretch, window, shrink
):
    full = round(SIZE[0] * shrink), round(SIZE[1] * shrink)
    camera, normal = camera_for(SIZE, fx, fx * stretch), wall_normal(yaw, pitch)
    depth_camera = camera.scaled(shrink, shrink)
    depth = plane_depth(depth_camera, full, normal, distance)
    geometry = DepthGeometry(depth, depth_camera)
    across, down = grid_steps(geometry, camera, SIZE, window, normal, distance)

    n1, n2, n3 = normal
    level = math.sqrt(1 - n2**2)
    x_axis = torch.tensor([n3 / level, 0, -n1 / level])
    y_axis = torch.tensor([-n1 * n2 / level, level, -n2 * n3 / level])
    ku, kv = window.dilation[1] * depth.mean() / fx, window.dilation[0] * depth.mean() / camera.fy
    torch.testing.assert_close(across, (ku * x_axis).expand_as(across), atol=1e-6, rtol=0)
    torch.testing.assert_close(down, (kv * y_axis).expand_as(down), atol=1e-6, rtol=0)


@pytest.mark.parametrize("upside_down", [1, -1], ids=["floor", "ceiling"])
@given(pitch=st.floats(-12, 60), roll=st.floats(-40, 40))
def test_the_grid_on_a_floor_is_square_and_metric(upside_down, pitch, roll):
    camera, normal = camera_for(SIZE, 20), floor_normal(pitch, roll)
    normal[1] *= upside_down
    depth = plane_depth(camera, SIZE, normal, 1.0)
    geometry = DepthGeometry(depth, camera, reference_depth=2.0)
    near = (depth[0, 0] > 0) & (depth[0, 0] < 5)
    across, down = (s[near] for s in grid_steps(geometry, camera, SIZE, WINDOW, normal, 1.0))
    assert near.any()
    for steps in (across, down):
        assert steps.norm(dim=-1).sub(2.0 / 20).abs().max() < 1e-6
    assert (across[:, 0, 0] * down[:, 0, 0]).sum(-1).abs().max() < 1e-8


@pytest.mark.parametrize(("pitch", "roll"), [(1, 0), (0, 1), (1, 1), (-1, 0.5)])
def test_the_grid_on_a_floor_is_continuous_as_pitch_and_roll_pass_zero(pitch, roll):
    camera, grids = camera_for(SIZE, 20), []
    for degrees in torch.linspace(-20, 20, 161).tolist():
        depth = plane_depth(camera, SIZE, floor_normal(pitch * degrees, roll * degrees), 1.0)
        grids.append(DepthGeometry(depth, camera, 2.0).positions(SIZE, WINDOW)[0, -2, 16])
    assert torch.stack(grids).diff(dim=0).abs().max() < 0.06


@given(share=st.floats(0, 1), hole=st.sampled_from([0, math.nan, math.inf, -math.inf, -1]))
def test_holes_take_no_part_and_get_the_ordinary_grid(share, hole):
    torch.manual_seed(0)
    camera = camera_for(SIZE)
    depth = plane_depth(camera, SIZE, wall_normal(30, 20), 2.0)
    holes = torch.rand(depth.shape) < share
    geometry = DepthGeometry(depth.masked_fill(holes, hole), camera)
    mean = depth[~holes].mean().nan_to_num()
    positions = geometry.positions(SIZE, WINDOW)
    whole = DepthGeometry(depth, camera, mean).positions(SIZE, WINDOW)
    is_ordinary = (positions == ordinary_grid()).flatten(3).all(-1)
    assert geometry.reference_depth.item() == pytest.approx(mean.item())
    assert is_ordinary[holes[0]].all()
    assert (is_ordinary | torch.isclose(positions, whole).flatten(3).all(-1)).all()
    assert share > 0.2 or is_ordinary[~holes[0]].float().mean() < 0.02


def test_wild_depth_gives_a_finite_grid():
    torch.manual_seed(0)
    depth = 10 ** torch.empty(2, 1, *SIZE).uniform_(-4, 4)
    positions = DepthGeometry(depth, camera_for(SIZE)).positions(
        SIZE, Window((9, 9), dilation=(6, 6))
    )
    assert positions.isfinite().all()


def test_each_sample_of_a_batch_has_its_own_camera_and_mean_depth():
    cameras = [camera_for(SIZE, 40), camera_for(SIZE, 90)]
    depths = [plane_depth(cameras[0], SIZE, wall_normal(35, 10), distance) for distance in (1, 3)]
    together = DepthGeometry(torch.cat(depths), cameras).positions(SIZE, WINDOW)
    apart = [
        DepthGeometry(*pair).positions(SIZE, WINDOW) for pair in zip(depths, cameras, strict=True)
    ]
    torch.testing.assert_close(together, torch.cat(apart))
    assert not torch.allclose(*apart, atol=0.05)


def test_a_grid_is_made_once():
    geometry = DepthGeometry(torch.ones(1, 1, *SIZE), camera_for(SIZE))
    assert geometry.positions(SIZE, WINDOW) is geometry.positions(SIZE, WINDOW)


def test_wrong_arguments_name_the_fix():
    with pytest.raises(InputError, match="Bx1xHxW float metres"):
        DepthGeometry(torch.ones(1, 1, 4, 4, dtype=torch.int32), camera_for(SIZE))
    with pytest.raises(InputError, match="one for each"):
        DepthGeometry(torch.ones(3, 1, 4, 4), [camera_for(SIZE)] * 2)
