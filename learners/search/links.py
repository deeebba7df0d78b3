"""Links: the quadratic through which each tree of a forest explains a part of the target.

A link is `(centre, constant, slope, curve)`, and maps `centre + d` to
`constant + slope * d + curve * d * d`.
"""

from taems.arrays import ZERO, Floats, Singles, single
from taems.kernels import kernel

CENTRE, CONSTANT, SLOPE, CURVE = range(4)
MOMENTS = 7  # the centre; then the sums of d, d^2, d^3, d^4, d * t and d^2 * t for a target t
Sums = tuple[float, float, float, float, float, float]


@kernel(inline=True, fastmath=True)
def with_row(sums: Sums, offset: float, wanted: float) -> Sums:
    square = offset * offset
    return (
        sums[0] + offset,
        sums[1] + square,
        sums[2] + square * offset,
        sums[3] + square * square,
        sums[4] + offset * wanted,
        sums[5] + square * wanted,
    )


@kernel(inner=True, fastmath=True)
def add_moments(values: Singles, wanted: Singles, moments: Floats) -> None:
    centre, sums = single(moments[0]), (ZERO, ZERO, ZERO, ZERO, ZERO, ZERO)
    for row in range(len(values)):
        sums = with_row(sums, values[row] - centre, wanted[row])
    for place in range(len(sums)):
        moments[1 + place] += sums[place]


@kernel(inner=True, fastmath=True)
def add_totals(wanted: Singles, totals: Floats) -> None:
    """Add up the target and its square."""
    total = squares = ZERO
    for row in range(len(wanted)):
        total += wanted[row]
        squares += wanted[row] * wanted[row]
    totals[0] += total
    totals[1] += squares


@kernel(inner=True)
def regress(moments: Floats, totals: Floats, rows: int, link: Floats) -> float:
    """Set the link that fits best, and return the squared error that it leaves."""
    mean, mean_square, mean_wanted = moments[1] / rows, moments[2] / rows, totals[0] / rows
    linear = moments[2] * (1 + 1e-6) - moments[1] * mean + 1e-12
    mixed = moments[3] - moments[1] * mean_square
    along = moments[5] - moments[1] * mean_wanted
    # The ridge keeps the curve at 0 where the values are too few to bend it.
    bend = moments[4] * (1 + 1e-4) - moments[2] * mean_square - mixed * mixed / linear + 1e-12
    across = moments[6] - moments[2] * mean_wanted - mixed * along / linear
    curve = across / bend if bend > 0 else 0.0
    slope = (along - mixed * curve) / linear
    link[CENTRE], link[SLOPE], link[CURVE] = moments[0], slope, curve
    link[CONSTANT] = mean_wanted - slope * mean - curve * mean_square
    spread = totals[1] - totals[0] * mean_wanted
    error: float = max(spread - along * along / linear - curve * across, 0.0)
    return error + 1e-5 * float(totals[1]) + 1e-12


@kernel(inner=True, fastmath=True)
def add_link(link: Floats, sign: float, values: Singles, result: Singles) -> None:
    """Add the link of `values` to `result`, or with a negative sign, take it away."""
    centre, constant = single(link[CENTRE]), single(sign * link[CONSTANT])
    slope, curve = single(sign * link[SLOPE]), single(sign * link[CURVE])
    for row in range(len(result)):
        offset = values[row] - centre
        result[row] += constant + offset * (slope + curve * offset)


@kernel(inner=True)
def absorb(values: Singles, residual: Singles, link: Floats, sums: Floats) -> float:
    """Fit a link to the residual, take it out, and return the squared error that is left."""
    moments, totals = sums[:MOMENTS], sums[MOMENTS:]
    clear(sums)
    moments[0] = values[0]
    add_moments(values, residual, moments)
    add_totals(residual, totals)
    error = regress(moments, totals, len(values), link)
    add_link(link, -1.0, values, residual)
    return error


@kernel(inner=True)
def clear(sums: Floats) -> None:
    for place in range(len(sums)):
        sums[place] = 0.0
