"""Pretrained encoders from the Hugging Face hub, checked against their hashes."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub as hub

from rgbd_seg_ros.core.errors import ModelError

_log = logging.getLogger(__name__)

_FILE = "model.safetensors"


def _download(repository: str) -> str:
    # With no network this fails at once, where the download would retry aloud for half a minute.
    size = hub.get_hf_file_metadata(hub.hf_hub_url(repository, _FILE)).size or 0
    _log.info("Downloading the encoder %s (%.0f MB), once.", repository, size / 1e6)
    return hub.hf_hub_download(repository, _FILE)


@dataclass(frozen=True)
class Pretrained:
    timm_name: str
    sha256: str | None
    """None for an encoder that only starts a training run, whose result is stored whole."""

    def fetch(self) -> Path:
        """The checked file. The network is used only when the hub's cache lacks it."""
        repository = f"timm/{self.timm_name}"
        try:
            cached = hub.try_to_load_from_cache(repository, _FILE)
            path = Path(cached if isinstance(cached, str) else _download(repository))
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
        except Exception as error:  # The hub's HTTP library, and so its errors, vary by version.
            raise ModelError(
                f"Cannot get the encoder {repository} from huggingface.co "
                f"({type(error).__name__}). Connect to the network once, or run `rgbd-seg export` "
                "on a connected machine and give its file as the model."
            ) from error
        if self.sha256 not in (None, digest):
            raise ModelError(
                f"The encoder at {path} is corrupt, or not the one that the models were trained "
                f"on. Delete {path.parents[2]}, and it will be downloaded again."
            )
        return path


PRETRAINED = {
    "vits": Pretrained(
        "vit_small_patch14_dinov2.lvd142m",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
    "vitb": Pretrained(
        "vit_base_patch14_dinov2.lvd142m",
        "55cbb5d887b336d430e649c277b85a1429e724871f9d02ac16203235886d8c7b",
    ),
    "resnet50": Pretrained(
        "resnet50.a1_in1k", "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"
    ),
    "resnet101": Pretrained("resnet101.a1_in1k", None),
}
