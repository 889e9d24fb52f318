"""A network as other runtimes take it over, and its place in the cache once compiled."""

import torch
from torch import Tensor, nn

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model, checksum, trained_state
from rgbd_seg_ros.models.network import Inputs, Network
from rgbd_seg_ros.system.cache import CacheEntry, digest_of_parts

# At import, since the files may be replaced while a node runs.
_CODE = digest_of_parts("geometry", "ops", "models", "inference")


class Graph(nn.Module):
    """Takes 1xHxWx3 bytes, depth and the camera. Gives 1xhxwxC probabilities.

    With `encoded`, it leaves out the encoder, and also takes its features: taps x channels x cells.
    """

    def __init__(self, trained: Network, cells: Size, *, encoded: bool = False) -> None:
        super().__init__()
        self.network = fold_for_inference(trained)
        color_size, depth_size = trained.input_sizes(cells)
        color = torch.zeros((1, *color_size, 3), dtype=torch.uint8)
        self.example: tuple[Tensor, ...] = color, torch.ones(1, 1, *depth_size), torch.ones(1, 4)
        if encoded and trained.encoder:
            features = trained.encoder.feature_info
            self.example += (torch.zeros(len(features), features[0].channels, *cells),)
        self.eval()(*self.example)  # What the network caches by size then is traced as constants.

    def forward(
        self, color: Tensor, depth: Tensor, camera: Tensor, encoded: Tensor | None = None
    ) -> Tensor:
        taps = None if encoded is None else list(encoded.split(1))
        # TensorRT can do nothing with bytes but cast them.
        inputs = Inputs(color.float().permute(0, 3, 1, 2), depth, camera, taps)
        return self.network.probabilities(inputs)


def model_entry(model: Model, *context: object) -> CacheEntry:
    """Named by the model, the code that shapes its graph, and whatever else is in `context`."""
    network = model.network  # The hub's encoder was checked against its hash.
    state = trained_state(network) if model.encoder_file else network.state_dict()
    weights = checksum(state | model.ranges)
    return CacheEntry("compiled", weights, network.config, network.temperature, _CODE, context)
