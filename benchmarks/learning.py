"""The scale table of the default learner, beside BEFIT, Operon and a baseline; and dirty data.

Run `python -m benchmarks.learning [scale|dirty|rows] [--methods 15,30] [--learners auto,befit]`.
A case is *solved* if the answer gives the true total on 99% of 20,000 fresh rows.
"""

import argparse
import importlib
import importlib.util
import statistics
import sys
import time
import tracemalloc
from typing import NamedTuple

import numpy as np

import taems
from taems.evaluation import evaluate
from taems.expression import from_expression
from tests.support.slow_befit import table, value
from tests.support.table_cases import FAMILIES, Case, methods_of

# Methods: rows, the time limit, and the threads of the default learner.
SIZES = {
    15: (2_000, 5, 1),
    30: (2_000, 5, 1),
    60: (4_000, 15, 1),
    120: (12_000, 60, 1),
    250: (30_000, 120, 2),
    500: (60_000, 600, 2),
    1000: (120_000, 600, 2),
}
DIRT = {"noise": {"noise": 0.1}, "wrong totals": {"outliers": 0.1}}
DIRT["both"] = DIRT["noise"] | DIRT["wrong totals"]


class Run(NamedTuple):
    seconds: float
    share: float  # of fresh rows


def make(options, family, methods, rows, seed, unrelated=0, **dirt):
    """Return a case, and its columns and totals."""
    if not options.shared:
        case = Case.random(family, methods, seed, unrelated)
        return case, *case.observe(rows, seed, **dirt)
    cases = importlib.import_module("cases")
    case = cases.make(family, methods, seed, unrelated)
    return case, *cases.observe(case, rows, seed, **dirt)


def fresh_share(case, predict, tolerance=1e-9):
    columns = case.draw(20_000, np.random.default_rng(2**40))
    total = value(case.tree, columns)
    return float((np.abs(predict(table(columns, total)) - total) <= tolerance * total.std()).mean())


def share_of(case, expression):
    return fresh_share(case, lambda rows: evaluate(from_expression(expression), rows))


def run_ours(algorithm, case, columns, total, limit, jobs):
    try:
        found = taems.learn(table(columns, total), algorithm=algorithm, time_limit=limit, jobs=jobs)
    except taems.TaemsError:  # too wide for BEFIT
        if algorithm != "befit":
            raise
        return Run(np.nan, 0.0)
    return Run(found.seconds, share_of(case, found.expression) if found.expression else 0.0)


def run_baseline(case, columns, total, limit):
    found = importlib.import_module("baseline").learn(columns, total, limit)
    return Run(found["seconds"], share_of(case, found["expression"]))


def run_operon(case, columns, total, limit, jobs):
    from pyoperon.sklearn import SymbolicRegressor

    regressor = SymbolicRegressor(
        allowed_symbols="add,fmin,fmax,variable",
        symbolic_mode=True,
        objectives=["mae"],
        max_length=3 * len(columns),
        max_depth=25,
        generations=10**9,
        max_evaluations=10**12,
        max_time=limit,
        n_threads=jobs,
        random_state=0,
    )
    started = time.perf_counter()
    regressor.fit(np.column_stack([*columns.values()]), total)
    seconds = time.perf_counter() - started
    # Operon works in single precision.
    return Run(seconds, fresh_share(case, lambda rows: regressor.predict(rows.quality.T), 1e-3))


def run(learner, data, limit, jobs):
    if learner == "baseline":
        return run_baseline(*data, limit)
    if learner == "operon":
        return run_operon(*data, limit, jobs)
    return run_ours(learner, *data, limit, jobs)


def summary(runs):
    times = [r.seconds for r in runs if r.seconds > 0]
    solved = f"{sum(r.share >= 0.99 for r in runs)}/{len(runs)}"
    seconds = f"{statistics.geometric_mean(times):.3g} s" if times else "refused"
    return f"{solved}, {seconds}, worst {min(r.share for r in runs):.1%}"


def scale(options):
    print("Each cell: solved, the geometric mean of the search time, the worst share of rows.")
    for methods in options.methods:
        rows, limit, jobs = SIZES[methods]
        jobs = options.jobs or jobs
        print(f"\n{methods} methods, {rows:,} rows, {limit} s, {jobs} thread(s)")
        print(f"{'':<12}" + "".join(f"{learner:<32}" for learner in options.learners))
        every = {learner: [] for learner in options.learners}
        for family in options.families:
            for seed in options.seeds:
                data = make(options, family, methods, rows, seed)
                for learner, runs in every.items():
                    runs.append(run(learner, data, limit, jobs))
            cells = (summary(runs[-len(options.seeds) :]) for runs in every.values())
            print(f"{family:<12}" + "".join(f"{cell:<32}" for cell in cells), flush=True)
        print(f"{'all':<12}" + "".join(f"{summary(runs):<32}" for runs in every.values()))
        if {"auto", "baseline"} <= every.keys():
            pairs = zip(every["baseline"], every["auto"], strict=True)
            ratio = statistics.geometric_mean(b.seconds / a.seconds for b, a in pairs)
            print(f"The baseline takes {ratio:.1f} times as long.")


def dirty(options):
    print("40 methods, 20 unrelated columns, 6,000 rows, default options.")
    for name, dirt in DIRT.items():
        for family in options.families:
            runs, statuses, junk = [], set(), 0
            for seed in options.seeds:
                case, columns, total = make(options, family, 40, 6_000, seed, 20, **dirt)
                found = taems.learn(table(columns, total))
                runs.append(Run(found.seconds, share_of(case, found.expression)))
                junk += len(columns.keys() - found.unused - {*methods_of(case.tree)})
                statuses.add(found.status)
            verdicts = ", ".join(sorted(statuses))
            print(
                f"{name:<14}{family:<12}{summary(runs):<32}{junk} unrelated; {verdicts}", flush=True
            )


def many_rows(options):
    print("60 methods: the search time, the whole call, and its peak memory over the table's.")
    for rows in (10_000, 1_000_000):
        searches, calls, peaks = [], [], []
        for seed in options.seeds:
            traces = table(*make(options, "continuous", 60, rows, seed)[1:])
            started = time.perf_counter()
            searches.append(taems.learn(traces).seconds)
            calls.append(time.perf_counter() - started)
            tracemalloc.start()
            taems.learn(traces)
            peaks.append(tracemalloc.get_traced_memory()[1] / traces.quality.nbytes)
            tracemalloc.stop()
        search, call, peak = map(statistics.geometric_mean, (searches, calls, peaks))
        print(f"{rows:>10,} rows {search:6.2f} s {call:6.2f} s {peak:6.1f}", flush=True)


def main():
    def words(text):
        return text.split(",")

    parts = {"scale": scale, "dirty": dirty, "rows": many_rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="scale")
    parser.add_argument("--methods", type=lambda text: [*map(int, words(text))], default=[*SIZES])
    parser.add_argument("--families", type=words, default=FAMILIES)
    parser.add_argument("--learners", type=words, help="of auto, befit, operon and baseline")
    parser.add_argument("--jobs", type=int, help="threads, in place of those of each size")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--shared", help="a folder with cases/cases.py and baseline/baseline.py")
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.seeds)
    if options.shared:
        sys.path += [f"{options.shared}/cases", f"{options.shared}/baseline"]
    modules = {"auto": "taems", "befit": "taems", "operon": "pyoperon", "baseline": "baseline"}
    installed = [name for name, module in modules.items() if importlib.util.find_spec(module)]
    options.learners = options.learners or installed
    taems.learn(Case.random("discrete", 30, 0).traces(1000))  # loads the kernels
    parts[options.part](options)


if __name__ == "__main__":
    main()
