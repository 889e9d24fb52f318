"""What is cached for a model."""

from collections.abc import Callable

from safetensors.torch import load, save
from torch import Tensor

from rgbd_seg_ros.models.model_file import Model, checksum, trained_state
from rgbd_seg_ros.system.cache import CacheEntry, digest_of_parts

# At import, since the files may be replaced while a node runs.
_CODE = digest_of_parts("geometry", "ops", "models", "inference")


def model_entry(model: Model, *context: object) -> CacheEntry:
    """Named by the model, the code that shapes its graph, and whatever else is in `context`."""
    network = model.network  # The hub's encoder was checked against its hash.
    state = trained_state(network) if model.encoder_file else network.state_dict()
    weights = checksum(state | model.ranges)
    return CacheEntry("compiled", weights, network.config, network.temperature, _CODE, context)


def remembering(entry: CacheEntry, compute: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """For a function whose arguments follow from the entry's name."""

    def recall(*arguments: object) -> Tensor:
        if stored := entry.read():
            return load(stored[0])["result"]
        result = compute(*arguments).cpu().contiguous()
        entry.write([save({"result": result})])
        return result

    return recall
