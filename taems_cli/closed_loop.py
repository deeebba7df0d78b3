"""The end of the demo: log a team, learn from the log, plan, and run the plan on the true model."""

from dataclasses import dataclass
from pathlib import Path

from coordination.scheduling import schedule
from learners.learning import learn
from simulator.simulation import simulate
from taems.formats.loading import ModelSource, load_model
from taems.plan import Plan
from taems_cli.console import Progress

_LOGGED, _FRESH = 2000, 20_000  # episodes
_DEADLINE = 30  # the model's own, which a log need not show
_PLANNING_SECONDS = 2


@dataclass(frozen=True)
class ClosedLoop:
    """The mean quality that the team of `moving` earns, by how it chooses what to do."""

    at_random: float
    learned_plan: float
    true_plan: float

    def __str__(self) -> str:
        return "\n".join(
            [
                f"A team that moves house, learned from {_LOGGED:,} episodes. Its mean quality:",
                f"  {self.at_random:5.1f}  as logged, choosing at random",
                f"  {self.learned_plan:5.1f}  with a plan from the learned model",
                f"  {self.true_plan:5.1f}  with a plan from the true model",
            ]
        )


def close_loop(folder: Path, *, seed: int, jobs: int | None, progress: Progress) -> ClosedLoop:
    """Run the loop, and leave its log, model and plan in the folder."""
    truth = load_model("moving")
    log, learned = folder / "moving.csv", folder / "moving-auto.yaml"

    def plan_from(model: ModelSource, output: Path | None = None) -> Plan:
        result = schedule(
            model,
            deadline=_DEADLINE,
            time_limit=_PLANNING_SECONDS,
            seed=seed,
            jobs=jobs,
            output=output,
        )
        end_if_interrupted(result.stopped == "interrupted")
        return result.plan

    def earned_by(plan: Plan) -> float:
        runs = simulate(truth, _FRESH, plan=plan, seed=seed ^ 1, jobs=jobs, keep_traces=False)
        return runs.mean_quality

    progress(text="Learning moving")
    logged = simulate(truth, _LOGGED, seed=seed, output=log, jobs=jobs)
    end_if_interrupted(learn(log, output=learned, seed=seed, jobs=jobs).interrupted)
    progress(text="Planning")
    plans = plan_from(learned, folder / "moving-plan.yaml"), plan_from(truth)
    return ClosedLoop(logged.mean_quality, *map(earned_by, plans))


def end_if_interrupted(interrupted: bool) -> None:
    """Pass on a Ctrl-C that a search caught in order to keep its best answer."""
    if interrupted:
        raise KeyboardInterrupt
