"""/diagnostics: how frames are flowing, and what is wrong if anything is."""

import statistics
import time
from collections import deque
from collections.abc import Callable

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from rgbd_seg_ros.core.depth import Depth, depth_in_metres
from rgbd_seg_ros.node.faults import FaultLog

DIAGNOSTICS = "/diagnostics"
_PERIOD_SECONDS = 1.0
_WINDOW_READINGS = 5
_KEPT_LATENCIES = 30


class Meter:
    """Each total is written by one thread alone."""

    def __init__(self) -> None:
        self.totals = dict.fromkeys(("received", "paired", "published", "skipped"), 0)
        self._history = deque([(time.monotonic(), dict(self.totals))], _WINDOW_READINGS)
        self._latencies: deque[float] = deque(maxlen=_KEPT_LATENCIES)
        self._valid_depth = 0.0

    def saw_depth(self, depth: Depth | None) -> None:
        self._valid_depth = (
            0 if depth is None else float(np.mean(depth_in_metres(depth[::8, ::8]) > 0))
        )

    def published(self, latency: float) -> None:
        self.totals["published"] += 1
        self._latencies.append(latency)

    def read(self) -> dict[str, str]:
        now, totals = time.monotonic(), dict(self.totals)
        then, earlier = self._history[0]
        self._history.append((now, totals))
        rates = {name: (totals[name] - earlier[name]) / (now - then) for name in totals}
        latencies = self._latencies.copy() if rates["published"] else None
        return {
            **{
                f"{name} (Hz)": f"{rates[name]:.1f}" for name in ("received", "paired", "published")
            },
            "skipped frames": str(totals["skipped"]),
            "latency (ms)": f"{1000 * statistics.median(latencies):.1f}" if latencies else "",
            "valid depth (%)": f"{100 * self._valid_depth:.0f}",
        }


class Diagnostics:
    """Publishes once a second until closed."""

    def __init__(
        self, node: Node, meter: Meter, faults: FaultLog, describe: Callable[[], dict[str, str]]
    ) -> None:
        self._node, self._meter, self._faults, self._describe = node, meter, faults, describe
        self._publisher = node.create_publisher(DiagnosticArray, DIAGNOSTICS, 1)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_PERIOD_SECONDS, self._publish, clock=steady)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_publisher(self._publisher)

    def _publish(self) -> None:
        problems, values = self._faults.current(), self._meter.read() | self._describe()
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message=" ".join(problems) or "OK",
            hardware_id=values["camera"],
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
