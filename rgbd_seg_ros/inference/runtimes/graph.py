"""A network in the form that other runtimes take it over: folded, and for one size."""

import torch
from torch import Tensor, nn

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.network import Inputs, Network
from rgbd_seg_ros.models.vit import TAPPED_BLOCKS
from rgbd_seg_ros.models.vit_network import VitNetwork


class Graph(nn.Module):
    """Takes 1xHxWx3 bytes, depth and the camera. Gives 1xhxwxC probabilities.

    With `encoded`, it leaves out the ViT, and also takes its features: taps x channels x cells.
    """

    def __init__(self, trained: Network, cells: Size, *, encoded: bool = False) -> None:
        super().__init__()
        self.network = fold_for_inference(trained)
        color_size, depth_size = trained.input_sizes(cells)
        color = torch.zeros((1, *color_size, 3), dtype=torch.uint8)
        self.example: tuple[Tensor, ...] = color, torch.ones(1, 1, *depth_size), torch.ones(1, 4)
        if encoded and isinstance(trained, VitNetwork):
            self.example += (torch.zeros(len(TAPPED_BLOCKS), trained.encoder.width, *cells),)
        self.eval()(*self.example)  # What the network caches by size then is traced as constants.

    def forward(
        self, color: Tensor, depth: Tensor, camera: Tensor, encoded: Tensor | None = None
    ) -> Tensor:
        taps = None if encoded is None else list(encoded.chunk(len(TAPPED_BLOCKS)))
        # TensorRT can do nothing with bytes but cast them.
        inputs = Inputs(color.float().permute(0, 3, 1, 2), depth, camera, taps)
        return self.network.probabilities(inputs)
