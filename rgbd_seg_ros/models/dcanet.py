"""DCANet as its paper builds it (Bai et al. 2022): two ResNets, fused after each stage."""

from typing import Any

from torch import Tensor, nn

from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.decoders import DecoderShape, build_decoder
from rgbd_seg_ros.models.fusion import FusionBlock
from rgbd_seg_ros.models.layers import ConvBlock
from rgbd_seg_ros.models.network import Network, Outputs, Prepared
from rgbd_seg_ros.models.pretrained import PRETRAINED
from rgbd_seg_ros.ops.adapt import adapt_layers

_SQUEEZE = 8
_OUTPUT_STRIDES = {"deeplabv3plus": 16, "deeplabv3": 16, "pspnet": 8, "fpn": 32}


def _stage(resnet: Any, index: int, x: Tensor) -> Tensor:
    if index == 0:
        x = resnet.maxpool(resnet.act1(resnet.bn1(resnet.conv1(x))))
    features: Tensor = getattr(resnet, f"layer{index + 1}")(x)
    return features


class DcaNet(Network):
    """With no `fusion` it is the colour branch alone."""

    def __init__(self, config: ModelConfig, classes: int) -> None:
        import timm  # Late, as the shipped models start faster without it.

        super().__init__(config)
        name, stride = PRETRAINED[config.encoder].timm_name, _OUTPUT_STRIDES[config.decoder]
        self.encoders = nn.ModuleList(
            timm.create_model(name, num_classes=0, output_stride=stride)
            for _ in range(2 if config.fusion else 1)
        )
        resnet: Any = self.encoders[0]
        widths = [stage["num_chs"] for stage in resnet.feature_info[1:]]  # The first is the stem's.
        self._stages = len(widths)
        self.fusions = nn.ModuleList(
            FusionBlock(channels, channels // _SQUEEZE, config.fusion)
            for channels in widths
            if config.fusion
        )
        self.decoder = build_decoder(config.decoder, widths, classes, DecoderShape())
        self.auxiliary = nn.Sequential(
            ConvBlock(widths[-1], 256), nn.Dropout2d(0.1), nn.Conv2d(256, classes, 1)
        )
        if config.convolution == "depth_adapted":
            adapt_layers(self)

    def segment(self, inputs: Prepared) -> Outputs:
        # Depth, height and slope: HHA's three channels, in the camera's frame.
        color, depth = inputs.color, None if inputs.cues is None else inputs.cues[:, :3]
        stages = []
        for index in range(self._stages):
            color = _stage(self.encoders[0], index, color)
            if depth is not None:
                color, depth = self.fusions[index](color, _stage(self.encoders[1], index, depth))
            stages.append(color)
        return Outputs(self.decoder(stages), self.auxiliary(color) if self.training else None)

    def load_encoder(self, weights: dict[str, Tensor]) -> None:
        body = {name: value for name, value in weights.items() if not name.startswith("fc.")}
        for encoder in self.encoders:
            encoder.load_state_dict(body)
