"""The whole `Segmenter` call, beside the plain path and the yardstick."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import cycle

import torch

from rgbd_seg_ros.bench.timing import Timing, time_together
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.decoding import Decoding, plain_decoding, plan_merging, tuned_decoding
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.inference.edges import guide_images
from rgbd_seg_ros.inference.runtimes.base import Builders, Runtime
from rgbd_seg_ros.inference.runtimes.pytorch import plain_runtime
from rgbd_seg_ros.inference.segmenter import Segmenter
from rgbd_seg_ros.inference.selection import tuned_runtimes
from rgbd_seg_ros.models.pretrained import PRETRAINED
from rgbd_seg_ros.pipeline.pipeline import Pipeline
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, render_room

CALL = "Segmenter call"
EAGER = "The same model, eager fp32, reference operators"
YARDSTICK = "Yardstick: ViT-S alone, 448x336, eager fp32"
_YARDSTICK_SIZE = (336, 448)


def _yardstick(device: torch.device) -> Callable[[], object]:
    import timm

    encoder = timm.create_model(PRETRAINED["vits"].timm_name, img_size=_YARDSTICK_SIZE)
    encoder.eval().requires_grad_(False).to(device)
    color = torch.randn((1, 3, *_YARDSTICK_SIZE), device=device)
    return lambda: encoder(color)


def bench_frame(size: Size, phase: float = 0) -> Frame:
    """The simulated room, with depth in millimetres as cameras send it."""
    height, width = size
    room = render_room(SIM_INTRINSICS.scaled(width / 640, height / 480), width, height, phase)
    assert room.depth is not None
    return Frame(room.color, (room.depth * 1000).astype("uint16"), room.intrinsics)


def bench_segmenter(
    segmenter: Segmenter, size: Size, seconds: float, others: Builders
) -> dict[str, Timing]:
    frame = bench_frame(size)
    device = torch.device(segmenter.device)
    jobs: dict[str, Callable[[], object]] = {
        CALL: lambda: segmenter(frame.color, frame.depth, frame.intrinsics)
    }
    merging = plan_merging(segmenter.classes)

    def label(runtime: Runtime, decoding: Decoding) -> object:
        return decoding(runtime(frame), merging, size, None, guide_images(frame, segmenter.guides))

    # Two views of a camera that pans, with no stamps and no TF.
    pipeline, views = Pipeline(segmenter), cycle([frame, bench_frame(size, phase=0.005)])
    jobs["Pipeline, on a moving camera"] = lambda: pipeline(next(views))
    enlarge, unguided = tuned_decoding(device), guide_images(frame, ())
    jobs["The call without the edge and floor steps"] = lambda: enlarge(
        segmenter.probabilities(frame).to(device), merging, size, None, unguided
    )
    for name, build in others.items():
        decoding = plain_decoding if name == EAGER else tuned_decoding(device)
        jobs[name] = partial(label, build(), decoding)
    if find_spec("timm"):  # An Arm robot has none.
        jobs[YARDSTICK] = _yardstick(device)
    return time_together(jobs, device, seconds, staged=CALL)


def baselines(segmenter: Segmenter, size: Size, threads: int | None, *, every: bool) -> Builders:
    """The node that a user would write, and with `every`, all the paths that could run here."""
    model, cells = segmenter.model, cell_grid(*size, segmenter.detail)
    eager = {EAGER: partial(plain_runtime, model, cells)}
    return (tuned_runtimes(model, cells, threads) if every else {}) | eager
