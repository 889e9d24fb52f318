import math

import pytest
import torch
from devices import on_every_device
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from rgbd_seg_ros.bench.operators import shifted_slices
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.ops import DifferentialConv2d, reference_operators
from rgbd_seg_ros.ops.differential import differential_reference


def test_a_worked_example_of_equations_2_and_3():
    layer = DifferentialConv2d(1, 3)
    layer.weight.data = torch.tensor([[9.0, 9, 9], [2, 3, 5], [9, 9, 9]])[None, None]
    y = layer(torch.tensor([1.0, 2, 4])[None, None, None])
    middle = 2 * math.exp(-1) * 1 + 3 * 2 + 5 * math.exp(-2) * 4
    expected = [3 + 5 * math.exp(-1) * 2, middle, 2 * math.exp(-2) * 2 + 3 * 4]
    assert y.flatten().tolist() == pytest.approx(expected)


def test_on_a_flat_image_it_is_an_ordinary_convolution():
    layer, x = DifferentialConv2d(2, 3, dilation=2, bias=True), torch.full((1, 2, 9, 9), 1.5)
    expected = F.conv2d(x, layer.weight, layer.bias, dilation=2, groups=2)
    torch.testing.assert_close(layer(x)[..., 2:-2, 2:-2], expected)


def test_the_benchmark_baseline_computes_the_same():
    layer, x = DifferentialConv2d(2, 5), torch.randn(1, 2, 6, 7)
    torch.testing.assert_close(shifted_slices(x, layer.weight), layer(x))


@on_every_device
@given(
    shape=st.tuples(st.integers(1, 2), st.integers(1, 3), st.integers(1, 40), st.integers(1, 40)),
    window=st.sampled_from([(3, 1), (5, 1), (9, 1), (9, 3)]),
    scale=st.sampled_from([0.01, 1, 20, 100, 1e6]),
    rectify=st.booleans(),
)
def test_values_and_gradients_match_the_float64_reference(device, shape, window, scale, rectify):
    torch.manual_seed(0)
    layer = DifferentialConv2d(shape[1], *window).to(device)
    x = torch.randn(shape, device=device) * scale
    x = (x.relu() if rectify else x).requires_grad_()  # Rectified, many neighbours tie.
    gradient = torch.randn_like(x)
    exact = [tensor.detach().double().requires_grad_() for tensor in (x, layer.weight)]
    y, expected = layer(x), differential_reference(*exact, window[1])
    ours = y, *torch.autograd.grad(y, (x, layer.weight), gradient)
    theirs = expected, *torch.autograd.grad(expected, exact, gradient.double())
    for actual, wanted in zip(ours, theirs, strict=True):
        assert (actual - wanted).abs().max() <= 2e-5 * (wanted.abs().max() + scale)


def test_gradcheck():
    torch.manual_seed(0)
    layer = DifferentialConv2d(2, 3, dilation=2).double()
    x = torch.randn(2, 2, 5, 7, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x, _: layer(x), (x, layer.weight))


@on_every_device
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_and_channels_last(device, dtype):
    layer = DifferentialConv2d(4, 5).to(device)
    x = torch.randn(2, 4, 9, 11).to(device, dtype, memory_format=torch.channels_last)
    with reference_operators():
        expected = layer(x.float()).to(dtype)
    torch.testing.assert_close(layer(x), expected, atol=1e-2, rtol=1e-2)


def test_a_nan_spoils_only_its_own_windows():
    x = torch.randn(1, 1, 9, 9)
    x[..., 4, 4] = math.nan
    assert DifferentialConv2d(1, 3)(x).isnan().sum() == 9


def test_wrong_arguments_name_the_fix():
    with pytest.raises(InputError, match="odd kernel"):
        DifferentialConv2d(2, 4)
    with pytest.raises(InputError, match="Bx2xHxW"):
        DifferentialConv2d(2, 3)(torch.zeros(1, 3, 4, 4))
