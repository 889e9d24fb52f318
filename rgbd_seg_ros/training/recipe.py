"""A recipe is a model and how to train it. It is read from YAML and the command line."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field
from pydantic.dataclasses import dataclass

from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.inference.detail import Detail
from rgbd_seg_ros.models.catalog import full_name
from rgbd_seg_ros.models.config import VIT_ENCODERS, ModelConfig
from rgbd_seg_ros.system.files import read_typed_file
from rgbd_seg_ros.system.schema import ANY_CASE, CHECKED, Number, Whole, parse_settings

# With no `epochs`, a run draws about this many views.
_USUAL_VIEWS, _FEWEST_EPOCHS, _MOST_EPOCHS = 900, 8, 100
RECIPES = Path(__file__).parents[1] / "recipes"

Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]


@dataclass(frozen=True, config=CHECKED)
class Optimizer:
    kind: Annotated[Literal["adamw", "sgd"], ANY_CASE] = "adamw"
    learning_rate: Positive = 0.003
    low_rank_rate: Positive = 0.00025
    """The learning rate of a ViT's low-rank updates."""
    momentum: Annotated[Number, Field(ge=0, lt=1)] = 0.9
    weight_decay: NonNegative = 0.05
    schedule: Annotated[Literal["one_cycle", "poly", "constant"], ANY_CASE] = "one_cycle"


@dataclass(frozen=True, config=CHECKED)
class Loss:
    class_balance: Number = 0.0
    """Cross-entropy weighs a class by its pixel count to the power of minus this."""
    edges: NonNegative = 0.0
    """Cross-entropy weighs a pixel beside another class this many times more."""
    lovasz: NonNegative = 0.0
    auxiliary: NonNegative = 0.4
    distillation: NonNegative = 0.0
    teacher: str | None = None
    """A model that sees the same view without noise or holes, and whose output is imitated."""

    def __post_init__(self) -> None:
        if bool(self.teacher) != (self.distillation > 0):
            raise InputError("`distillation` goes with `teacher`. Set both, or neither.")


@dataclass(frozen=True, config=CHECKED)
class Augmentation:
    zoom: tuple[Positive, Positive] = (1.0, 1.0)
    roll_degrees: Number = 0.0
    flip: bool = False
    lighting: Share = 0.0
    """This and the rest are the shares of the views that get them."""
    motion_blur: Share = 0.0
    sensor_faults: Share = 0.0
    no_depth: Share = 0.0

    def __post_init__(self) -> None:
        if self.zoom[0] > self.zoom[1]:
            raise InputError(f"`zoom` is {list(self.zoom)}. Put the smaller number first.")


@dataclass(frozen=True, config=CHECKED)
class Recipe:
    model: ModelConfig | None = None
    """A new network."""
    start: str | None = None
    """Or a trained model, by name or path."""
    epochs: Annotated[Whole, Field(ge=1)] | None = None
    batch_size: Annotated[Whole, Field(ge=1)] = 8
    seed: Annotated[Whole, Field(ge=0)] = 0
    holdout: Annotated[Number, Field(ge=0, le=0.5)] = 0.2
    """The share of frames kept for validation."""
    temperature: Positive | None = None
    """None fits it on those frames."""
    details: Annotated[tuple[Detail, ...], Field(min_length=1)] = ("balanced",)
    """Batches take these in turn."""
    square: bool = False
    """Views are square crops, as high as the frame."""
    cached_views: Annotated[Whole, Field(ge=0)] = 0
    """Run a frozen ViT on this many views of each frame, once. 0: new views in every epoch."""
    cache_gigabytes: NonNegative = 8.0
    optimizer: Optimizer = Optimizer()
    loss: Loss = Loss()
    augmentation: Augmentation = Augmentation()

    def __post_init__(self) -> None:
        if bool(self.model) == bool(self.start):
            raise InputError(
                "Give either `model`, for a new network, or `start`, for a trained one. To change "
                "a new network's settings, add --recipe dcanet-vits-frozen."
            )
        frozen = not self.model or (self.model.encoder in VIT_ENCODERS and not self.model.low_rank)
        if self.cached_views and not (frozen and len(self.details) == 1 and not self.loss.teacher):
            raise InputError(
                "`cached_views` needs a ViT with `low_rank: 0`, one of `details`, and no "
                "`teacher`. Change these, or set it to 0."
            )

    def epochs_for(self, frames: int) -> int:
        return self.epochs or min(max(_USUAL_VIEWS // frames, _FEWEST_EPOCHS), _MOST_EPOCHS)


class _Loader(yaml.SafeLoader):
    """As YAML 1.2 has it: 1e-3 is a number, and a key stands once."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        for key, count in keys.items():
            if count > 1:
                raise InputError(f"`{key}` is set twice. Keep one.")
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), list("-+0123456789.")
)


def load_recipe(recipe: str, overrides: Sequence[str] = (), start: str | None = None) -> Recipe:
    """By name or path. Each override is like `optimizer.learning_rate=0.001`.

    `start` names a trained model, which takes the place of the recipe's own.
    """
    named = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = named.get(full_name(recipe), Path(recipe).expanduser())
    if not path.is_file():
        raise DataError(f"There is no recipe {recipe!r}. Use a path, or one of {', '.join(named)}.")
    try:
        values = yaml.load(read_typed_file(path), _Loader)
        for override in overrides:
            name, equals, value = override.partition("=")
            if not equals:
                raise InputError(f"--set {override} is not NAME=VALUE. Add the value.")
            values = _with(values, name.strip().split("."), yaml.load(value, _Loader))
        if start is not None:
            values = _with(_with(values, ["model"], None), ["start"], start)
        return parse_settings(Recipe, values)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise DataError(f"Recipe {path}: {error}") from error


def _with(values: object, keys: list[str], value: object) -> Any:
    if not keys:
        return value
    mapping = values if isinstance(values, dict) else {}
    return mapping | {keys[0]: _with(mapping.get(keys[0]), keys[1:], value)}
