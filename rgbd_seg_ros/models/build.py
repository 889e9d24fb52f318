"""Makes a network from its config, and readies a trained one for inference."""

import copy
from itertools import pairwise

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from rgbd_seg_ros.models.config import VIT_ENCODERS, ZACN_ENCODERS, ModelConfig
from rgbd_seg_ros.models.dcanet import DcaNet
from rgbd_seg_ros.models.layers import ClassMerge
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.models.pretrained import PRETRAINED
from rgbd_seg_ros.models.vit_network import VitNetwork
from rgbd_seg_ros.models.zacn import ZacnNetwork


def build_network(config: ModelConfig, classes: int, *, pretrained: bool) -> Network:
    outputs = config.merged_outputs or classes
    network: Network
    if config.encoder in ZACN_ENCODERS:
        network = ZacnNetwork(config, outputs)
    else:
        network = (VitNetwork if config.encoder in VIT_ENCODERS else DcaNet)(config, outputs)
    if config.merged_outputs:
        network.merge = ClassMerge(outputs, classes)
    if pretrained and config.encoder in PRETRAINED:
        network.load_encoder(load_file(PRETRAINED[config.encoder].fetch()))
    return network


def fold_for_inference(trained: Network, dtype: torch.dtype = torch.float32) -> Network:
    """A copy with batch norms, layer scales and low-rank updates folded into the weights."""
    network = copy.deepcopy(trained).eval()
    for block in network.encoder.blocks if network.encoder else ():
        block.merge()
    for parent in list(network.modules()):
        # In all these networks, a batch norm is registered right after the layer that feeds it.
        for (name, layer), (next_name, following) in pairwise(list(parent.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                setattr(parent, name, fuse_conv_bn_eval(layer, following))
                setattr(parent, next_name, nn.Identity())
    network.to(dtype=dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network.requires_grad_(False)
