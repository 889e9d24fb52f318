"""The papers' operators as PyTorch layers, for use in any network."""

from rgbd_seg_ros.ops.adapt import DepthAdapted, adapt_to_depth
from rgbd_seg_ros.ops.depth_adapted import (
    DepthAdaptedAvgPool2d,
    DepthAdaptedConv2d,
    DepthAdaptedMaxPool2d,
)
from rgbd_seg_ros.ops.depth_geometry import DepthGeometry
from rgbd_seg_ros.ops.differential import DifferentialConv2d
from rgbd_seg_ros.ops.kernels import reference_operators

__all__ = [
    "DepthAdapted",
    "DepthAdaptedAvgPool2d",
    "DepthAdaptedConv2d",
    "DepthAdaptedMaxPool2d",
    "DepthGeometry",
    "DifferentialConv2d",
    "adapt_to_depth",
    "reference_operators",
]
