"""The quality accumulation functions by name; `taems.rules` says what each one does."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from taems.errors import did_you_mean
from taems.frozen import invalid

QafName = Literal[
    "min",
    "max",
    "sum",
    "sum_all",
    "sum_and",
    "exactly_one",
    "last",
    "sync_sum",
    "seq_min",
    "seq_max",
    "seq_sum",
    "seq_last",
]
QAFS: tuple[QafName, ...] = get_args(QafName)
PLAIN_QAFS = frozenset({"min", "max", "sum"})
ORDERED_QAFS = frozenset({"last", "seq_min", "seq_max", "seq_sum", "seq_last"})
TIMED_QAFS = ORDERED_QAFS | {"sync_sum"}


def qaf_problem(name: str) -> str | None:
    """Say what is wrong with a QAF's name, if anything."""
    if name in QAFS:
        return None
    if name.casefold().removeprefix("q_") == "sigmoid":
        return "q_sigmoid is not supported: no formula for it is known"
    hint = did_you_mean(name, QAFS) or f"; the QAFs are {', '.join(QAFS)}"
    return f"unknown QAF {name!r}{hint}"


def _check_name(name: Any) -> Any:
    if isinstance(name, str) and (problem := qaf_problem(name)):
        raise invalid(problem)
    return name


Qaf = Annotated[QafName, BeforeValidator(_check_name)]
