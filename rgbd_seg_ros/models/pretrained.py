"""Pretrained encoders from the Hugging Face hub, checked against their hashes."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.constants import HF_HUB_CACHE

from rgbd_seg_ros.core.errors import ModelError

_logger = logging.getLogger(__name__)

_FILE = "model.safetensors"
_OFFLINE_FIX = "run `rgbd-seg export` on a connected machine and give its file as the model."


@dataclass(frozen=True)
class Pretrained:
    timm_name: str
    sha256: str | None
    """None for an encoder that only starts a training run, whose result is stored whole."""

    def fetch(self) -> Path:
        """The checked file. The network is used only when the hub's cache lacks it."""
        repository = f"timm/{self.timm_name}"
        cached = None
        with suppress(OSError):
            cached = hub.try_to_load_from_cache(repository, _FILE)
            if isinstance(cached, str) and self._is_whole(Path(cached)):
                return Path(cached)
        path = _download(repository, replace=isinstance(cached, str))
        if not self._is_whole(path):
            raise ModelError(
                f"The hub's {repository} is not the encoder that the models were trained on. "
                f"Check HF_ENDPOINT and any proxy, or {_OFFLINE_FIX}"
            )
        return path

    def _is_whole(self, path: Path) -> bool:
        return self.sha256 in (None, hashlib.sha256(path.read_bytes()).hexdigest())


def _download(repository: str, *, replace: bool) -> Path:
    # The hub's HTTP library, and so its errors, vary by version.
    try:
        # With no network this fails at once, where the download would retry for half a minute.
        megabytes = (hub.get_hf_file_metadata(hub.hf_hub_url(repository, _FILE)).size or 0) / 1e6
    except Exception as error:
        raise ModelError(
            f"The encoder {repository} is missing or corrupt in {HF_HUB_CACHE}, and huggingface.co "
            f"does not answer ({type(error).__name__}). Connect to the network once, or "
            f"{_OFFLINE_FIX}"
        ) from error
    _logger.info("Downloading the encoder %s (%.0f MB), once.", repository, megabytes)
    try:
        return Path(hub.hf_hub_download(repository, _FILE, force_download=replace))
    except Exception as error:
        raise ModelError(
            f"Cannot download the encoder {repository} ({error}). Check the network, and that "
            f"{HF_HUB_CACHE} can be written and has {megabytes:.0f} MB free. HF_HOME moves it."
        ) from error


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
