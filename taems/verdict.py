"""What a learner concluded, as a model file records it."""

from typing import Literal

from pydantic import NonNegativeInt

from taems.frozen import Frozen, Name, NonNegative, Probability

Status = Literal["exact", "exact_with_outliers", "approximate", "no_fit"]
Stopped = Literal["finished", "time_limit", "interrupted"]


class Verdict(Frozen):
    """How well a model explained the traces that it was learned from."""

    status: Status
    stopped: Stopped
    algorithm: str
    target: Name
    rows: NonNegativeInt
    fit_share: Probability
    determined: bool
    noise: NonNegative | None = None  # the residuals' standard deviation, if `approximate`
    alternatives: tuple[str, ...] = ()
