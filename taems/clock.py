"""When a search has to stop."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from taems.verdict import Stopped


class Clock:
    """A time limit, and a switch that any thread can use to end the search early."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.interrupted = False
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        """The time since the search began."""
        return time.monotonic() - self._started

    @property
    def expired(self) -> bool:
        """Whether the search must return its best answer now."""
        return self.interrupted or self.seconds >= self.limit

    @property
    def reason(self) -> Stopped:
        """Why a search that did not finish was stopped."""
        return "interrupted" if self.interrupted else "time_limit"

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Make the first Ctrl-C expire the clock; a second one interrupts as usual."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def interrupt(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, previous)

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
