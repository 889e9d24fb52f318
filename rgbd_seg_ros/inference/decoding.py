"""From class probabilities to full-size labels: the reference, and how each device runs it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.cuda_graph import Argument, CudaGraph
from rgbd_seg_ros.inference.decoding_cpu import decode_on_cpu
from rgbd_seg_ros.inference.edges import Images, follow_edges
from rgbd_seg_ros.inference.floor import Ground, correct_floor
from rgbd_seg_ros.inference.floor_cpu import correct_floor_on_cpu

_MOST_VALUES = 2**25  # Of enlarged probabilities at one time.


class Merging(NamedTuple):
    """Groups of classes that count as one, and whose probabilities are added."""

    sums: NDArray[np.int64]
    """For each of the model's channels, the sum that it goes into."""
    ids: NDArray[np.uint8]
    """The label of each sum."""


Decoding = Callable[[Tensor, Merging, Size, Ground | None, Images], NDArray[np.uint8]]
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


def decode(probabilities: Tensor, sums: Tensor, ids: Tensor, *guides: Tensor, size: Size) -> Tensor:
    """Merge hxwxC probabilities, enlarge them, and take the likeliest class.

    With `guides` from `guide_images`, borders follow their edges. Otherwise it is bilinear.
    Returns 2xHxW bytes: each pixel's class id, then its confidence.
    """
    if len(ids) < len(sums):
        members = sums[:, None] == torch.arange(len(ids), device=sums.device)
        probabilities = probabilities @ members.to(probabilities.dtype)
    planes = probabilities.permute(2, 0, 1)[None]
    best, channels = follow_edges(planes, *guides) if guides else _bilinear(planes, size)
    return torch.stack([ids[channels], (best.clamp(max=1) * 255 + 0.5).to(torch.uint8)])


def _bilinear(planes: Tensor, size: Size) -> tuple[Tensor, Tensor]:
    step = max(1, _MOST_VALUES // (size[0] * size[1]))

    def likeliest(first: int) -> tuple[Tensor, Tensor]:
        part = planes[:, first : first + step].contiguous()
        value, channel = F.interpolate(part, size, mode="bilinear")[0].max(dim=0)
        return value, first + channel

    best, channels = likeliest(0)
    for value, other in map(likeliest, range(step, planes.shape[1], step)):
        best, channels = torch.maximum(value, best), torch.where(value > best, other, channels)
    return best, channels


def _reference(values: Tensor, *arrays: Argument, size: Size, guides: int) -> list[Tensor]:
    """`arrays` are a merging, that many guide images, and a ground if there is one."""
    sums, ids, *rest = (torch.as_tensor(each, device=values.device) for each in arrays)
    images, ground = decode(values, sums, ids, *rest[:guides], size=size), rest[guides:]
    return [correct_floor(images, values, sums, ids, *ground) if ground else images]


def plain_decoding(
    probabilities: Tensor,
    merging: Merging,
    size: Size,
    ground: Ground | None = None,
    guides: Images = (),
    run: Callable[..., list[Tensor]] = _reference,
) -> NDArray[np.uint8]:
    (images,) = run(
        probabilities, *merging, *guides, *(ground or ()), size=size, guides=len(guides)
    )
    return images.cpu().numpy()


def _cpu_decoding(
    probabilities: Tensor,
    merging: Merging,
    size: Size,
    ground: Ground | None = None,
    guides: Images = (),
) -> NDArray[np.uint8]:
    values = np.ascontiguousarray(probabilities.numpy())
    images = decode_on_cpu(values, *merging, size, guides)
    if ground:
        correct_floor_on_cpu(images, values, *merging, *map(np.asarray, ground))
    return images


def tuned_decoding(device: torch.device) -> Decoding:
    """The Numba kernels on a CPU. On a GPU, the reference as a CUDA graph."""
    if device.type == "cpu":
        return _cpu_decoding
    return partial(plain_decoding, run=CudaGraph(_reference, device, to_host=True))
