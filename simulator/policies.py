"""What decides which methods run: the interface for compiled policies, and policies by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from simulator.log import Log
from simulator.world import World
from taems.errors import TaemsError, did_you_mean
from taems.model import Model

Runner = Callable[[World, int, int, Log], None]
ENTRY_POINTS = "taems.policies"


class BatchPolicy(ABC):
    """A policy that runs many episodes in one call, as a rule in a kernel of its own.

    Attributes
    ----------
    counters
        The names of the columns of `Log.counters`. The result gives the mean of each.
    parallel
        Whether its runner may be called from several threads at once, or on a cluster.
    batch_cells
        Episodes times methods in one call. Progress and Ctrl-C wait for a call to end, so a slow
        policy wants fewer. It never depends on the workers, so neither does a file.
    """

    counters: tuple[str, ...] = ()
    parallel = True
    batch_cells = 1 << 18

    @abstractmethod
    def prepare(self, model: Model, world: World) -> Runner:
        """Return a picklable `run(world, seed, first_episode, log)` that fills every row of `log`.

        For each row it calls `state.reset`, `execution.begin` for each method, and `log.record`.
        It is first called with a log of no rows, so that compiling is not timed.
        """


def named_policy(name: str) -> BatchPolicy:
    """Return `random`, or a policy that a package offers as an entry point."""
    if name == "random":
        from simulator.random_policy import RandomPolicy

        return RandomPolicy()
    from importlib.metadata import entry_points

    offered = entry_points(group=ENTRY_POINTS)
    if name not in offered.names:
        known = sorted({"random", *offered.names})
        hint = did_you_mean(name, known) or f"; the policies are {', '.join(known)}"
        raise TaemsError(f"unknown policy {name!r}{hint}")
    policy: BatchPolicy = offered[name].load()()
    return policy
