"""From class probabilities to full-size labels: the reference, and how each device runs it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.cuda_graph import CudaGraph
from rgbd_seg_ros.inference.decoding_cpu import decode_on_cpu
from rgbd_seg_ros.inference.floor import Ground, correct_floor
from rgbd_seg_ros.inference.floor_cpu import correct_floor_on_cpu

_MOST_VALUES = 2**25  # Of enlarged probabilities at one time.


class Merging(NamedTuple):
    """Groups of classes that count as one, and whose probabilities are added."""

    sums: NDArray[np.int64]
    """For each of the model's channels, the sum that it goes into."""
    ids: NDArray[np.uint8]
    """The label of each sum."""


Decoding = Callable[[Tensor, Merging, Size, Ground | None], NDArray[np.uint8]]
"""`decode`, and with a ground `correct_floor`. The result is on the host."""


def plan_merging(classes: ClassTable, groups: Iterable[Iterable[int]] = ()) -> Merging:
    """A group is labelled with its first id."""
    ids = classes.ids
    labels: dict[int, int] = {}
    for group in map(tuple, groups):
        for id_ in group:
            if id_ not in ids or id_ in labels:
                cause = "stands twice" if id_ in labels else "is no id of the model's classes"
                raise InputError(f"In groups, {id_!r} {cause}. Give each id once at most.")
            labels[id_] = group[0]
    kept = [id_ for id_ in ids if labels.get(id_, id_) == id_]
    sums = [kept.index(labels.get(id_, id_)) for id_ in ids]
    return Merging(np.array(sums, np.int64), np.array(kept, np.uint8))


def decode(probabilities: Tensor, sums: Tensor, ids: Tensor, size: Size) -> Tensor:
    """Merge hxwxC probabilities, enlarge them bilinearly, and take the likeliest class.

    Returns 2xHxW bytes: each pixel's class id, then its confidence.
    """
    if len(ids) < len(sums):
        members = sums[:, None] == torch.arange(len(ids), device=sums.device)
        probabilities = probabilities @ members.to(probabilities.dtype)
    planes, step = probabilities.permute(2, 0, 1), max(1, _MOST_VALUES // (size[0] * size[1]))

    def likeliest(first: int) -> tuple[Tensor, Tensor]:
        part = planes[None, first : first + step].contiguous()
        value, channel = F.interpolate(part, size, mode="bilinear")[0].max(dim=0)
        return value, ids[first:][channel]

    best, labels = likeliest(0)
    for value, other in map(likeliest, range(step, len(ids), step)):
        best, labels = torch.maximum(value, best), torch.where(value > best, other, labels)
    return torch.stack([labels, (best.float() * 255 + 0.5).to(torch.uint8)])


def _reference(values: Tensor, sums: Tensor, ids: Tensor, *ground: Tensor, size: Size) -> Tensor:
    images = decode(values, sums, ids, size)
    return correct_floor(images, values, sums, ids, *ground) if ground else images


def plain_decoding(
    probabilities: Tensor, merging: Merging, size: Size, ground: Ground | None = None
) -> NDArray[np.uint8]:
    rest = (torch.as_tensor(x, device=probabilities.device) for x in (*merging, *(ground or ())))
    return _reference(probabilities, *rest, size=size).cpu().numpy()


def _cpu_decoding(
    probabilities: Tensor, merging: Merging, size: Size, ground: Ground | None = None
) -> NDArray[np.uint8]:
    values = np.ascontiguousarray(probabilities.numpy())
    images = decode_on_cpu(values, *merging, size)
    if ground:
        correct_floor_on_cpu(images, values, *merging, *map(np.asarray, ground))
    return images


def tuned_decoding(device: torch.device) -> Decoding:
    """The Numba kernels on a CPU. On a GPU, the reference in half precision, as a CUDA graph."""
    if device.type == "cpu":
        return _cpu_decoding
    graph = CudaGraph(
        lambda values, *rest, size: [_reference(values.half(), *rest, size=size)],
        device,
        to_host=True,
    )

    def on_gpu(
        values: Tensor, merging: Merging, size: Size, ground: Ground | None = None
    ) -> NDArray[np.uint8]:
        return graph(values, *merging, *(ground or ()), size=size)[0].numpy()

    return on_gpu
