"""The network that a run starts from, and its teacher."""

import math
from dataclasses import asdict

import torch

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.models.build import build_network, fold_for_inference
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import Model, load_model
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.training.dataset import FrameStack
from rgbd_seg_ros.training.recipe import Augmentation, Recipe
from rgbd_seg_ros.training.transfer import with_classes
from rgbd_seg_ros.training.views import draw_views

_MOST_COMPARED_FRAMES = 128


def first_model(
    recipe: Recipe, frames: FrameStack, classes: ClassTable, device: torch.device
) -> Model:
    if recipe.model:
        network = build_network(recipe.model, len(classes), pretrained=True)
        return Model(network.to(device), classes, recipe=asdict(recipe))
    start = load_model(find_model(str(recipe.start)))
    spread = torch.arange(0, len(frames), math.ceil(len(frames) / _MOST_COMPARED_FRAMES))
    whole_views = (
        draw_views(
            frames.take(indices, device), start.network, "fast", Augmentation(), square=False
        )
        for indices in spread.split(recipe.batch_size)
    )
    start.network.to(device).temperature = 1
    return Model(with_classes(start, classes, whole_views), classes, start.ranges, asdict(recipe))


def load_teacher(name: str | None, student: Model) -> Network | None:
    if name is None:
        return None
    teacher = load_model(find_model(name))
    same_family = type(teacher.network) is type(student.network)
    if teacher.classes.names != student.classes.names or not same_family:
        raise DataError(
            f"The teacher {name} has other classes than the bag, or is another family of network. "
            "Give one that matches, or add `--set loss.teacher=null --set loss.distillation=0`."
        )
    teacher.network.temperature = 1  # Distillation has its own.
    device = student.network.mean.device
    dtype = torch.float16 if device.type == "cuda" else torch.float32
    return fold_for_inference(teacher.network, dtype).to(device)
