"""How the time and memory of handling a model grow with its size.

Run as `python -m benchmarks.scaling`. Linear growth gives ratios of about 10.
"""

import argparse
import gc
import tempfile
import time
import tracemalloc
from pathlib import Path

import taems
from taems.model import Model

EPISODES = 200


def deep_model(methods):
    """The worst shape: every task is over one method and the next task."""
    names = [f"m{number}" for number in range(methods)]
    tasks = {
        f"t{level}": {"qaf": ("min", "sum")[level % 2], "subtasks": [name, f"t{level + 1}"]}
        for level, name in enumerate(names[:-1])
    }
    method = {"agent": "a", "quality": [[1, 0.5], [4, 0.5]], "duration": 2}
    return Model(
        root="t0", tasks=tasks, methods=dict.fromkeys([*names[:-1], f"t{methods - 1}"], method)
    )


def random_model(methods):
    return taems.generate(methods, agents=5, relations=methods // 10, seed=1)


def changed(model):
    """Another quality for every method, and another QAF low in the structure."""
    lowest = model.task_order[0]
    tasks = model.tasks | {lowest: model.tasks[lowest].replace(qaf="sum_all")}
    methods = {name: m.replace(quality={"uniform": [1, 9]}) for name, m in model.methods.items()}
    return model.replace(tasks=tasks, methods=methods)


def jobs(model, folder):
    yaml, ttaems = folder / "model.yaml", folder / "model.ttaems"
    taems.save(model, yaml)
    taems.save(model, ttaems, approximate=True)
    data, other = model.model_dump(exclude_defaults=True), changed(model)
    traces = taems.simulate(model, EPISODES, seed=1).traces
    return {
        "load YAML": lambda: taems.load(yaml),
        "load TTAEMS": lambda: taems.load(ttaems),
        "validate": lambda: Model.model_validate(data),
        "convert to YAML": lambda: taems.convert(model, folder / "out.yaml"),
        "convert to TTAEMS": lambda: taems.convert(model, folder / "out.ttaems", approximate=True),
        f"check, {EPISODES} episodes": lambda: taems.check(model, traces),
        "compare": lambda: str(taems.compare(model, other)),
        "show as text": lambda: str(taems.show(model)),
        "show as SVG": lambda: taems.show(model, output=folder / "out.svg"),
    }


def cpu_seconds(job):
    gc.collect()
    started = time.process_time()
    job()
    return time.process_time() - started


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def report(make, methods, memory):
    print(f"\n{make.__name__.replace('_', ' ')}: {methods // 10:,} and {methods:,} methods")
    print(f"{'':22}{'CPU seconds':>16}{'ratio':>7}" + memory * f"{'peak MB':>16}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        small, large = jobs(make(methods // 10), Path(one)), jobs(make(methods), Path(other))
        for name in small:
            small[name]()  # imports and compiles
            figures = [(min(cpu_seconds(small[name]) for _ in range(3)), cpu_seconds(large[name]))]
            if memory:
                figures.append((peak_megabytes(small[name]), peak_megabytes(large[name])))
            print(f"{name:22}" + "".join(f"{a:8.3f}{b:8.3f}{b / a:7.1f}" for a, b in figures))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", type=int, default=10_000, help="the larger size")
    parser.add_argument(
        "--memory",
        choices=["none", "random", "both"],
        default="random",
        help="the models whose memory is traced, which takes most of the run",
    )
    options = parser.parse_args()
    report(random_model, options.methods, memory=options.memory != "none")
    report(deep_model, options.methods, memory=options.memory == "both")


if __name__ == "__main__":
    main()
