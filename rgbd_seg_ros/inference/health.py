"""`rgbd-seg doctor`'s look at the install and the GPU."""

import platform
import shutil
from importlib.util import find_spec

import torch

from rgbd_seg_ros.core.errors import RgbdSegError
from rgbd_seg_ros.inference.segmenter import Segmenter


def examine_install(model: str, device: str) -> tuple[list[str], list[str]]:
    """What was seen, and what should change."""
    seen, problems = [f"torch {torch.__version__}"], []
    if torch.cuda.is_available():
        seen.append(f"GPU: {torch.cuda.get_device_name()}")
    elif shutil.which("nvidia-smi") or shutil.which("tegrastats"):
        fix = "Update the NVIDIA driver" if torch.version.cuda else "Install a CUDA build of torch"
        problems.append(
            f"NVIDIA's tools are installed, but torch sees no GPU. {fix}; on a Jetson, use "
            "NVIDIA's own build of torch; in a container, pass the GPU in."
        )
    else:
        seen.append("GPU: none")
    try:
        segmenter = Segmenter(model, device=device)
    except RgbdSegError as error:
        return seen, [*problems, str(error)]
    if segmenter.device == "cpu" and platform.machine() == "x86_64" and not find_spec("openvino"):
        problems.append("OpenVINO is missing, so the CPU is slower. Run: pip install openvino")
    return [*seen, f"Model: {model}, {segmenter.runtime}"], problems
