"""Making sure that one Ctrl-C ends a command."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

GRACE_SECONDS = 2


@contextmanager
def ending_on_ctrl_c() -> Iterator[None]:
    """Give an interrupted command a moment to clear up, and then end the process.

    Python raises `KeyboardInterrupt` only once compiled code returns, and at exit it waits for
    every job under way. Nothing is lost by not waiting: all that is written survives a kill.
    """
    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    threading.Thread(target=_watch, args=(signals,), daemon=True).start()
    with wakeup:
        previous = signal.set_wakeup_fd(wakeup.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)


def _watch(signals: socket.socket) -> None:
    with signals:
        while number := signals.recv(1):
            if number[0] == signal.SIGINT:
                time.sleep(GRACE_SECONDS)
                os._exit(128 + signal.SIGINT)
