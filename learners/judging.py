"""Whether a structure explains the traces: its status, and what its misfits have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from learners.deciding import deciding_batches
from taems.arrays import Flags, Floats, Ints
from taems.drawing.dot import shorten
from taems.expression import quote, to_expression
from taems.fit import Fit
from taems.model import Model
from taems.traces.data import Traces
from taems.verdict import Status

FAR_OFF = 5.0  # a total that misses by so many times the noise is an outlier
_FALSE_ALARM = 1e-4  # the chance of seeing a pattern in errors that have none
_MOST_CELLS = 40_000_000  # patterns are sought in no more of the table than this
_NOISE_ROWS = 15_000  # show any correlation that is large enough to matter
_SIGMA_PER_MEDIAN = 1.4826
_LEAST_SHARE_WITH_PATTERN = 0.8
_ENOUGH_MISFITS = 30  # to trust that they show no pattern
_MOST_NOISE = 0.75  # of the target's spread
_LEAST_CORRELATION = 0.06  # noise in the logged methods themselves leaves a trace below this


@dataclass(frozen=True)
class Judgement:
    """A status; the noise, if `approximate`; and in words, any pattern in what is unexplained."""

    status: Status
    noise: float | None = None
    pattern: str = ""


def judge(model: Model, traces: Traces, fit: Fit, *, finished: bool = True) -> Judgement:
    """Give the verdict on a structure. One from an unfinished search gets no benefit of doubt."""
    if fit.rows and fit.share == 1:
        return Judgement("exact")
    if not fit.rows:
        return Judgement("no_fit")
    rows = _rows_to_examine(fit, len(traces.methods))
    traces, predicted, matches = traces.take(rows), fit.predicted[rows], fit.matches[rows]
    if fit.share > 0.5 and _informative_share(traces, matches) > 0.5:
        pattern = _misfit_pattern(model, traces, predicted, ~matches, odds=1.3)
        if not pattern and _spare_methods(model, traces):
            pattern = _one_sidedness(traces.total[~matches], predicted[~matches]) or _too_few(fit)
        doubtful = pattern and (not finished or fit.share < _LEAST_SHARE_WITH_PATTERN)
        return Judgement("no_fit" if doubtful else "exact_with_outliers", pattern=pattern)
    distinct = _distinct(traces)
    return _judge_noise(
        model, traces.take(distinct), predicted[distinct], matches[distinct], finished
    )


def _judge_noise(
    model: Model, traces: Traces, predicted: Floats, matches: Flags, finished: bool
) -> Judgement:
    size = np.abs(traces.total).max()  # keeps squares of very large or small values in range
    residual = (traces.total - predicted) / size
    noise = _spread(residual[~matches])
    if (
        len(traces) < 10 + 2 * len(model.methods)
        or noise > _MOST_NOISE * (traces.total / size).std()
    ):
        return Judgement("no_fit")
    if pattern := _residual_pattern(model, traces, residual, noise, size):
        return Judgement("no_fit", pattern=pattern)
    if (far := np.abs(residual) > FAR_OFF * noise).any():
        pattern = _misfit_pattern(
            model, traces, predicted, far, odds=2
        )  # extremes are far off more often
        pattern = pattern or _one_sidedness(traces.total[far], predicted[far])
    if pattern and (not finished or 1 - far.mean() < _LEAST_SHARE_WITH_PATTERN):
        return Judgement("no_fit", pattern=pattern)
    return Judgement("approximate", float(noise * size), pattern)


def _distinct(traces: Traces) -> Ints:
    """Return one of each set of equal episodes: a repeated error is no further evidence."""
    mixing = np.random.default_rng(0).random(len(traces.methods))
    keys = traces.total + np.vecdot(np.nan_to_num(traces.quality).T, mixing)
    return np.sort(np.unique(keys, return_index=True)[1])


def _rows_to_examine(fit: Fit, columns: int) -> Flags:
    """Thin out a huge table, but keep rare misfits."""
    most = _MOST_CELLS // (columns + 100)
    if fit.rows <= most:
        return fit.usable
    draw = np.random.default_rng(0).random(len(fit.usable))
    rare = ~fit.matches if len(fit.misfits) < most // 20 else False
    return fit.usable & ((draw < most / fit.rows) | rare)


def _spread(values: Floats) -> float:
    """Return a standard deviation about 0 that wrong totals do not inflate."""
    rough = _SIGMA_PER_MEDIAN * np.median(np.abs(values))
    return float(np.sqrt(np.mean(values[np.abs(values) <= 3.5 * rough] ** 2)))


def _informative_share(traces: Traces, matches: Flags) -> float:
    """Return the fit without the rows that guessing the commonest total would get right too."""
    totals, counts = np.unique(traces.total, return_counts=True)
    trivial = matches & (traces.total == totals[counts.argmax()])
    return float(matches[~trivial].mean())


def _describe(model: Model, node: str) -> str:
    return shorten(to_expression(model, node), 60)


def _groups(model: Model, traces: Traces) -> Iterator[tuple[str, str | None, Flags]]:
    """Yield groups of episodes: a phrase, the node that it is about, if any, and the members."""
    for name, column in zip(traces.methods, traces.quality, strict=True):
        known = np.sort(column[np.isfinite(column)])
        if not len(known):
            continue
        ends = known[(np.array([0.02, 0.15, 0.5]) * len(known)).astype(int)]
        for end in np.unique(ends):
            yield f"{quote(name)} is at most {end:.10g}", None, column <= end
        for end in np.unique(known[(np.array([0.5, 0.85, 0.98]) * len(known)).astype(int)]):
            yield f"{quote(name)} is at least {end:.10g}", None, column >= end
        yield f"{quote(name)} is not 0", None, column != 0
    batches = [(b.nodes, b.decides, b.quality < 0) for b in deciding_batches(model, traces)]
    decides, negative = (np.hstack([batch[part] for batch in batches]) for part in (1, 2))
    for row, node in enumerate(batches[0][0]):
        yield "{} decides the total", node, decides[row]
        yield "{} is negative", node, negative[row]


def _misfit_pattern(
    model: Model, traces: Traces, predicted: Floats, misfit: Flags, odds: float
) -> str:
    """Name the group of episodes in which misfits are most overwhelmingly common, if any."""
    # A wrong total that happens to equal the right one is no misfit: allow for common totals.
    _, which, counts = np.unique(predicted, return_inverse=True, return_counts=True)
    exposure = 1 - (counts[which] - 1) / len(predicted)
    misfits, tests = np.flatnonzero(misfit), 0
    best: tuple[float, str, str | None, int, int] = 0.0, "", None, 0, 0
    for phrase, node, members in _groups(model, traces):
        tests += 1
        hits, expected = int(members[misfits].sum()), exposure @ members / exposure.sum()
        share = hits / len(misfits)
        if 0 < expected < 1 and share * (1 - expected) > odds * expected * (1 - share):
            evidence = len(misfits) * _divergence(share, expected)
            if evidence > best[0]:
                best = evidence, phrase, node, hits, int(members.sum())
    evidence, phrase, node, hits, size = best
    if evidence < np.log(tests / _FALSE_ALARM) - 3:
        return ""
    where = phrase if node is None else phrase.format(_describe(model, node))
    return (
        f"{hits / len(misfits):.0%} of the misfits are rows where {where}, "
        f"against {size / len(misfit):.0%} of all rows"
    )


def _spare_methods(model: Model, traces: Traces) -> dict[str, Floats]:
    """Return the columns that the structure leaves out, of which a missing branch could be made."""
    used = set(model.methods_below(*model.roots))
    columns = zip(traces.methods, traces.quality, strict=True)
    spare = {name: np.nan_to_num(column) for name, column in columns if name not in used}
    return {name: column for name, column in spare.items() if column.any()}


def _one_sidedness(totals: Floats, predicted: Floats) -> str:
    """A missing branch errs to one side. So does a code for failure, but with one value."""
    above = float((totals > predicted).mean())
    share, commonest = max(above, 1 - above), np.unique(totals, return_counts=True)[1].max()
    if (
        share < 0.9
        or len(totals) * _divergence(share, 0.5) < np.log(40)
        or 2 * commonest > len(totals)
    ):
        return ""
    side, qaf = ("above", "max") if above > 0.5 else ("below", "min")
    return f"{share:.0%} of the misfits are {side} its total, as if a {qaf} lacked a branch"


def _too_few(fit: Fit) -> str:
    """In a small table, even a branch that often wins leaves too few misfits to show a pattern."""
    if len(fit.misfits) >= _ENOUGH_MISFITS or fit.share > 0.95:
        return ""
    return "there are too few rows to tell wrong totals from a branch made of the unused methods"


def _divergence(share: float, expected: float) -> float:
    parts = ((share, expected), (1 - share, 1 - expected))
    return sum(seen * float(np.log(seen / due)) for seen, due in parts if seen > 0)


def _residual_pattern(
    model: Model, traces: Traces, residual: Floats, noise: float, size: float
) -> str:
    """Say what the errors depend on, if they are not plain noise."""
    kept = np.abs(residual) <= 3 * noise
    kept &= np.random.default_rng(0).random(len(kept)) * len(kept) < _NOISE_ROWS
    traces, residual = traces.take(kept), residual[kept]
    rows, bias = len(residual), residual.mean()
    centred = residual - bias
    bar = -NormalDist().inv_cdf(_FALSE_ALARM / (30 * len(traces.methods)))

    def strength(feature: Floats, error: Floats) -> float:
        """Return the z-score of a correlation, or 0 if it is too slight to matter."""
        if len(feature) < 8 or not (reach := np.abs(feature).max()) > 0:
            return 0.0
        feature = feature / reach
        feature = feature - feature.mean()
        scale = np.sqrt((feature @ feature) * (error @ error))
        correlation = abs(feature @ error) / scale if scale > 0 else 0.0
        return float(correlation * np.sqrt(len(error))) * (correlation > _LEAST_CORRELATION)

    predicted = traces.total / size - residual
    found: list[tuple[float, str, str | None]] = [
        (strength(predicted, centred), "the size of the total", None),
        (strength((predicted - predicted.mean()) ** 2, centred), "the size of the total", None),
    ]
    for name, column in zip(traces.methods, np.nan_to_num(traces.quality), strict=True):
        found.append((strength(column, centred), quote(name), None))
    for phrase, node, members in _groups(model, traces):
        found.append((strength(members.astype(np.float64), centred), f"whether {phrase}", node))
    batch = next(deciding_batches(model, traces))
    for node, quality, decides in zip(batch.nodes, batch.quality, batch.decides, strict=True):
        found.append((strength(quality[decides], centred[batch.episodes][decides]), "{}", node))
    z_score, phrase, about = max(found, key=lambda entry: entry[0])
    if z_score > bar:
        return f"the error depends on {phrase.format(_describe(model, about)) if about else phrase}"
    # Noise may grow with the total, but not with a method that the structure leaves out.
    trend = predicted - predicted.mean()
    sizes = np.abs(centred) - np.abs(centred).mean()
    sizes -= trend * (trend @ sizes) / (trend @ trend + 1e-300)
    for name, column in _spare_methods(model, traces).items():
        if strength(np.abs(column - np.median(column)), sizes) > max(bar, 0.15 * np.sqrt(rows)):
            return f"the size of the error depends on {quote(name)}"
    if abs(bias) > max(4 / np.sqrt(rows), 0.1) * residual.std():
        side = "above" if bias > 0 else "below"
        return f"the totals are on average {abs(bias) * size:.3g} {side} the structure's"
    return ""
