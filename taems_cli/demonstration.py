"""The demo: the three problems of the BEFIT paper, simulated and learned back."""

import dataclasses
import importlib.util
import itertools
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from learners.learning import learn
from learners.result import LearnResult
from simulator.simulation import simulate
from taems.expression import from_expression, to_expression
from taems.files import file_errors
from taems.formats.loading import load_model, save
from taems_cli.closed_loop import ClosedLoop, close_loop, end_if_interrupted
from taems_cli.console import Progress


class Published(NamedTuple):
    """What section 5 of the paper reports for a problem; it gives one time only."""

    episodes: int
    steps: int
    seconds: float | None = None


PAPER = {"p5": Published(1185, 27, 75.12), "p6": Published(1012, 15), "p7": Published(520, 23)}
PAPER_TREE = "max(min(D,Q,Z),sum(W,F,L),sum(G,min(M,T,A),max(V,R,K),U,S))"


@dataclass(frozen=True)
class Trial:
    """What one learner made of one problem."""

    problem: str
    algorithm: str
    expression: str | None
    paper_tree: bool
    steps: int | None
    seconds: float
    relations: tuple[str, ...]


@dataclass(frozen=True)
class Demonstration:
    """Every trial, and the folder that holds their files."""

    folder: Path
    trials: tuple[Trial, ...]
    loop: ClosedLoop | None  # None without the scheduler

    @property
    def ok(self) -> bool:
        """Whether every trial found the paper's tree."""
        return all(trial.paper_tree for trial in self.trials)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "folder": str(self.folder),
            "paper": {problem: figures._asdict() for problem, figures in PAPER.items()},
            "trials": [dataclasses.asdict(trial) for trial in self.trials],
            "closed_loop": self.loop and dataclasses.asdict(self.loop),
        }

    def __str__(self) -> str:
        model, traces = (shlex.quote(str(self.folder / f)) for f in ("p6-auto.yaml", "p6.csv"))
        return "\n".join(
            [
                "The tree of Utgoff, Jensen and Lesser (2000), learned from simulated traces:",
                f"  {PAPER_TREE}",
                "",
                *_aligned(self._table()),
                "",
                *self._findings(),
                "The paper's data is not published; the distributions and relation ends are ours.",
                "",
                str(self.loop or 'To see it plan as well, run: pip install ".[schedule]"'),
                "",
                f"The traces and the true and learned models are in {self.folder}. Try:",
                f"  taems show {model}",
                f"  taems check {model} {traces}",
            ]
        )

    def _table(self) -> list[list[str]]:
        rows = [["", "episodes", "BEFIT in the paper", "BEFIT here", "default learner"]]
        for problem, paper in PAPER.items():
            trials = [trial for trial in self.trials if trial.problem == problem]
            ours = [_outcome(each.paper_tree, each.steps, each.seconds) for each in trials]
            theirs = _outcome(True, paper.steps, paper.seconds)
            rows.append([problem, f"{paper.episodes:,}", theirs, *ours])
        return rows

    def _findings(self) -> list[str]:
        lines = []
        for trial in self.trials:
            if not trial.paper_tree:
                lines.append(f"{trial.problem}, {trial.algorithm}: {trial.expression or 'no tree'}")
            if trial.relations:
                lines.append(f"Relations learned for {trial.problem}: {'; '.join(trial.relations)}")
        return [*dict.fromkeys(lines), ""] if lines else []


def demonstrate(folder: Path, *, seed: int, jobs: int | None, progress: Progress) -> Demonstration:
    """Simulate each problem at the paper's size, and learn it with both learners."""
    folder, trials = _unused_folder(folder), []
    for done, (problem, paper) in enumerate(PAPER.items()):
        progress(done, len(PAPER) + 1, text=f"Simulating {problem}")
        model, traces = load_model(problem), folder / f"{problem}.csv"
        save(model, folder / f"{problem}-true.yaml")
        simulate(model, paper.episodes, seed=seed, output=traces, jobs=jobs)
        progress(text=f"Learning {problem}")
        for algorithm in ("befit", "auto"):
            output = folder / f"{problem}-{algorithm}.yaml"
            result = learn(traces, output=output, algorithm=algorithm, seed=seed, jobs=jobs)
            end_if_interrupted(result.interrupted)
            trials.append(_trial(problem, algorithm, result))
    progress(len(PAPER))
    can_plan = importlib.util.find_spec("ortools")
    loop = close_loop(folder, seed=seed, jobs=jobs, progress=progress) if can_plan else None
    return Demonstration(folder, tuple(trials), loop)


def _trial(problem: str, algorithm: str, result: LearnResult) -> Trial:
    return Trial(
        problem,
        algorithm,
        result.expression,
        result.expression == to_expression(from_expression(PAPER_TREE)),
        result.steps,
        result.seconds,
        tuple(map(str, result.model.relations if result.model else ())),
    )


def _unused_folder(wanted: Path) -> Path:
    """Make `wanted`, or else `wanted-2` and so on, so that no file is ever replaced."""
    with file_errors(wanted, "create"):
        # An empty folder of the usual name may be that of a demo that is still compiling.
        if wanted.name != "taems-demo" and wanted.is_dir() and not any(wanted.iterdir()):
            return wanted
        if wanted.name in ("", ".."):
            wanted /= "taems-demo"
        if not wanted.parent.exists():  # if it is a file, the next error says so more clearly
            wanted.parent.mkdir(parents=True, exist_ok=True)
        folder, numbers = wanted, itertools.count(2)
        while True:
            try:
                folder.mkdir()
            except FileExistsError:
                folder = wanted.with_name(f"{wanted.name}-{next(numbers)}")
            else:
                return folder


def _outcome(found: bool, steps: int | None, seconds: float | None) -> str:
    parts = ["found" if found else "not found"]
    parts += [] if steps is None else [f"{steps} steps"]
    parts += [] if seconds is None else [f"{seconds:.2f} s"]
    return ", ".join(parts)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
