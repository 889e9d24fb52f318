"""Ctrl-C as something to ask about, rather than an exception at any line."""

import signal

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def hold_interrupts() -> None:
    """Call before any thread starts, since threads inherit this."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)


def interrupted() -> bool:
    return not _STOP_SIGNALS.isdisjoint(signal.sigpending())
