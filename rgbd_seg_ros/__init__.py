"""Semantic segmentation of RGB-D frames, with or without ROS 2."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable, SemanticClass
from rgbd_seg_ros.core.errors import RgbdSegError
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.core.intrinsics import Intrinsics

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.segmenter import Segmenter
    from rgbd_seg_ros.pipeline.pipeline import Pipeline
    from rgbd_seg_ros.pipeline.result import Result

# Lets a checkout find the `msg` subpackage that colcon generates elsewhere.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.2.0"
__all__ = [
    "UNLABELLED",
    "ClassTable",
    "Frame",
    "Intrinsics",
    "Pipeline",
    "Result",
    "RgbdSegError",
    "Segmentation",
    "Segmenter",
    "SemanticClass",
]


# Importing torch and Numba takes seconds, which `rgbd-seg --help` should not pay.
_IMPORTED_LATE = {
    "Pipeline": "pipeline.pipeline",
    "Result": "pipeline.result",
    "Segmenter": "inference.segmenter",
}


def __getattr__(name: str) -> Any:
    if name in _IMPORTED_LATE:
        return getattr(importlib.import_module(f"{__name__}.{_IMPORTED_LATE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
