"""The clock that the stages of scheduling share."""

from collections.abc import Callable

from taems.clock import Clock
from taems.verdict import Stopped

Progress = Callable[[float, float], object]
_REPORT_SECONDS = 0.1


class Watch(Clock):
    """Reports progress, and remembers whether time has had a say in the result."""

    def __init__(self, limit: float, progress: Progress | None = None) -> None:
        super().__init__(limit)
        self.cut_short = False
        self._progress, self._next_report = progress, 0.0

    def past(self, until: float) -> bool:
        """Say whether work that may go on until this many seconds has to stop now."""
        seconds = self.seconds
        if self._progress and seconds >= self._next_report:
            self._next_report = seconds + _REPORT_SECONDS
            self._progress(min(seconds, self.limit), self.limit)
        if self.interrupted or seconds >= until:
            self.cut_short = True
            return True
        return False

    @property
    def stopped(self) -> Stopped:
        """Why the search ended."""
        return self.reason if self.cut_short or self.interrupted else "finished"
