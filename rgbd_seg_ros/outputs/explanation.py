"""The papers' pictures: DCA's and EDCA's response maps, and Z-ACN's sampling grids."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import Frame, check_frame
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.models.fusion import Dca, Edca, FusionBlock
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.ops import DepthAdaptedConv2d
from rgbd_seg_ros.outputs.picture import Image, Panel, depth_panel, panel_row

_GRIDS_ACROSS = 4
_CLEAREST_SPACING = 1 / 32  # Of the frame's width.
_GRID_TITLES = ("Z-ACN's sampling grids", "The same on depth")
_GRID_COLOR, _CENTRE_COLOR = (255, 40, 40), (255, 240, 0)

Calls = dict[nn.Module, tuple[Tensor, Tensor]]
"""Each layer's input and output; for a depth-adapted one, its input and sampling positions."""


def explanation(network: Network, frame: Frame, detail: str = "balanced", stage: int = 1) -> Image:
    """One row for each DCA or EDCA of that fusion stage (1 to 4), and one for Z-ACN's grids."""
    check_frame(frame)
    blocks = [module for module in network.modules() if isinstance(module, FusionBlock)]
    attentions = {
        module: panel
        for block in blocks[stage - 1 : stage]
        for branch, panel in (
            (block.color, ("Colour", frame.color)),
            (block.depth, depth_panel(frame)),
        )
        for module in branch.modules()
        if isinstance(module, Dca | Edca)
    }
    adapted = [module for module in network.modules() if isinstance(module, DepthAdaptedConv2d)]
    if not attentions and not adapted:
        raise InputError("This model has no DCA, EDCA or Z-ACN to show. Use dcanet or zacn.")
    watched = [*attentions, *(module.attention for module in attentions), *adapted]
    calls = _record(network, frame, detail, watched)
    rows = [[panel, *_responses(module, calls, frame)] for module, panel in attentions.items()]
    if adapted:
        rows.append(_grids([calls[layer] for layer in adapted], frame))
    return np.vstack([panel_row(row) for row in rows])


@torch.no_grad()
def _record(network: Network, frame: Frame, detail: str, modules: Iterable[nn.Module]) -> Calls:
    calls: Calls = {}

    def record(layer: nn.Module, arguments: tuple[Tensor, ...], output: Tensor) -> None:
        x = arguments[0]
        calls[layer] = x, layer.positions(x) if isinstance(layer, DepthAdaptedConv2d) else output

    hooks = [module.register_forward_hook(record) for module in modules]
    try:
        network(prepare(network, frame, cell_grid(*frame.size, detail)))
    finally:
        for hook in hooks:
            hook.remove()
    return calls


def _responses(module: Dca | Edca, calls: Calls, frame: Frame) -> list[Panel]:
    """DCANet's Fig. 6. A response is the length of a pixel's feature vector."""
    features, refined = calls[module]
    name = f"{type(module).__name__.upper()} attention"
    panels: list[Panel] = []
    for title, x in (
        ("Features", features),
        (name, calls[module.attention][1]),
        ("Refined", refined),
    ):
        response = resize(x.norm(dim=1, keepdim=True), frame.size)[0, 0].cpu().numpy()
        shades = np.interp(response, np.percentile(response, [1, 99]), (0, 255)).astype(np.uint8)
        heat = cv2.cvtColor(cv2.applyColorMap(shades, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)
        panels.append((title, np.asarray(cv2.addWeighted(heat, 0.75, frame.color, 0.25, 0))))
    return panels


def _grids(layers: list[tuple[Tensor, Tensor]], frame: Frame) -> list[Panel]:
    """Z-ACN's Fig. 3, from the layer whose taps are easiest to tell apart."""

    def in_frame(x: Tensor, positions: Tensor) -> Tensor:
        scale = [frame.size[1] / x.shape[-1], frame.size[0] / x.shape[-2]]
        return (positions[0].cpu() + 0.5) * torch.tensor(scale) - 0.5

    def unclearness(grid: Tensor) -> float:
        spacing = (grid[:, :, 1] - grid[:, :, 0]).norm(dim=-1).median() / frame.size[1]
        return float((spacing / _CLEAREST_SPACING).log().abs())

    grid = min((in_frame(*layer) for layer in layers), key=unclearness)
    gap, radius = max(1, grid.shape[1] // _GRIDS_ACROSS), max(1, frame.size[1] // 200)
    shown = grid[gap // 2 :: gap, gap // 2 :: gap].flatten(0, 1).round().clamp(-1e5, 1e5).int()
    plain = [("Colour", frame.color), depth_panel(frame)]
    marked = [
        (title, np.array(image)) for title, (_, image) in zip(_GRID_TITLES, plain, strict=True)
    ]
    for _, image in marked:
        for taps in shown.tolist():
            side = math.isqrt(len(taps))
            lattice = np.array(taps, np.int32).reshape(side, side, 2)
            lines = [*lattice, *lattice.transpose(1, 0, 2).copy()]
            cv2.polylines(image, lines, False, _GRID_COLOR, 1, cv2.LINE_AA)
            for index, point in enumerate(taps):
                color = _CENTRE_COLOR if index == len(taps) // 2 else _GRID_COLOR
                cv2.circle(image, point, radius, color, cv2.FILLED, cv2.LINE_AA)
    return [*plain, *marked]
