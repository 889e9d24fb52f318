"""Running the installed nodes as child processes, where there may be no `ros2 run`."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix

_STOP_SECONDS = 20


@contextmanager
def running(executable: str, *ros_args: str, **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """`options` go to `Popen`. On leaving, the process gets a Ctrl-C."""
    path = Path(get_package_prefix("rgbd_seg_ros"), "lib", "rgbd_seg_ros", executable)
    process = subprocess.Popen([path, "--ros-args", *ros_args], **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(_STOP_SECONDS)
        finally:
            process.kill()
