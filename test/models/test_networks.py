"""One suite for every network."""

import pytest
import torch
from tiny import CLASSES, block_frame, tiny_model
from torch.nn import functional as F

from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.models import build
from rgbd_seg_ros.models.build import build_network, fold_for_inference
from rgbd_seg_ros.models.config import FusionConfig, ModelConfig
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.training.recipe import RECIPES, load_recipe

FUSION, ADAPTED = FusionConfig(), "depth_adapted"
CONFIGS = {
    "vit-colour": ModelConfig(),
    "vit-dcanet": ModelConfig(fusion=FUSION, low_rank=2),
    "vit-zacn": ModelConfig(convolution=ADAPTED, grid_spacing=0.03),
    "vit-both": ModelConfig(fusion=FUSION, convolution=ADAPTED),
    "vit-swapped": ModelConfig(fusion=FusionConfig("dca", "edca", dca_kernel=5)),
    "vit-self-attention": ModelConfig(fusion=FusionConfig("self", "none")),
    "vit-no-difference": ModelConfig(fusion=FusionConfig(difference=False)),
    "r50-deeplabv3plus": ModelConfig("resnet50", FUSION),
    "r50-deeplabv3": ModelConfig("resnet50", FUSION, decoder="deeplabv3"),
    "r50-pspnet": ModelConfig("resnet50", FUSION, decoder="pspnet"),
    "r50-fpn": ModelConfig("resnet50", FUSION, decoder="fpn"),
    "r101": ModelConfig("resnet101", FUSION),
    "unet-rgb": ModelConfig("unet"),
    "unet-rgbd": ModelConfig("unet", depth_channel=True),
    "unet-zacn": ModelConfig("unet", convolution=ADAPTED),
    "r18-zacn": ModelConfig("slim_resnet18", convolution=ADAPTED),
    "vgg16-zacn": ModelConfig("vgg16", convolution=ADAPTED),
}
CELLS = (3, 4)


@pytest.fixture(params=CONFIGS)
def config(request, monkeypatch):
    config = CONFIGS[request.param]
    if config.encoder == "resnet101":  # The same code as ResNet-50, so spare the download.
        monkeypatch.setattr(
            "tiny.build_network", lambda *a, **_: build_network(*a, pretrained=False)
        )
    return config


@torch.no_grad()
def test_folding_changes_nothing_and_depth_counts_where_it_should(config):
    network = tiny_model(config).network
    inputs = prepare(network, block_frame(0), CELLS)
    logits = network(inputs).logits
    folded = fold_for_inference(network)
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in folded.modules())
    assert logits.shape[:2] == (1, len(CLASSES))
    assert (folded(inputs).logits - logits).abs().max() < 1e-3 * logits.abs().max()

    blind = network(inputs._replace(depth=torch.zeros_like(inputs.depth))).logits
    uses_depth = bool(config.fusion or config.depth_channel or config.convolution == ADAPTED)
    assert blind.isfinite().all()
    assert torch.equal(blind, logits) != uses_depth


def test_it_overfits_a_few_frames(config):
    network, frames = tiny_model(config).network.train(), [block_frame(seed) for seed in range(3)]
    parts = zip(*(prepare(network, frame, CELLS)[:3] for frame in frames), strict=True)
    inputs = Inputs(*map(torch.cat, parts))
    targets = torch.stack([torch.tensor(CLASSES.channels[f.labels]) for f in frames]).long()
    rate = 0.02 if config.encoder == "slim_resnet18" else 0.001
    optimizer = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], rate)
    for _ in range(60):
        outputs = [resize(each, frames[0].size) for each in network(inputs) if each is not None]
        sum(F.cross_entropy(logits, targets) for logits in outputs).backward()
        assert all(p.grad is not None for p in optimizer.param_groups[0]["params"])
        if (accuracy := (outputs[0].argmax(1) == targets).float().mean()) > 0.92:
            break
        optimizer.step()
        optimizer.zero_grad()
    assert accuracy > 0.92


@pytest.mark.parametrize(
    ("encoder", "classes", "papers"), [("slim_resnet18", 37, 65e3), ("vgg16", 13, 20_520e3)]
)
def test_sizes_are_those_in_zacns_paper(encoder, classes, papers):
    network = build.build_network(
        ModelConfig(encoder, convolution=ADAPTED), classes, pretrained=False
    )
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(papers, rel=0.015)


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_recipe_describes_a_network(path):
    recipe = load_recipe(path.stem)
    config = recipe.model or load_recipe(recipe.start).model
    with torch.device("meta"):
        assert build_network(config, 40, pretrained=False).config == config
