"""Ctrl-C and SIGTERM: a command unwinds and tidies up, and a node asks whether one came."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_BETWEEN_TRIES = 0.2


class _Stop(KeyboardInterrupt):
    """Were its base to pass through an `exec`, Python would kill itself at exit."""


@contextmanager
def tidy_stop() -> Iterator[None]:
    """SIGTERM and a closed terminal unwind as Ctrl-C does, and no second signal cuts that short.

    A compiler's callback can drop the exception or raise another. So it is raised until the block
    ends, and then as KeyboardInterrupt or SystemExit, whatever came out.
    """
    received: list[int] = []
    report_unraisable = sys.unraisablehook

    def stop(number: int, frame: FrameType | None) -> None:
        if not received:
            received.append(number)
            sys.unraisablehook = lambda _: None
            before[signal.SIGALRM] = signal.signal(signal.SIGALRM, stop)
            signal.setitimer(signal.ITIMER_REAL, _SECONDS_BETWEEN_TRIES, _SECONDS_BETWEEN_TRIES)
        elif sys.exc_info()[1]:
            return  # It is unwinding.
        raise _Stop

    # One that is ignored, as under nohup, stays so.
    heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.getsignal(each) for each in heeded}
    for each in heeded:
        signal.signal(each, stop)
    try:
        yield
    finally:
        if received:
            signal.setitimer(signal.ITIMER_REAL, 0)
        sys.unraisablehook = report_unraisable
        for each, handler in before.items():
            signal.signal(each, handler)
        if received:
            first = received[0]
            raise KeyboardInterrupt if first == signal.SIGINT else SystemExit(128 + first)


_received: set[int] = set()


def defer_interrupts() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: _received.add(number))


def interrupted() -> bool:
    return bool(_received)
