"""All that commands print: results on standard output; progress and messages on standard error."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn, Protocol, TextIO

from taems.files import file_errors
from taems.text import printable

DONE = 0
ANSWER_IS_NO = 1
BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141  # what a shell reports for any program whose reader has gone

_PLAIN_GUIDES = str.maketrans("│├└─", "|+`-")


class Result(Protocol):
    """What a public function returns: `str()` is its summary."""

    def to_dict(self) -> Mapping[str, Any]: ...


def finish(
    result: Result, *, as_json: bool, ok: bool = True, interrupted: bool = False
) -> NoReturn:
    """Print a result, and end the command with the status that goes with it."""
    write(to_json(result.to_dict()) if as_json else str(result))
    sys.exit(INTERRUPTED if interrupted else DONE if ok else ANSWER_IS_NO)


def to_json(data: Mapping[str, Any]) -> str:
    """Return strict JSON: numpy's values become plain ones, and NaN and infinity become null."""
    import pydantic_core

    return pydantic_core.to_json(
        data, indent=2, ensure_ascii=True, inf_nan_mode="null", fallback=lambda v: v.tolist()
    ).decode()


def write(text: str) -> None:
    """Print lines on standard output."""
    with file_errors("standard output", "write"):
        _print(text, sys.stdout)


def note(text: str) -> None:
    """Print lines on standard error."""
    _print(text, sys.stderr)


def fail(message: str) -> NoReturn:
    """End the command because of bad input."""
    note(f"Error: {message}")
    sys.exit(BAD_INPUT)


def _print(text: str, stream: TextIO | None) -> None:
    if stream is None:  # closed before the command started
        return
    text, encoding = "\n".join(map(printable, text.split("\n"))), stream.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_PLAIN_GUIDES).encode(encoding, "backslashreplace").decode(encoding)
    print(text, file=stream, flush=True)


class Progress:
    """Call it, from any thread, to say how far the work has come. Either part may be left out."""

    def __init__(self, update: Callable[..., object] = lambda **_: None) -> None:
        self._update = update

    def __call__(
        self, done: float | None = None, total: float | None = None, *, text: str | None = None
    ) -> None:
        self._update(completed=done, total=total, description=text and printable(text))


@contextmanager
def working(activity: str) -> Iterator[Progress]:
    """Show progress at a terminal, and say so if kernels have to be compiled. Imports numba."""
    with _progress_display(activity) as progress, _compile_notice():
        yield progress


@contextmanager
def _progress_display(activity: str) -> Iterator[Progress]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield Progress()
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as display:
        task = display.add_task(printable(activity), total=None)
        yield Progress(lambda **fields: display.update(task, **fields))


@contextmanager
def _compile_notice() -> Iterator[None]:
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, _: object) -> None:
            if not self.given:
                self.given = True
                note("Compiling for this machine; later runs reuse the result.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
