"""What a search may spend."""

from dataclasses import dataclass

from taems.clock import Clock

DEFAULT_MEMORY_LIMIT = 2**28
MAX_METHODS = 64  # an interpretation is one word
MAX_NONZERO = 40  # each half of such an example has a million subsets
MAX_PER_EXAMPLE = 2**22  # interpretations; they are listed between two looks at the clock


class CutShortError(Exception):
    """The time or the steps ran out."""


class TooWideError(Exception):
    """The interpretations are too many to list or to hold. The message says how."""


@dataclass
class Limits:
    """The time, the bytes and the steps that are allowed, and the steps taken so far."""

    clock: Clock
    memory: int = DEFAULT_MEMORY_LIMIT
    max_steps: int | None = None
    steps: int = 0

    @property
    def for_states(self) -> int:
        """The bytes in which to remember the states that have been searched."""
        return self.memory // 4

    @property
    def for_interpretations(self) -> int:
        """The rest of the bytes."""
        return self.memory - self.for_states

    def check_clock(self) -> None:
        """End the search if its time is up."""
        if self.clock.expired:
            raise CutShortError

    def take_step(self) -> None:
        """Count a node taken from the open list, or end the search."""
        self.check_clock()
        if self.max_steps is not None and self.steps >= self.max_steps:
            raise CutShortError
        self.steps += 1
