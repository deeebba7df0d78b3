"""Enables, disables and deadlines: the effects that leave a run without any quality."""

import math

import numpy as np

from learners.events.contrasts import DELAY_PRICE, TIE, best_delay, contrast, dependence
from learners.events.runs import CLOCK, DURATION, QUALITY, Effect, EffectKind, Runs
from taems.arrays import Flags, Floats, Singles

SLIPS = 0.02  # the share of blocked runs that may still show quality, through faults in the log
_SLIP_WEIGHT = math.log(0.002)
_LEAST_FAILURE = 0.01
_SHORTLIST = 8
_OWN_EVIDENCE = 4.5  # nats that a gate needs from zeros which nothing else could have caused


def gate_candidates(
    runs: Runs, values: Floats, gaps: Singles, allowed: Flags, needed: float
) -> list[tuple[float, Effect]]:
    """Return the gates that could explain the zeros among `values`, each with its score."""
    failed, earned = values[QUALITY] == 0, np.abs(values[QUALITY]) > 0
    if not (failed.any() and earned.any()):
        return []
    least = _zeros_needed(int(failed.sum()), int(earned.sum()), needed / 2)
    listed = _shortlist(gaps[failed], gaps[earned], allowed, least)
    found = [_score(runs, values, Effect(*candidate), None) for candidate in listed]
    _, best = max(found, key=lambda candidate: candidate[0])
    # Only now is it known how seldom the method fails by itself, and so what a zero is worth.
    blocked = best.blocks(runs.gap(best.source))
    if (blocked & failed).sum() < least:
        return []
    return [_score(runs, values, gate, blocked) for _, gate in found]


def _zeros_needed(failed: int, earned: int, surprise: float) -> int:
    """Return how many runs picked at random must all be zeros for that to be so surprising."""
    left = np.arange(failed, 0, -1)
    return 1 + int(np.searchsorted(np.log1p(earned / left).cumsum(), surprise))


def _score(runs: Runs, values: Floats, gate: Effect, blocked: Flags | None) -> tuple[float, Effect]:
    gap, weights = runs.gap(gate.source), gate_weights(gate.kind, values, blocked)
    delay, score = best_delay(gap, weights, 0.0 if gate.source == CLOCK else DELAY_PRICE)
    if gate.kind == "enables":
        score -= weights[~np.isnan(gap)].sum()
    if gate.source == CLOCK:
        delay = _just_after_last_success(gap[np.abs(values[QUALITY]) > 0], delay)
    return score, Effect(gate.kind, gate.source, delay)


def _just_after_last_success(finish: Singles, delay: float) -> float:
    in_time = finish[finish < np.float32(delay)]
    return float(np.nextafter(in_time.max(), np.float32(np.inf))) if len(in_time) else delay


def _shortlist(
    failed: Singles, earned: Singles, allowed: Flags, least: int
) -> list[tuple[EffectKind, int]]:
    """Count the zeros that each source could account for, from the extreme gaps of the others."""
    parts = [earned[first::4] for first in range(4 if len(earned) >= 200 else 0)] or [earned]
    shortest = np.fmax.reduce([np.fmin.reduce(part) for part in parts])  # spares a few slips
    longest = np.fmin.reduce([np.fmax.reduce(part) for part in parts])
    before, after = (earned < 0).sum(axis=0), (earned >= 0).sum(axis=0)
    early, late = (failed < shortest.clip(0)).sum(axis=0), (failed >= 0).sum(axis=0)
    counts: dict[EffectKind, Floats] = {
        "enables": early * (before <= 2 * SLIPS * early),
        "disables": np.where(after <= SLIPS * late, late, (failed > longest.clip(0)).sum(axis=0)),
    }
    listed: list[tuple[EffectKind, int]] = [("disables", CLOCK)]
    for kind, count in counts.items():
        best = np.argsort(-count * allowed, kind="stable")[:_SHORTLIST].tolist()
        listed += [(kind, source) for source in best if allowed[source] and count[source] >= least]
    return listed


def gate_weights(kind: EffectKind, values: Floats, blocked: Flags | None) -> Floats:
    """Return for each run how much likelier its quality is with such a relation active."""
    failed, earned = values[QUALITY] == 0, np.abs(values[QUALITY]) > 0
    own_failures = (failed if blocked is None else failed & ~blocked).sum()
    worth = -math.log(max(_LEAST_FAILURE, (own_failures + 1) / (own_failures + earned.sum() + 2)))
    weights: Floats = failed * worth + earned * _SLIP_WEIGHT
    return -weights if kind == "enables" else weights


def gate_surprise(runs: Runs, values: Floats, gate: Effect) -> float:
    """Return the evidence for a gate; none unless it blocks nearly every run that it should."""
    gap = runs.gap(gate.source)
    known = np.flatnonzero(~np.isnan(values[QUALITY]) & ~np.isnan(gap))
    blocked, failed = gate.blocks(gap)[known], values[QUALITY, known] == 0
    table = np.bincount(2 * blocked + failed, minlength=4).reshape(2, 2).astype(np.float64)
    if blocked.all() or not blocked.any():
        return 0.0
    usual, slipped = table[:, 0] / table.sum(axis=1)
    if slipped > min(SLIPS, 0.05 * usual):
        return 0.0
    order = np.arange(len(known))
    if gate.source == CLOCK:  # runs that fail slowly also end late, so compare equally long ones
        order = np.random.default_rng(0).permutation(order)
        order = order[np.argsort(runs.values[DURATION, known[order]], kind="stable")]
    among_peers = contrast(blocked[order, None], failed[order, None].astype(np.float64))
    if among_peers.surprise[0, 0] < TIE or (gate.source == CLOCK and among_peers.confounded[0]):
        return 0.0
    return max(0.0, dependence(table) - DELAY_PRICE * (gate.delay > 0 and gate.source != CLOCK))


def stand_ins(
    runs: Runs, values: Floats, gaps: Singles, allowed: Flags, gate: Effect
) -> list[Effect]:
    """Return other gates that no success contradicts, if together they cause this one's zeros."""
    earned, blocked = np.abs(values[QUALITY]) > 0, gate.blocks(runs.gap(gate.source))
    zeros = np.flatnonzero(blocked & (values[QUALITY] == 0))
    successes = gaps[earned & ~blocked]
    if not (len(zeros) and len(successes)):
        return []
    deadline = _just_after_last_success(runs.gap(CLOCK)[earned & ~blocked], math.inf)
    gates = [Effect("disables", CLOCK, deadline)]
    gates += [
        Effect("enables", s)
        for s in np.flatnonzero(allowed & ~(successes < 0).any(axis=0)).tolist()
    ]
    gates += [
        Effect("disables", s)
        for s in np.flatnonzero(allowed & ~(successes >= 0).any(axis=0)).tolist()
    ]
    causes = np.array([other.blocks(runs.gap(other.source)[zeros]) for other in gates])
    worth = abs(gate_weights(gate.kind, values, blocked)[zeros[0]])
    if worth * (~causes.any(axis=0)).sum() >= _OWN_EVIDENCE:
        return []
    chosen = []
    while causes.any():
        best = int(causes.sum(axis=1).argmax())
        chosen.append(gates[best])
        causes = causes[:, ~causes[best]]
    return chosen
