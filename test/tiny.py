"""Small models and bags that train and load in a moment."""

from dataclasses import replace

import numpy as np
import torch

from rgbd_seg_ros import ClassTable, Intrinsics, SemanticClass
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.models.build import build_network
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.model_file import Model

CLASSES = ClassTable(
    (
        SemanticClass(7, "red", (200, 40, 40)),
        SemanticClass(0, "green", (40, 200, 40)),
        SemanticClass(254, "blue", (40, 40, 200)),
    )
)
SLIM = ModelConfig(encoder="slim_resnet18", convolution="depth_adapted")


def tiny_model(config=SLIM):
    """Untrained, with every batch norm and every zero-initialised layer made to matter."""
    torch.manual_seed(0)
    network = build_network(config, len(CLASSES), pretrained=True)
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.requires_grad and not parameter.any():
                parameter.normal_(0, 0.02)
        for name, buffer in network.named_buffers():
            if "running" in name:
                buffer += torch.rand_like(buffer) * 0.2
    return Model(network.eval(), CLASSES)


def block_frame(seed, size=(48, 64)):
    """Blocks in their classes' colours, each class at its own distance."""
    random = np.random.default_rng(seed)
    blocks = random.permutation(np.arange(4) % 3).reshape(2, 2)
    channels = np.kron(blocks, np.ones((size[0] // 2, size[1] // 2), int))
    labels = np.array(CLASSES.ids, np.uint8)[channels]
    camera = Intrinsics(size[1], size[1], size[1] / 2, size[0] / 2)
    return LabelledFrame(
        CLASSES.palette[labels], (1000 * channels + 1000).astype("u2"), camera, labels
    )


def distinct_frames(count):
    """Block frames, of which no two show the same picture."""
    frames = map(block_frame, range(count))
    return [replace(frame, color=frame.color + np.uint8(5 * n)) for n, frame in enumerate(frames)]
