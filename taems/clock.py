"""When a search has to stop."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from taems.verdict import Stopped


class Clock:
    """A time limit, and a switch that any thread can use to end the search early."""

    def __init__(self, limit: float, whole: "Clock | None" = None) -> None:
        self.limit, self._whole = limit, whole
        self.interrupted = False
        self._started = whole.seconds if whole else time.monotonic()
        self._held: float | None = None

    @property
    def seconds(self) -> float:
        """The time since the search began."""
        now = self._whole.seconds if self._whole else time.monotonic()
        held = self._held
        return now - self._started if held is None else held

    def part(self, share: float) -> "Clock":
        """Return a clock for a share of the time that is left; it also expires with this one."""
        return Clock(share * (self.limit - self.seconds), self)

    @property
    def expired(self) -> bool:
        """Whether the search must return its best answer now."""
        with_whole = self._whole is not None and self._whole.expired
        return with_whole or self.interrupted or self.seconds >= self.limit

    @property
    def reason(self) -> Stopped:
        """Why a search that did not finish was stopped."""
        return "interrupted" if self.interrupted else "time_limit"

    @contextmanager
    def not_counting_compilation(self) -> Iterator[None]:
        """Hold the clock while numba compiles a kernel or loads one from its cache."""
        from numba.core import event

        clock, guard = self, threading.Lock()

        class Hold(event.Listener):  # type: ignore[misc]
            depth = 0

            def on_start(self, _: object) -> None:
                with guard:
                    self.depth += 1
                    clock._held = clock.seconds

            def on_end(self, _: object) -> None:
                with guard:
                    self.depth -= 1
                    if not self.depth:
                        clock._started, clock._held = time.monotonic() - clock.seconds, None

        with event.install_listener("numba:compiler_lock", Hold()):
            yield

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
