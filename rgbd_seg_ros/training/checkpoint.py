"""The state of an unfinished run, from which the same command goes on."""

import io
import json
import time
from dataclasses import asdict
from pathlib import Path

import torch
from torch.optim.lr_scheduler import LambdaLR

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.models.model_file import checksum, trained_state
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.system.files import atomic_output
from rgbd_seg_ros.system.schema import parse_settings
from rgbd_seg_ros.training.dataset import FrameStack
from rgbd_seg_ros.training.group import Group
from rgbd_seg_ros.training.recipe import Recipe

FORMAT_VERSION = 1
SECONDS_BETWEEN_SAVES = 30.0


class Checkpoint:
    """One from another recipe or other frames is left alone."""

    def __init__(
        self, path: Path, recipe: Recipe, frames: FrameStack, network: Network, schedule: LambdaLR
    ) -> None:
        sample = {"color": frames.color[..., ::16].cpu(), "targets": frames.targets.cpu()}
        self.path, self._recipe, self._frames = path, recipe, checksum(sample)
        self._network, self._schedule = network, schedule
        self._saved = time.monotonic()

    def restore(self, group: Group) -> int:
        """Returns how many epochs are done."""
        if not group.from_leader(self.path.exists()):
            return 0
        fix = "Delete it to start again, or train to another path."
        try:
            data = group.from_leader(self.path.read_bytes() if group.leads else b"")
            state = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
            recipe = parse_settings(Recipe, json.loads(state["recipe"]))
            origin = state["format_version"], recipe, state["frames"]
        except Exception as error:  # Unpickling a file that is not one raises almost anything.
            raise DataError(f"{self.path} is no readable checkpoint. {fix}") from error
        if origin != (FORMAT_VERSION, self._recipe, self._frames):
            raise DataError(f"{self.path} is from another recipe or other frames. {fix}")
        self._network.load_state_dict(state["network"], strict=False)
        self._schedule.optimizer.load_state_dict(state["optimizer"])
        self._schedule.load_state_dict(state["schedule"])
        return int(state["epochs"])

    def save_if_due(self, epochs: int) -> None:
        if time.monotonic() - self._saved < SECONDS_BETWEEN_SAVES:
            return
        state = {
            "format_version": FORMAT_VERSION,
            "recipe": json.dumps(asdict(self._recipe)),
            "frames": self._frames,
            "epochs": epochs,
            "network": trained_state(self._network),
            "optimizer": self._schedule.optimizer.state_dict(),
            "schedule": self._schedule.state_dict(),
        }
        torch.save(state, data := io.BytesIO())  # Given a file, it would hide why a write failed.
        with atomic_output(self.path, overwrite=True) as scratch:
            scratch.write_bytes(data.getvalue())
        self._saved = time.monotonic()
