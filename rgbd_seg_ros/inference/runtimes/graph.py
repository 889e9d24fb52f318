"""A network in the form that other runtimes take it over: folded, and for one size."""

import torch
from torch import Tensor, nn

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.network import Network


class Graph(nn.Module):
    """Takes 1xHxWx3 bytes, depth and the camera. Gives 1xhxwxC probabilities."""

    def __init__(self, trained: Network, cells: Size) -> None:
        super().__init__()
        self.network = fold_for_inference(trained)
        color_size, depth_size = trained.input_sizes(cells)
        color = torch.zeros((1, *color_size, 3), dtype=torch.uint8)
        self.example = color, torch.ones(1, 1, *depth_size), torch.ones(1, 4)
        self.eval()(*self.example)  # What the network caches by size then is traced as constants.

    def forward(self, color: Tensor, depth: Tensor, camera: Tensor) -> Tensor:
        # TensorRT can do nothing with bytes but cast them.
        logits: Tensor = self.network(color.float().permute(0, 3, 1, 2), depth, camera)
        return logits.permute(0, 2, 3, 1).softmax(-1)
