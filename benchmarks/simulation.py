"""The simulator's speed, each figure beside its reference in the same run.

Run `python -m benchmarks.simulation [--shared DIR] [--episodes N] [--only speed|files]`.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.trace_files import apart, timed
from simulator.generation import generate
from simulator.random_policy import SHARE_RUN
from simulator.simulation import simulate
from taems.distributions import Gamma, Lognormal
from taems.formats.loading import load_model
from taems.model import Model

ROUNDS = 5
CELLS = 6_000_000  # episodes times methods in one timed run


def in_turns(*measures):
    """Return each measure's median; taking turns spreads any drift over all of them."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def run(model, jobs=1):
    return simulate(model, CELLS // len(model.methods), jobs=jobs, keep_traces=False)


def per_episode(model, jobs=1):
    result = run(model, jobs)
    return result.seconds / result.episodes


def per_method(model):
    result = run(model)
    return result.seconds / result.episodes / result.mean_methods


def per_episode_in_numpy(model):
    """Time drawing an episode's numbers alone, into an array that is in cache.

    They are whether and when for each method, and a quality and a duration for each that runs.
    """
    rng, numbers = np.random.default_rng(0), np.zeros(1 << 15)
    seconds = 0.0
    for method in model.methods.values():
        laws = [(None, 2), (method.quality, SHARE_RUN), (method.duration, SHARE_RUN)]
        for law, count in laws:
            started = time.perf_counter()
            for _ in range(10):
                if isinstance(law, Gamma):
                    rng.standard_gamma(law.gamma[0], out=numbers)
                elif isinstance(law, Lognormal):
                    np.exp(rng.standard_normal(out=numbers), out=numbers)
                else:
                    rng.random(out=numbers)
            seconds += count * (time.perf_counter() - started) / (10 * len(numbers))
    return seconds


def report(what, ratio, goal, detail):
    print(f"{what:<52}{ratio:>8.2f}  {goal:<8}{detail}", flush=True)


def against_slow_executor(shared):
    sys.path.insert(0, str(shared / "cases"))
    sys.dont_write_bytecode = True
    import logs

    document = logs.make(15, 4, seed=1)
    model = Model.model_validate(document)

    def theirs():
        return timed(lambda: logs.write_log(Path(os.devnull), document, 500, 1))[0] / 500

    def written():
        return simulate(model, 200_000, jobs=1, output=os.devnull).seconds / 200_000

    slow, alone, with_csv = in_turns(theirs, lambda: per_episode(model), written)
    report("Episodes a second over logs.py", slow / alone, ">= 200", f"{1 / alone:,.0f} a second")
    report("  when we format CSV, as it does", slow / with_csv, "", f"{1 / with_csv:,.0f} a second")
    against_numpy("logs.py's model", model)


def against_numpy(name, model):
    ours, drawing = in_turns(lambda: per_episode(model), lambda: per_episode_in_numpy(model))
    detail = f"{ours * 1e9:.0f} ns an episode against {drawing * 1e9:.0f} ns"
    report(f"Cost over its random numbers, {name}", ours / drawing, "<= 5", detail)


def speed(shared):
    p6, small = load_model("p6"), generate(15, relations=4, seed=1)
    if shared:
        against_slow_executor(shared)
    against_numpy("p6", p6)
    against_numpy("generated", small)
    one, two = in_turns(lambda: per_episode(p6), lambda: per_episode(p6, jobs=2))
    report("Two threads over one, p6", one / two, ">= 1.8", f"{1 / two:,.0f} episodes a second")
    for agents in (3, 50):
        large = generate(1000, agents=agents, relations=267, seed=1)
        at_15, at_1000 = in_turns(lambda: per_method(small), lambda m=large: per_method(m))
        detail = f"{at_1000 * 1e9:.0f} ns against {at_15 * 1e9:.0f} ns"
        report(f"Cost per method, 1,000 over 15, {agents} agents", at_1000 / at_15, "<= 2", detail)


def simulate_into(path, layout, episodes):
    simulate("p6", 1, layout=layout, output=path)
    return timed(lambda: simulate("p6", episodes, layout=layout, output=path, keep_traces=False))


def polars_alone(path):
    """Time Polars as it writes the same rows from memory, and as safely."""
    is_csv = path.suffix == ".csv"
    frame = pl.read_csv(path) if is_csv else pl.read_parquet(path)
    path.unlink()

    def write():
        with path.open("wb") as file:
            frame.write_csv(file) if is_csv else frame.write_parquet(file)
            os.fsync(file.fileno())

    return timed(write)


def files(episodes):
    alone = apart(simulate_into, None, "table", episodes)
    for layout in ("table", "events"):
        for extension in ("csv", "parquet"):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"traces.{extension}")
                tenth = apart(simulate_into, path, layout, episodes // 10)
                ours = apart(simulate_into, path, layout, episodes)
                polars = apart(polars_alone, path)
            report(
                f"Simulate and write over Polars, {layout} {extension}",
                ours[0] / polars[0],
                "<= 2",
                f"{ours[0]:.1f} s, CPU ratio {ours[1] / polars[1]:.2f}; "
                f"{ours[2]:.0f} MB for {episodes:,} episodes, {tenth[2]:.0f} MB for a tenth",
            )
            writing = (ours - alone) / polars
            report(
                "  less the time of simulating", writing[0], "<= 2", f"CPU ratio {writing[1]:.2f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="a folder with cases/logs.py")
    parser.add_argument("--episodes", type=int, default=2_000_000, help="how many to write")
    parser.add_argument("--only", choices=("speed", "files"))
    options = parser.parse_args()
    print(f"{'':<52}   ratio  goal")
    if options.only != "speed":  # first, because a child starts from its parent's peak memory
        files(options.episodes)
    if options.only != "files":
        speed(options.shared)


if __name__ == "__main__":
    main()
