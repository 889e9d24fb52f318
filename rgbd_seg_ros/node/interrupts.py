"""Ctrl-C as something to ask about, rather than an exception at any line."""

import signal

_received: set[int] = set()


def defer_interrupts() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: _received.add(number))


def interrupted() -> bool:
    return bool(_received)
