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

_MOST_VALUES = 2**25  # Of enlarged probabilities at one time.


class Merging(NamedTuple):
    """Groups of classes that count as one, and whose probabilities are added."""

    sums: NDArray[np.int64]
    """For each of the model's channels, the sum that it goes into."""
    ids: NDArray[np.uint8]
    """The label of each sum."""


Decoding = Callable[[Tensor, Merging, Size], NDArray[np.uint8]]
"""`decode`, with its result on the host."""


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


def plain_decoding(probabilities: Tensor, merging: Merging, size: Size) -> NDArray[np.uint8]:
    sums, ids = (torch.from_numpy(each).to(probabilities.device) for each in merging)
    return decode(probabilities, sums, ids, size).cpu().numpy()


def tuned_decoding(device: torch.device) -> Decoding:
    """The Numba kernel on a CPU. On a GPU, the reference in half precision, as a CUDA graph."""
    if device.type == "cpu":
        return lambda values, merging, size: decode_on_cpu(values.numpy(), *merging, size)
    graph = CudaGraph(
        lambda values, sums, ids, size: [decode(values.half(), sums, ids, size)],
        device,
        to_host=True,
    )
    return lambda values, merging, size: graph(values, *merging, size=size)[0].numpy()
