"""How much of the gap between greedy agents and a central plan GPGP closes, and by what means.

Run `python -m benchmarks.coordination [--shared DIR] [--first-seed S] [--models N]`.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from coordination.gpgp.mechanisms import MECHANISMS
from coordination.gpgp.policy import GpgpPolicy
from coordination.scheduling import schedule
from simulator.generation import generate
from simulator.simulation import simulate
from taems.distributions import mean
from taems.formats.loading import load_model
from taems.model import Model

TIGHTNESS = 0.6  # the deadline, as a share of the time that the mean agent needs for all its work
# Methods, agents, relations, and what the number of models is divided by.
SIZES = ((15, 3, 6, 1), (60, 5, 20, 2), (250, 10, 60, 4))
MOVING_DEADLINES = (12, 15, 18, 21)
POLICIES = {
    "no mechanism": GpgpPolicy("none"),
    **{f"+ {name}": GpgpPolicy(MECHANISMS[: n + 1]) for n, name in enumerate(MECHANISMS)},
    **{f"all but {name}": GpgpPolicy(without=name) for name in MECHANISMS[:-1]},
}
ALL = f"+ {MECHANISMS[-1]}"


def tight(model):
    outcomes = [outcome for method in model.methods.values() for outcome in method.all_outcomes]
    work = sum(outcome.probability * mean(outcome.duration) for outcome in outcomes)
    return model, round(TIGHTNESS * work / len(model.agents))


def families(options):
    seeds = range(options.first_seed, options.first_seed + options.models)
    yield "moving", [(load_model("moving"), deadline) for deadline in MOVING_DEADLINES]
    for methods, agents, relations, divisor in SIZES:
        few = seeds[: max(1, len(seeds) // divisor)]
        models = [generate(methods, agents=agents, relations=relations, seed=s) for s in few]
        yield f"{methods} methods", list(map(tight, models))
    if options.shared:
        sys.path.insert(0, str(options.shared / "cases"))
        import logs

        yield "logs.py, 30", [tight(Model.model_validate(logs.make(30, 8, s))) for s in seeds]


def measure(model, deadline):
    """Return each way's result on the same episodes, and the CPU seconds that GPGP takes."""
    size = len(model.methods)
    episodes = max(100, 12_000 // size)

    def run(count=episodes, **how):
        return simulate(model, count, seed=1, deadline=deadline, keep_traces=False, **how)

    plan = schedule(model, deadline=deadline, time_limit=1 + size / 25).plan
    results = {"greedy": run(policy="greedy"), "central": run(plan=plan)}
    results |= {name: run(policy=policy) for name, policy in POLICIES.items()}
    seconds = []
    for count in (1, episodes + 1):
        started = time.process_time()
        run(count, policy="gpgp", jobs=1)
        seconds.append(time.process_time() - started)
    return results, seconds[0], (seconds[1] - seconds[0]) / episodes


def column(cases):
    """Return one family's cells. Each model's qualities count as shares of its central plan's."""
    results, setups, episodes = zip(*(measure(*case) for case in cases), strict=True)

    def shares(name):
        return [each[name].mean_quality / (each["central"].mean_quality or 1) for each in results]

    def closed(quality, greedy):
        return (quality - greedy) / (1 - greedy) if greedy < 1 else float("nan")

    greedy = statistics.mean(shares("greedy"))
    cells = {"cases": len(cases), "greedy / central": f"{greedy:.0%}"}
    cells["gpgp / central"] = f"{statistics.mean(shares(ALL)):.0%}"
    cells["gap closed (goal 50%)"] = f"{closed(statistics.mean(shares(ALL)), greedy):.0%}"
    each = [
        closed(*pair) for pair in zip(shares(ALL), shares("greedy"), strict=True) if pair[1] < 1
    ]
    cells["  in the worst case"] = f"{min(each, default=float('nan')):.0%}"
    cells["gap closed (messages)"] = ""
    for name in POLICIES:
        messages = statistics.mean(result[name].counters["messages"] for result in results)
        cells[f"  {name}"] = f"{closed(statistics.mean(shares(name)), greedy):.0%} ({messages:.0f})"
    cells["CPU s to negotiate"] = f"{statistics.mean(setups):.2f}"
    cells["CPU ms per episode"] = f"{1000 * statistics.mean(episodes):.2f}"
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="a folder with cases/logs.py")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--models", type=int, default=8, help="of the smallest size")
    columns = {name: column(cases) for name, cases in families(parser.parse_args())}
    print(f"Deadlines leave time for {TIGHTNESS:.0%} of the work; moving has {MOVING_DEADLINES}.")
    print("The central plan is fixed, so agents that react can close more than the whole gap.")
    print(f"{'':<24}" + "".join(f"{name:>14}" for name in columns))
    for row in columns["moving"]:
        print(f"{row:<24}" + "".join(f"{cells[row]:>14}" for cells in columns.values()))


if __name__ == "__main__":
    main()
