"""Which rows count as reproduced, at the precision of the log."""

import numpy as np
import pytest

from taems.expression import from_expression
from taems.fit import measure_fit
from taems.precision import half_units
from tests.support.slow_befit import table

MODEL = from_expression("sum(a,max(b,c),min(d,e))")
ROUNDINGS = {
    "none": lambda x: x,
    "two decimals": lambda x: x.round(2),
    "whole numbers": lambda x: x.round(),
    "three digits": lambda x: np.array([float(f"{v:.3g}") for v in x]),
    "six digits": lambda x: np.array([float(f"{v:.6g}") for v in x]),
    "single precision": lambda x: x.astype(np.float32).astype(float),
}


def logged(rounding, rows=600):
    a, b, c, d, e = columns = np.random.default_rng(5).gamma(2, 30, (5, rows))
    total = a + np.maximum(b, c) + np.minimum(d, e)
    return dict(zip("abcde", map(rounding, columns), strict=True)), rounding(total)


@pytest.mark.parametrize("rows", [600, 25_000])
@pytest.mark.parametrize("name", ROUNDINGS)
def test_rounding_is_allowed_for_and_a_wrong_total_is_not(name, rows):
    columns, total = logged(ROUNDINGS[name], rows)
    total[[7, 90]] += 20
    assert measure_fit(MODEL, table(columns, total)).misfits.tolist() == [7, 90]


@pytest.mark.parametrize("name", ROUNDINGS)
def test_a_half_unit_covers_what_rounding_did(name):
    true = np.random.default_rng(1).gamma(2, 30, 500)
    moved, half = np.abs(ROUNDINGS[name](true) - true), half_units(ROUNDINGS[name](true))
    assert (moved <= half * (1 + 1e-6)).all()
    assert half.mean() <= max(30 * moved.mean(), 1e-9)


def test_exact_whole_numbers_get_no_slack():
    columns, _ = logged(np.round)
    a, b, c, d, e = columns.values()
    total = a + np.maximum(b, c) + np.minimum(d, e)
    total[3] += 1
    assert measure_fit(MODEL, table(columns, total)).misfits.tolist() == [3]


@pytest.mark.parametrize("noise", [0.7, 1.0])
def test_noise_on_sums_of_whole_numbers_is_not_rounding(noise):
    columns, _ = logged(np.round, rows=2000)
    a, b, c, d, e = columns.values()
    total = (
        a + np.maximum(b, c) + np.minimum(d, e) + np.random.default_rng(0).normal(0, noise, 2000)
    )
    assert measure_fit(MODEL, table(columns, total)).share < 0.01


def test_only_what_the_model_needs_can_set_a_row_aside():
    columns, total = logged(ROUNDINGS["none"])
    columns["other"] = np.full(len(total), np.nan)
    columns["b"][4] = total[9] = np.nan
    fit = measure_fit(MODEL, table(columns, total))
    assert (fit.set_aside.tolist(), fit.rows, fit.share) == ([4, 9], 598, 1)
