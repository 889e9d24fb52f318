"""The model file: safetensors, with a JSON header. Loading one never runs code."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import InputError, ModelError
from rgbd_seg_ros.models.build import build_network
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.models.pretrained import PRETRAINED
from rgbd_seg_ros.system.files import atomic_output
from rgbd_seg_ros.system.schema import Number, parse_settings

FORMAT_VERSION = 1
HEADER = "rgbd_seg_ros"
_RANGES = "ranges/"
_AGAIN = "Copy, export or train it again."


@dataclass(frozen=True)
class Model:
    network: Network
    classes: ClassTable
    ranges: dict[str, Tensor] = field(default_factory=dict)
    """By layer, the lowest and highest input of each channel (2xC) in training, for int8."""
    recipe: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    """On the frames held out from training."""
    encoder_file: Path | None = None
    """Where the frozen encoder is from, if not from the model's own file."""

    def unload_encoder(self) -> None:
        """Map its file anew. The weights then take no memory until they are next read."""
        if self.encoder_file and self.encoder_file.exists() and self.network.mean.is_cpu:
            self.network.load_encoder(load_file(self.encoder_file))


def trained_state(network: Network) -> dict[str, Tensor]:
    frozen = {name for name, value in network.named_parameters() if not value.requires_grad}
    return {name: value for name, value in network.state_dict().items() if name not in frozen}


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


@pydantic.dataclasses.dataclass(frozen=True)
class Header:
    """What a model file and an ONNX export say of themselves."""

    config: ModelConfig
    classes: ClassTable
    recipe: dict[str, Any]
    scores: dict[str, float]
    temperature: Annotated[Number, pydantic.Field(gt=0, allow_inf_nan=False)] = 1.0

    @staticmethod
    def of(model: Model, **extras: object) -> str:
        """As JSON, with what only one kind of file needs."""
        config, temperature = model.network.config, model.network.temperature
        header = Header(config, model.classes, model.recipe, model.scores, temperature)
        return json.dumps({"format_version": FORMAT_VERSION} | asdict(header) | extras)


@pydantic.dataclasses.dataclass(frozen=True, kw_only=True)
class _WeightsHeader(Header):
    self_contained: bool
    checksum: int


AnyHeader = TypeVar("AnyHeader", bound=Header)


def parse_header(kind: type[AnyHeader], metadata: dict[str, str], path: Path) -> AnyHeader:
    values = json.loads(metadata.get(HEADER, "null"))
    if not isinstance(values, dict):
        raise ModelError(
            f"{path} holds weights, but no model of this package. "
            "Give a file that `rgbd-seg train` or `rgbd-seg export` wrote."
        )
    if values.get("format_version") != FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {values.get('format_version')}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade rgbd_seg_ros."
        )
    try:
        return parse_settings(kind, values)
    except InputError as error:
        raise ModelError(f"The header of {path} is damaged ({error}). {_AGAIN}") from error


def save_model(model: Model, path: Path, *, self_contained: bool = False) -> None:
    """Write what was trained. Only a self-contained file holds the frozen encoder too."""
    trained = trained_state(model.network)
    tensors = dict(model.network.state_dict()) if self_contained else {}
    # Matrices lose nothing that matters in half precision. Variances could overflow in it.
    tensors |= {k: value.half() if value.ndim > 1 else value for k, value in trained.items()}
    tensors |= {_RANGES + name: value for name, value in model.ranges.items()}
    tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
    header = Header.of(model, self_contained=self_contained, checksum=checksum(tensors))
    with atomic_output(path) as scratch:
        scratch.write_bytes(save(tensors, {HEADER: header}))


def load_model(path: Path) -> Model:
    if is_onnx(path):
        raise ModelError(
            f"{path} is ONNX, which can only label frames. Use the model it was exported from."
        )
    header, tensors = _read(path)
    network = build_network(header.config, len(header.classes), pretrained=False)
    network.temperature = header.temperature
    from_hub = network.encoder and not header.self_contained
    ranges = {k.removeprefix(_RANGES): tensors.pop(k) for k in list(tensors) if _RANGES in k}
    expected = trained_state(network) if from_hub else network.state_dict()
    for name in sorted(expected.keys() | tensors.keys()):
        stored, needed = (tuple(t[name].shape) if name in t else None for t in (tensors, expected))
        if stored != needed:
            raise ModelError(
                f"The weights in {path} do not match its config: {name} has shape {stored}, "
                f"where the network needs {needed}. {_AGAIN}"
            )
    network.load_state_dict(tensors, strict=False)
    encoder_file = PRETRAINED[header.config.encoder].fetch() if from_hub else None
    if encoder_file:
        network.load_encoder(load_file(encoder_file))
    return Model(network.eval(), header.classes, ranges, header.recipe, header.scores, encoder_file)


def _read(path: Path) -> tuple[_WeightsHeader, dict[str, Tensor]]:
    try:
        with safe_open(path, framework="pt") as file:
            header = parse_header(_WeightsHeader, file.metadata() or {}, path)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, ValueError, RecursionError) as error:
        raise ModelError(f"{path} is cut, corrupt or no model file ({error}). {_AGAIN}") from error
    if header.checksum != checksum(tensors):
        raise ModelError(f"The weights in {path} are corrupt: their checksum is wrong. {_AGAIN}")
    return header, tensors


def checksum(tensors: dict[str, Tensor]) -> int:
    crc = 0
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].contiguous().view(-1).view(torch.uint8).numpy().data, crc)
    return crc
