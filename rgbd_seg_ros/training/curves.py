"""TensorBoard's curves of a run."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from rgbd_seg_ros.core.errors import DataError

_log = logging.getLogger(__name__)

Plot = Callable[[str, dict[str, float], int], None]
"""Takes a heading, named values and the epoch."""


@contextmanager
def curves(folder: Path | None, first_epoch: int) -> Iterator[Plot]:
    """Points from `first_epoch` on replace those that an interrupted run left."""
    if folder is None or not find_spec("tensorboard"):
        _log.info("There will be no curves. For them, run: pip install tensorboard")
        yield lambda *_: None
        return
    if folder.is_file():
        raise DataError(f"{folder} is in the way of the curves. Move it, or train to another path.")
    from torch.utils.tensorboard import SummaryWriter

    def plot(heading: str, values: dict[str, float], epoch: int) -> None:
        for name, value in values.items():
            if math.isfinite(value):
                writer.add_scalar(f"{heading}/{name}", value, epoch)
        writer.flush()

    _log.info("TensorBoard's curves go to %s.", folder)
    with SummaryWriter(str(folder), purge_step=first_epoch) as writer:
        yield plot
