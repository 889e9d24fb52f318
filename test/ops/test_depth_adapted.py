import pytest
import timm
import torch
from devices import on_every_device
from hypothesis import given
from hypothesis import strategies as st
from planes import camera_for
from torch import nn
from torch.nn import functional as F
from torchvision.ops import deform_conv2d

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.ops import (
    DepthAdaptedAvgPool2d,
    DepthAdaptedConv2d,
    DepthAdaptedMaxPool2d,
    DepthGeometry,
    adapt_to_depth,
    depth_adapted,
    reference_operators,
)

odd = st.sampled_from([1, 3, 5])
small = st.integers(1, 3)


def flat_geometry(x, metres=2.0):
    return DepthGeometry(torch.full_like(x[:, :1], metres), camera_for(x.shape[2:], 50, 55))


def rough_geometry(x):
    depth = (2 + torch.rand_like(x[:, :1]) * 0.2) * (torch.rand_like(x[:, :1]) > 0.1)
    return DepthGeometry(depth, camera_for(x.shape[2:], 12, 14), 3.0)


@given(
    kernel=st.tuples(odd, odd),
    stride=st.tuples(small, small),
    dilation=st.tuples(small, small),
    padding=st.tuples(st.integers(0, 4), st.integers(0, 4)),
    groups=st.sampled_from([1, 2]),
    metres=st.sampled_from([0.0, 0.4, 7.0]),
)
def test_constant_or_absent_depth_gives_the_ordinary_convolution(
    kernel, stride, dilation, padding, groups, metres
):
    torch.manual_seed(0)
    x = torch.randn(2, 4, 15, 18)
    layer = DepthAdaptedConv2d(4, 6, kernel, stride, padding, dilation, groups)
    expected = F.conv2d(x, layer.weight, layer.bias, stride, padding, dilation, groups)
    torch.testing.assert_close(layer(x, flat_geometry(x, metres)), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("adapted", "ordinary"),
    [(DepthAdaptedAvgPool2d, F.avg_pool2d), (DepthAdaptedMaxPool2d, F.max_pool2d)],
)
def test_constant_depth_gives_the_ordinary_pooling(adapted, ordinary):
    x = torch.randn(2, 3, 11, 14) - 2
    pooled = adapted(3, 2)(x, flat_geometry(x))
    torch.testing.assert_close(pooled, ordinary(x, 3, 2, 1), atol=1e-4, rtol=0)


@torch.no_grad()
def test_it_equals_torchvisions_deformable_convolution_at_the_same_offsets(monkeypatch):
    monkeypatch.setattr(depth_adapted, "_CACHED_SAMPLES", 2000)  # Several bands of rows.
    torch.manual_seed(0)
    x, layer = torch.randn(2, 3, 13, 17), DepthAdaptedConv2d(3, 5, 3, bias=False)
    geometry = rough_geometry(x)
    bent, straight = (g.positions((13, 17), layer.window) for g in (geometry, flat_geometry(x)))
    offsets = (bent - straight).flip(-1).flatten(3).permute(0, 3, 1, 2)
    expected = deform_conv2d(x, offsets, layer.weight, padding=1)
    torch.testing.assert_close(layer(x, geometry), expected, atol=1e-4, rtol=0)


@on_every_device
@given(
    shape=st.tuples(small, st.sampled_from([1, 3, 70]), st.integers(1, 20), st.integers(1, 20)),
    stride=small,
    scale=st.sampled_from([1, 1e6]),
)
def test_values_and_gradients_match_the_float64_reference(device, shape, stride, scale):
    torch.manual_seed(0)
    x = (torch.randn(shape, device=device) * scale).requires_grad_()
    layer, geometry = DepthAdaptedConv2d(shape[1], 2, 3, stride).to(device), rough_geometry(x)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        y = layer(x, geometry)
        gradient = torch.randn_like(y)
        ours = y, *torch.autograd.grad(y, (x, layer.weight), gradient)
    exact = x.detach().double().requires_grad_()
    with reference_operators():
        expected = layer.double()(exact, geometry)
    theirs = expected, *torch.autograd.grad(expected, (exact, layer.weight), gradient.double())
    for actual, wanted in zip(ours, theirs, strict=True):
        assert (actual - wanted).abs().max() <= 2e-5 * wanted.abs().max() + 1e-6


def test_gradcheck():
    torch.manual_seed(0)
    x = torch.randn(2, 2, 5, 7, dtype=torch.float64, requires_grad=True)
    layer, geometry = DepthAdaptedConv2d(2, 3, 3, stride=2).double(), rough_geometry(x)
    assert torch.autograd.gradcheck(lambda x, _: layer(x, geometry), (x, layer.weight))


@pytest.mark.parametrize("name", ["resnet18", "mobilenetv2_035"])
def test_an_adapted_cnn_keeps_its_weights_and_follows_depth(name):
    torch.manual_seed(0)
    network, x = timm.create_model(name), torch.randn(4, 3, 65, 80)
    adapted = adapt_to_depth(network)
    assert adapted.network.state_dict().keys() == network.state_dict().keys()
    assert not any(isinstance(layer, DepthAdaptedConv2d) for layer in network.modules())
    assert all(
        layer.kernel_size == (1, 1) for layer in adapted.modules() if type(layer) is nn.Conv2d
    )
    torch.testing.assert_close(adapted(x, flat_geometry(x)), network(x), atol=1e-3, rtol=0)
    assert not torch.allclose(adapted(x, rough_geometry(x)), network(x), atol=1e-3)


def test_layers_with_no_adapted_equal_are_kept():
    network = nn.Sequential(
        nn.Conv2d(3, 3, 3, padding=1, padding_mode="reflect"),
        nn.MaxPool2d(2),
        nn.MaxPool2d(3, 2, ceil_mode=True),
        nn.Conv2d(3, 3, 3, padding="same", dilation=2),
    )
    adapted, x = adapt_to_depth(network), torch.randn(1, 3, 20, 20)
    assert [type(layer) for layer in adapted.network][:3] == [nn.Conv2d, *[nn.MaxPool2d] * 2]
    torch.testing.assert_close(adapted(x, flat_geometry(x)), network(x), atol=1e-4, rtol=0)


def test_wrong_arguments_name_the_fix():
    x = torch.zeros(2, 1, 4, 4)
    with pytest.raises(InputError, match="odd size"):
        DepthAdaptedConv2d(1, 1, 2)
    with pytest.raises(InputError, match=r"layer\(x, geometry\)"):
        DepthAdaptedConv2d(1, 1, 3)(x)
    with pytest.raises(InputError, match="B maps"):
        DepthAdaptedConv2d(1, 1, 3)(x, flat_geometry(x[:1]))
