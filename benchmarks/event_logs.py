"""What is learned from event logs, beside the models that made them, and how long it takes.

Run `python -m benchmarks.event_logs [PART]... [--seeds N] [--first-seed S] [--shared DIR]`.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import taems
from learners.events.completion import complete_model
from learners.learning import learn
from learners.suggestion.suggesting import suggest
from taems.fit import measure_fit
from taems.model import Model
from taems.traces.data import Traces
from tests.support.general_logs import random_structure, sloppy_log
from tests.support.relation_scores import bare, score

PAPER_SIZES = {"p5": 1185, "p6": 1012, "p7": 520}
SIZES = ((15, 4, 3000), (30, 8, 4000), (60, 12, 6000), (15, 0, 3000), (60, 0, 6000))
TIME_LIMIT = 20.0
FIRST_EPISODES, MOST_EPISODES = 50, 20_000
OPEN_PER_SEED = 3  # logs that leave the tree open, for each seed asked for

Options = argparse.Namespace


def random_log(model: Model, episodes: int, seed: int) -> Traces:
    """Return episodes under the random policy."""
    traces = taems.simulate(model, episodes, seed=seed).traces
    assert traces is not None
    return traces


def learned(true: Model, log: Traces, options: Options) -> Model:
    """Return the model of a log, from the true tree unless `--search` asks to find that too."""
    if not options.search:
        return complete_model(bare(true), log).model
    return learn(log, time_limit=TIME_LIMIT).model or bare(true)


def report(label: str, cases: Iterable[tuple[Model, Traces]], options: Options) -> None:
    """Print how well relations were found, and the worst gap in simulated mean quality."""
    relations = missed = false = 0
    powers, delays, gaps = [], [], []
    for true, log in cases:
        model = learned(true, log, options)
        found = score(true, model)
        relations += len(true.relations)
        missed, false = missed + len(found.missed), false + len(found.false)
        powers += found.power_errors
        delays += found.delay_errors
        means = [taems.simulate(m, 100_000, keep_traces=False).mean_quality for m in (true, model)]
        gaps.append(abs(means[1] / means[0] - 1))
    right = relations - missed
    shares = f"{right / max(1, right + false):.3f}  {right / max(1, relations):.3f}"
    print(
        f"{label:<34}{relations:>5}{missed:>7}{false:>6}  {shares if relations else '':>16}"
        f"{sum(error <= 0.05 + 1e-9 for error in powers):>6}/{len(powers):<4}"
        f"{max(powers, default=0):>6.3f}{sum(error <= 0.5 for error in delays):>5}/{len(delays):<4}"
        f"{statistics.median(gaps):>8.2%}{max(gaps):>8.2%}",
        flush=True,
    )


def relations(options: Options) -> None:
    """Precision and recall should reach 0.95, powers be within 0.05 and mean quality within 2%."""
    print(
        f"{'methods/relations/episodes':<34} true missed false  precision recall "
        "powers ok worst delays ok  quality: median, worst"
    )
    for name, episodes in PAPER_SIZES.items():
        model = taems.load_model(name)
        cases = ((model, random_log(model, episodes, seed)) for seed in options.seeds)
        report(f"{name}, {episodes} episodes", cases, options)
    for methods, count, episodes in SIZES:
        models = {s: taems.generate(methods, relations=count, seed=s) for s in options.seeds}
        cases = ((model, random_log(model, episodes, seed)) for seed, model in models.items())
        report(f"generate {methods}/{count}/{episodes}", cases, options)
    for size in SIZES if options.shared else ():
        cases = (outside_case(options.shared, *size, seed) for seed in options.seeds)
        report(f"cases/logs.py {'/'.join(map(str, size))}", cases, options)


def outside_case(
    shared: Path, methods: int, count: int, episodes: int, seed: int
) -> tuple[Model, Traces]:
    """Return a model and a log that were made without our simulator."""
    sys.path.append(str(shared / "cases"))
    logs = importlib.import_module("logs")
    document = logs.make(methods, count, seed)
    with tempfile.TemporaryDirectory() as folder:
        logs.write_log(Path(folder, "log.csv"), document, episodes, seed)
        return Model.model_validate(document), taems.read_traces(Path(folder, "log.csv"))


def held_out(log: Traces) -> tuple[float, float]:
    """Learn from 1,500 episodes; return the share of the others reproduced, and the seconds."""
    result = learn(log.take(slice(1500)), time_limit=TIME_LIMIT)
    rest = log.take(slice(1500, None))
    return measure_fit(result.model, rest).share if result.model else 0.0, result.seconds


def qafs(options: Options) -> None:
    """A model should reproduce 99% of 500 episodes that it was not learned from."""
    for path in sorted(options.shared.glob("corpus/logs/*.gz")) if options.shared else ():
        share, seconds = held_out(taems.read_traces(path))
        print(f"{path.name:<34}{share:>8.1%}{seconds:>7.2f} s", flush=True)
    for methods in (5, 10, 20, 30):
        logs = (sloppy_log(random_structure(methods, s), 2000, s) for s in options.seeds)
        shares, times = zip(*map(held_out, logs), strict=True)
        print(
            f"{methods} methods, half the QAFs not plain: {sum(s >= 0.99 for s in shares)} of "
            f"{len(shares)} reach 99%, worst {min(shares):.1%}, "
            f"median {statistics.median(times):.2f} s",
            flush=True,
        )


def further_episodes(seed: int, options: Options, *, guided: bool) -> int:
    """Return how many episodes it takes to determine p5, after the first random ones.

    Random episodes come in growing batches, of which the last counts as one: a lower bound.
    """
    true = taems.load_model("p5")
    logs, rounds = [random_log(true, FIRST_EPISODES, seed)], 0
    at_least = FIRST_EPISODES
    while len(log := taems.read_traces(logs)) < MOST_EPISODES:
        # On so few rows a cold search often misses the tree, whatever the rows could tell.
        result = learn(log, start=None if options.search else true, time_limit=TIME_LIMIT)
        if result.determined and result.expression == taems.to_expression(true):
            break
        rounds, at_least = rounds + 1, len(log) + 1
        stream = 1_000_000 * (seed + 1) + 100 * rounds
        episodes = suggest(result.model, log).episodes if guided and result.model else ()
        if episodes := [e for e in episodes if set(e.settles) & set(result.alternatives)]:
            runs = (
                taems.simulate(true, episode.repeats, plan=episode.plan, seed=stream + number)
                for number, episode in enumerate(episodes)
            )
            logs += [run.traces for run in runs if run.traces]
        else:
            logs.append(random_log(true, max(1, len(log) - FIRST_EPISODES), stream))
    return (len(log) if guided else at_least) - FIRST_EPISODES


def suggestions(options: Options) -> None:
    """Following `suggest` should take at most half the episodes that random ones take."""
    guided, blind, seed = [], [], options.seeds.start
    while len(guided) < OPEN_PER_SEED * len(options.seeds):
        if further := further_episodes(seed, options, guided=True):
            guided.append(further)
            blind.append(further_episodes(seed, options, guided=False))
        seed += 1
    ours, theirs = statistics.median(guided), statistics.median(blind)
    print(
        f"{FIRST_EPISODES} episodes leave p5 open on {len(guided)} of {seed - options.seeds.start} "
        f"seeds. Those take a median of {ours:g} more with suggest and at least {theirs:g} "
        f"at random: ratio {ours / theirs:.2f}, or "
        f"{(FIRST_EPISODES + ours) / (FIRST_EPISODES + theirs):.2f} with the first ones"
    )
    print(f"  with suggest: {sorted(guided)}\n  at random: {sorted(blind)}")


def speed(options: Options) -> None:
    """Methods and relations should take at most twice the reading plus the search."""
    true = taems.generate(100, relations=20, seed=options.seeds[0])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        taems.simulate(true, 100_000, output=path)
        started = time.perf_counter()
        log = taems.read_traces(path)
        reading = time.perf_counter() - started
    result = learn(log, time_limit=TIME_LIMIT)
    started = time.perf_counter()
    model = complete_model(bare(result.model or true), log).model
    completing, found = time.perf_counter() - started, score(true, model)
    print(
        f"100 methods, 100,000 episodes: reading {reading:.2f} s, search {result.seconds:.2f} s "
        f"({result.status}), methods and relations {completing:.2f} s "
        f"({len(found.missed)} of 20 missed, {len(found.false)} false)\n"
        f"  ratio to reading plus search {completing / (reading + result.seconds):.2f}, "
        f"to reading alone {completing / reading:.2f}"
    )


PARTS: dict[str, Callable[[Options], None]] = {
    part.__name__: part for part in (relations, qafs, suggestions, speed)
}


def main() -> None:
    """Run the parts that were asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--shared", type=Path, help="a folder with cases/ and corpus/")
    parser.add_argument("--search", action="store_true", help="do not start from the true tree")
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.seeds)
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part {min(unknown)!r}")
    for name in options.parts or PARTS:
        print(f"\n{name}: {PARTS[name].__doc__}")
        PARTS[name](options)


if __name__ == "__main__":
    main()
