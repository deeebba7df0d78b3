"""Whole-process times of the command, warm and on its first run.

Run as `python -m benchmarks.startup`.
"""

import argparse
import compileall
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BASELINE = """
import networkx, numba, pydantic, yaml

@numba.njit(cache=True)
def empty():
    pass

empty()
"""
COMMANDS = {
    "learn, events": "learn events.csv -o model.yaml",
    "learn, table": "learn table.csv -o model.yaml",
    "learn, BEFIT": "learn table.csv --algorithm befit -o model.yaml",
    "simulate": "simulate p5 -n 1185 -o traces.csv",
    "simulate, gpgp": "simulate moving --deadline 18 --policy gpgp",
    "check": "check p5 events.csv",
    "show, SVG": "show p5 -o p5.svg",
    "--help": "--help",
}


def taems(command):
    return ["-m", "taems_cli", *command.split()]


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(arguments, folder, cache, clock):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "caches" / cache)}
    started = clock()
    subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, check=True, capture_output=True
    )
    return clock() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="warm runs of each command")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--only", default="", help="commands whose row holds this text")
    options = parser.parse_args()
    clock = cpu_of_children if options.cpu else time.perf_counter
    runs = {"baseline": ["baseline.py"]}
    runs |= {name: taems(command) for name, command in COMMANDS.items() if options.only in name}

    # pip writes bytecode when it installs, so no run here should pay for that either.
    for package in ("taems", "simulator", "learners", "coordination", "taems_cli"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "baseline.py").write_text(BASELINE)
        for layout in ("events", "table"):
            command = taems(f"simulate p5 -n 1185 --layout {layout} -o {layout}.csv")
            seconds(command, folder, "setup", clock)
        first = {name: seconds(run, folder, name, clock) for name, run in runs.items()}
        # Taking turns spreads any drift of the machine over all of them.
        rounds = [
            {name: seconds(run, folder, name, clock) for name, run in runs.items()}
            for _ in range(options.repeats)
        ]

    warm = {name: statistics.median(times[name] for times in rounds) for name in runs}
    print("The baseline imports numba, pydantic, PyYAML and networkx, and calls an empty kernel.")
    print(
        "Goals: a warm learn within 2 times the baseline; a first run within 10 times a warm one."
    )
    print(f"{'':<16}{'warm s':>8}{'/ baseline':>12}{'first s':>10}{'/ warm':>8}")
    for name in runs:
        print(
            f"{name:<16}{warm[name]:>8.2f}{warm[name] / warm['baseline']:>12.2f}"
            f"{first[name]:>10.2f}{first[name] / warm[name]:>8.1f}"
        )


if __name__ == "__main__":
    main()
