"""Every speed goal outside the learners and planners, as ratios measured side by side.

Run `python -m benchmarks.ratios [--shared DIR] [--episodes N]`.
"""

import argparse
import subprocess
import sys


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", help="a folder with cases/logs.py")
    parser.add_argument("--episodes", default="10000000", help="how many to write and read")
    options = parser.parse_args()
    shared = ["--shared", options.shared] if options.shared else []
    for module, *arguments in (
        ["simulation", "--only", "speed", *shared],
        ["trace_files", "--episodes", options.episodes],
        ["startup"],
        ["scaling"],
    ):
        print(f"\n== {module}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments], check=True)


if __name__ == "__main__":
    main()
