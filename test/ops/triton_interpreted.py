"""Run by test_triton.py, as Triton reads TRITON_INTERPRET once, when it is imported."""

import sys

import torch

from rgbd_seg_ros.ops import differential_triton, sampling_triton
from rgbd_seg_ros.ops.differential import differential_reference
from rgbd_seg_ros.ops.sampling import sample_reference


def assert_close(ours, expected):
    for actual, wanted in zip(ours, expected, strict=True):
        assert actual.shape == wanted.shape
        assert (actual - wanted).abs().max() <= 2e-5 * wanted.abs().max()


def differential():
    cases = [((2, 2, 7, 5), 3, 1, 1), ((1, 1, 13, 23), 9, 3, 1), ((1, 2, 1, 9), 5, 1, 1e5)]
    for shape, size, dilation, scale in cases:
        x, gradient = (torch.randn(shape) * scale).clamp(min=-0.5), torch.randn(shape)
        weight = torch.randn(shape[1], 1, size, size)
        exact = [tensor.double().requires_grad_() for tensor in (x, weight)]
        expected = differential_reference(*exact, dilation)
        y = differential_triton.forward(x, weight, dilation)
        gradients = differential_triton.backward(x, weight, dilation, gradient)
        assert_close((y, *gradients), (expected, *torch.autograd.grad(expected, exact, gradient)))


def sampling():
    for shape, scale in [((2, 3, 7, 5), 1), ((1, 70, 3, 9), 1e6)]:
        x, positions = torch.randn(shape) * scale, torch.rand(shape[0], 3, 5, 9, 2) * 12 - 2
        exact = x.double().requires_grad_()
        expected = sample_reference(exact, positions.double())
        gradient = torch.randn(expected.shape)
        samples = sampling_triton.forward(x.permute(0, 2, 3, 1), positions)
        for_x = sampling_triton.backward(gradient, positions, shape[2:]).permute(0, 3, 1, 2)
        assert_close((samples, for_x), (expected, *torch.autograd.grad(expected, exact, gradient)))


torch.manual_seed(0)
{"differential": differential, "sampling": sampling}[sys.argv[1]]()
print("matches")
