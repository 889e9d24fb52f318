import torch
from torch.nn import functional as F

from rgbd_seg_ros.models.config import FusionConfig
from rgbd_seg_ros.models.fusion import Edca, FusionBlock
from rgbd_seg_ros.ops.differential import differential_reference


@torch.no_grad()
def test_the_block_is_equations_4_to_6():
    torch.manual_seed(0)
    block = FusionBlock(16, 2, FusionConfig()).eval()
    for parameter in block.parameters():
        parameter.normal_(0, 0.3)
    color, depth = torch.randn(2, 1, 16, 20, 22)
    dca, edca = block.depth.attention, block.color.attention
    assert [layer.weight.shape[-1] for layer in (dca.local, edca.local, edca.distant)] == [9, 5, 9]

    def pointwise(layer, x):
        return F.conv2d(x, layer.weight, layer.bias)

    features = block.depth.squeeze(depth)
    attention = pointwise(dca.attention, differential_reference(features, dca.local.weight, 1))
    depth_out = pointwise(block.depth.recover, attention * features) + depth

    features = block.color.squeeze(color)
    f1 = differential_reference(features, edca.local.weight, 1)
    f2 = differential_reference(f1, edca.distant.weight, 3)
    color_out = (
        pointwise(block.color.recover, pointwise(edca.attention, f1 + f2) * features) + color
    )

    torch.testing.assert_close(block(color, depth), (color_out + depth_out, depth_out))


def test_without_the_difference_term_gradients_are_right_in_bf16():
    torch.manual_seed(0)
    edca, gradients = Edca(64, difference=False), []
    x = torch.randn(2, 64, 30, 30).contiguous(memory_format=torch.channels_last)
    for enabled in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled):
            gradients += torch.autograd.grad(edca(x).square().sum(), edca.distant.weight)
    assert (gradients[1] - gradients[0]).norm() < 0.05 * gradients[0].norm()
