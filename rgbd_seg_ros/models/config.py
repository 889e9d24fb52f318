"""What a network is made of. Stored with its weights."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field
from pydantic.dataclasses import dataclass

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.system.schema import ANY_CASE, CHECKED, Number, Whole

EncoderName = Literal["vits", "vitb", "resnet50", "resnet101", "unet", "slim_resnet18", "vgg16"]
DecoderName = Literal["deeplabv3plus", "deeplabv3", "pspnet", "fpn"]
Attention = Annotated[Literal["none", "dca", "edca", "self"], ANY_CASE]


class VitShape(NamedTuple):
    width: int
    heads: int
    taps: tuple[int, ...] = (6, 9, 11, 12)
    """The blocks, counted from 1, whose outputs are used. The last one ends the encoder."""
    patch: int = 14
    trained_grid: int = 37
    """Patches along a side of the pictures that it was pretrained on."""


VIT_ENCODERS = {"vits": VitShape(384, heads=6), "vitb": VitShape(768, heads=12)}
ZACN_ENCODERS = ("unet", "slim_resnet18", "vgg16")


@dataclass(frozen=True, config=CHECKED)
class FusionConfig:
    """A depth branch, joined to colour at four stages by DCANet's Eq. 6."""

    color_attention: Attention = "edca"
    depth_attention: Attention = "dca"
    dca_kernel: Whole = 9
    difference: bool = True
    """Without the difference term, DCA and EDCA use ordinary depth-wise convolutions."""

    def __post_init__(self) -> None:
        if self.dca_kernel not in range(1, 100, 2):
            raise InputError(f"`dca_kernel` is {self.dca_kernel}. Use an odd size under 100.")


@dataclass(frozen=True, config=CHECKED)
class ModelConfig:
    """Its counts have limits, so that a damaged file cannot ask for a network of any size."""

    encoder: Annotated[EncoderName, ANY_CASE] = "vits"
    fusion: FusionConfig | None = None
    convolution: Annotated[Literal["plain", "depth_adapted"], ANY_CASE] = "plain"
    """Z-ACN's convolution goes in a ViT's decoder, or everywhere in a CNN."""
    grid_spacing: Annotated[Number, Field(gt=0)] | None = None
    """Metres between Z-ACN's taps in the depth input's pixels. None: Zp is the mean depth."""
    decoder: Annotated[DecoderName, ANY_CASE] = "deeplabv3plus"
    """For ViTs and ResNet-50 and -101. Z-ACN's networks have their own."""
    depth_channel: bool = False
    """Gives Z-ACN's networks depth as a fourth input channel: the paper's RGB-D baseline."""
    low_rank: Annotated[Whole, Field(ge=0, le=768)] = 0
    """The rank of the trained update to each of a ViT's weight matrices; 0 leaves it frozen."""
    merged_outputs: Annotated[Whole, Field(ge=0, le=10_000)] = 0
    """If not 0, the decoder has this many outputs, and each counts toward one class."""

    def __post_init__(self) -> None:
        if self.fusion and self.encoder in ZACN_ENCODERS:
            raise InputError(f"{self.encoder} has no depth branch. Remove `fusion`.")
        if self.depth_channel and self.encoder not in ZACN_ENCODERS:
            raise InputError(f"`depth_channel` is for {', '.join(ZACN_ENCODERS)}. Use `fusion`.")
        if self.low_rank and self.encoder not in VIT_ENCODERS:
            raise InputError("`low_rank` is for ViT encoders. Set it to 0.")
