"""Times within an episode, from logs whose clock runs on from one episode to the next."""

import dataclasses
import math

import numpy as np

from taems.traces.data import Traces

RESET_NOTE = "The log's clock runs on between episodes, so times count from each one's first start."


def on_episode_clocks(traces: Traces) -> Traces:
    """Count times from each episode's first start, if the log's own zero is far from most of them.

    Episodes that begin at one same time are left alone: that may be an earliest start.
    """
    if traces.start is None or traces.finish is None:
        return traces
    first = np.fmin.reduce(traces.start, initial=np.nan)
    last = np.fmax.reduce(traces.finish, initial=np.nan)
    timed = np.isfinite(first + last)
    if not timed.any():
        return traces
    usual, length = np.median(first[timed]), np.median((last - first)[timed])
    if abs(usual) <= length or usual == first[timed].min():
        return traces
    # Large times carry few decimals; what lies beyond them would make equal times unequal.
    decimals = 15 - math.ceil(math.log10(np.abs(first[timed]).max() + length))
    start, finish = (np.round(times - first, decimals) for times in (traces.start, traces.finish))
    return dataclasses.replace(traces, start=start, finish=finish)
