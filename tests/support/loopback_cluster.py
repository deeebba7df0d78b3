"""A real Dask scheduler and workers, as processes that listen on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from distributed import Client

ROOT = Path(__file__).parents[2]


class LoopbackCluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.client = self.scheduler = None

    def __enter__(self):
        file = self.folder / "scheduler.json"
        options = "--port 0 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file"
        self.scheduler = self._start("dask_scheduler", *options.split(), file)
        try:
            self.address = self.wait_for(lambda: file.exists() and file.read_text())
            self.address = json.loads(self.address)["address"]
            self.client = Client(self.address, set_as_default=False)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.client:
            self.client.close(timeout=2)
        for process in filter(None, [*self.workers, self.scheduler]):
            process.kill()
            process.wait()

    def have_workers(self, count):
        """Start workers until this many are alive, and wait for the scheduler to know them."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = "--nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
        for _ in range(count - len(self.workers)):
            self.workers.append(self._start("dask_worker", self.address, *options.split()))
        self.wait_for(lambda: len(self.client.nthreads()) == count)

    def _start(self, program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{program}", "--host", "127.0.0.1"]
        return subprocess.Popen(
            [*command, *arguments],
            cwd=self.folder,
            env=os.environ
            | {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )

    def wait_for(self, condition):
        for _ in range(1200):
            if value := condition():
                return value
            time.sleep(0.05)
        raise TimeoutError("the cluster did not get there in a minute")


class CountsArrivals:
    """Notes, in a file named after the process, each time that it is unpickled."""

    def __init__(self, folder):
        self.folder = folder

    def __setstate__(self, state):
        self.__dict__ = state
        with (self.folder / str(os.getpid())).open("a") as file:
            file.write("x")


def double_slowly(_, item):
    time.sleep(0.02)
    return 2 * item


def count_tasks(dask_scheduler):
    return len(dask_scheduler.tasks)


def refuse(error, _):
    raise error
