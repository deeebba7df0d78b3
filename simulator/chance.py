"""Random numbers that depend on what they are for, and never on the order of drawing.

A number is a hash (SplitMix64) of the seed, the episode, the method and a slot. So the number of
workers cannot change a trace, and two plans run on one seed meet the same luck.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from taems.arrays import Floats
from taems.distributions import Distribution, Gamma, Lognormal, Uniform, pairs
from taems.kernels import kernel

Records = np.ndarray[Any, Any]
Key = np.uint64
Index = int | np.integer[Any]  # an unsigned one spares numba the check for a negative index

# A method's slots. Each of its relations takes four more, from EFFECT_SLOTS on.
OUTCOME, QUALITY, DURATION, COST = range(4)
POLICY_SLOTS, EFFECT_SLOTS = 4, 16

_CERTAIN, _TABLE, _GAMMA, _LOGNORMAL = range(4)
_STRIDE = np.uint64(0x9E3779B97F4A7C15)

# Every bounded distribution is a run of equally likely cells (Walker's alias method), so that a
# draw takes no search. `width` is that of a uniform, or the value itself if it is certain.
_LAW = np.dtype([("family", "u4"), ("first", "u4"), ("cells", "u4"), ("width", "f8")], align=True)


class Laws(NamedTuple):
    """Distributions by number, in the form that `draw` reads."""

    headers: Records
    cells: Floats  # per cell: a threshold, the value below it and the value above it


class LawBook:
    """Numbers the distributions of a model; equal ones share a number."""

    def __init__(self) -> None:
        self._numbers: dict[Distribution, int] = {}
        self._headers: list[tuple[int, int, int, float]] = []
        self._cells: list[float] = []

    def add(self, distribution: Distribution) -> int:
        """Return the distribution's number."""
        number = self._numbers.setdefault(distribution, len(self._headers))
        if number == len(self._headers):
            family, cells, width = _tabulate(distribution)
            self._headers.append((family, len(self._cells), len(cells), width))
            self._cells += [value for cell in cells for value in cell]
        return number

    def laws(self) -> Laws:
        """Return all that were added."""
        return Laws(np.array(self._headers, _LAW), np.array(self._cells, np.float64))


def _tabulate(distribution: Distribution) -> tuple[int, list[list[float]], float]:
    match distribution:
        case Uniform(uniform=(low, high)):
            return _TABLE, [[1.0, low, low]], high - low
        case Gamma(gamma=parameters):
            return _GAMMA, [list(parameters)], 0.0
        case Lognormal(lognormal=parameters):
            return _LOGNORMAL, [list(parameters)], 0.0
    choices = pairs(distribution) or ()
    if len(choices) == 1:
        return _CERTAIN, [], choices[0][0]
    return _TABLE, _alias_cells(choices), 0.0


def _alias_cells(choices: tuple[tuple[float, float], ...]) -> list[list[float]]:
    scale = len(choices) / math.fsum(probability for _, probability in choices)
    cells = [[probability * scale, value, value] for value, probability in choices]
    short = [cell for cell in cells if cell[0] < 1]
    ample = [cell for cell in cells if cell[0] >= 1]
    while short and ample:
        taker, giver = short.pop(), ample[-1]
        taker[2] = giver[1]
        giver[0] -= 1 - taker[0]
        if giver[0] < 1:
            short.append(ample.pop())
    return cells


@kernel(inline=True)
def _hash(key: Key, counter: Index) -> Key:
    bits = key + np.uint64(counter) * _STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel(inline=True)
def episode_key(seed: int, episode: int) -> Key:
    """Return the key from which all of an episode's random numbers follow."""
    return _hash(_hash(_STRIDE, seed), episode)


@kernel(inline=True)
def random_bits(key: Key, method: Index, slot: int) -> Key:
    """Return the 64 bits of one slot of one method. Policies use the slots from `POLICY_SLOTS`."""
    return _hash(key, (np.int64(method) << 32) + slot)


@kernel(inline=True)
def fraction(bits: Key) -> float:
    """Turn random bits into a number in [0, 1)."""
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@kernel(inline=True)
def draw(laws: Laws, number: int, bits: Key) -> float:
    """Turn random bits into a value of a distribution."""
    law = laws.headers[number]
    if law["family"] == _CERTAIN:
        return float(law["width"])
    cell = law["first"]
    if law["family"] != _TABLE:
        return _draw_unbounded(law["family"], laws.cells[cell], laws.cells[cell + 1], bits)
    # The low bits choose the cell, and the high bits the side of its threshold.
    cell = np.uint32(cell + 3 * ((np.int64(bits) & 0xFFFFFFFF) * law["cells"] >> 32))
    share = fraction(bits)
    value = laws.cells[np.uint32(cell + 1 + (share >= laws.cells[cell]))]
    return float(value + law["width"] * share)


@kernel(inner=True)
def _draw_unbounded(family: int, first: float, second: float, bits: Key) -> float:
    """Draw a lognormal, or a gamma by Marsaglia and Tsang's rejection method."""
    centre = first + (first < 1) - 1 / 3  # a shape below 1 is drawn as shape + 1, then shrunk
    counter = 0
    while True:
        counter += 3
        radius = math.sqrt(-2 * math.log(1 - fraction(_hash(bits, counter))))
        normal = radius * math.cos(2 * math.pi * fraction(_hash(bits, counter + 1)))
        if family == _LOGNORMAL:
            return math.exp(first + second * normal)
        root = 1 + normal / math.sqrt(9 * centre)
        cube = root * root * root
        chance = math.log(1 - fraction(_hash(bits, counter + 2)))
        if cube > 0 and chance < normal * normal / 2 + centre * (1 - cube + math.log(cube)):
            shrink = math.pow(1 - fraction(_hash(bits, 1)), 1 / first) if first < 1 else 1.0
            return centre * cube * shrink * second
