import os
import subprocess
import sys
import tracemalloc
from importlib import metadata

import numpy as np
import pytest

from simulator.plans import compile_plan, score_plan
from simulator.random_policy import RandomPolicy
from simulator.simulation import simulate
from simulator.world import compile_world
from taems.errors import TaemsError
from taems.expression import from_expression
from taems.plan import Plan
from taems.traces.reading import read_traces
from tests.support.small_models import link, starting, summed

AB = summed({"a": {"quality": {"uniform": [0, 9]}, "duration": [[4, 0.75], [8, 0.25]]}, "b": {}})


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("simulator.policies.BatchPolicy.batch_cells", 1500)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", ["log.csv", "log.jsonl.gz", "log.parquet"])
def test_one_seed_gives_one_file_whatever_the_jobs(tmp_path, name):
    def written(**options):
        result = simulate("moving", 1000, output=tmp_path / name, **options)
        return (tmp_path / name).read_bytes(), result.mean_quality

    assert written(seed=3, jobs=1) == written(seed=3, jobs=3) != written(seed=4, jobs=3)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("layout", ["events", "table"])
def test_a_file_holds_the_traces_that_python_gets(tmp_path, layout):
    kept = simulate("p7", 450, layout=layout).traces
    simulate("p7", 450, layout=layout, output=tmp_path / "log.csv")
    read = read_traces(tmp_path / "log.csv").with_methods(kept.methods)
    for name in ("total", "quality", "ran", "start", "finish", "cost"):
        np.testing.assert_array_equal(getattr(read, name), getattr(kept, name))


def test_a_longer_run_begins_with_the_shorter_one():
    short, long = (simulate("p6", episodes).traces.total for episodes in (10, 20_000))
    assert short.tolist() == long[:10].tolist()


@pytest.mark.usefixtures("small_batches")
def test_the_summary_is_that_of_the_traces():
    calls = []
    result = simulate("moving", 1000, deadline=20, progress=lambda *call: calls.append(call))
    traces, low, high = result.traces, *result.quality_interval
    finish = np.nanmax(traces.finish, axis=0)
    assert result.mean_quality == pytest.approx(traces.total.mean())
    assert (high - low) / 2 == pytest.approx(1.96 * traces.total.std(ddof=1) / 1000**0.5)
    assert result.mean_finish == pytest.approx(finish.mean())
    assert result.mean_cost == pytest.approx(np.nansum(traces.cost) / 1000)
    assert result.mean_methods == traces.ran.sum() / 1000
    assert 0 < result.on_time_share == (finish <= 20).mean() < 1
    assert calls == sorted(calls)
    assert calls[-1] == (1000, 1000)
    assert "On time" in str(result)


def test_certain_outcomes_give_the_exact_quality():
    result = simulate(summed({"a": {"quality": 0.1}}), 999, plan=starting(a=0))
    assert result.quality_interval == (0.1, 0.1)


@pytest.mark.usefixtures("small_batches")
def test_writing_takes_constant_memory(tmp_path):
    def peak(episodes):
        tracemalloc.start()
        simulate("p6", episodes, output=tmp_path / "log.csv", jobs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(20_000) < 1.5 * peak(2000)


def test_the_deadline_of_a_plan_applies_unless_another_is_given():
    plan = starting(b=0).replace(deadline=9)
    assert simulate(AB, 1, plan=plan).mean_quality == 0
    assert simulate(AB, 1, plan=plan, deadline=10).mean_quality == 10


def test_a_step_waits_for_the_methods_that_it_comes_after():
    plan = Plan(agents={"b": [{"method": "b", "start": 5, "after": ["a"]}], "a": [{"method": "a"}]})
    traces = simulate(AB, 50, plan=plan).traces
    assert set(zip(traces.finish[0], traces.start[1], strict=True)) == {(4, 5), (8, 8)}


def test_scoring_arrays_agrees_with_simulating():
    plan, world = starting(a=7, b=0), compile_world(AB, 11)
    scores = score_plan(world, compile_plan(plan, AB, world), 30, seed=2, first=20)
    traces = simulate(AB, 50, seed=2, plan=plan, deadline=11).traces
    assert scores.quality.tolist() == traces.total[20:].tolist()
    assert scores.finish.tolist() == traces.finish.max(axis=0)[20:].tolist()
    assert set(scores.cost) == {20}


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ({"aa": [{"method": "a"}]}, "the plan: the model has no agent 'aa'; did you mean 'a'"),
        ({"a": [{"method": "a"}, {"method": "z"}]}, "step 2 of 'a': the model has no method 'z'"),
        ({"a": [{"method": "all"}]}, "'all' is a task"),
        ({"a": [{"method": "b"}]}, "'b' can be run only by 'b'"),
    ],
)
def test_a_plan_must_suit_the_model(agents, message):
    with pytest.raises(TaemsError, match=message):
        simulate(AB, 1, plan=Plan(agents=agents))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": 0}, "episodes must be"),
        ({"episodes": 2.5}, "episodes must be"),
        ({"episodes": 10**9}, "too many to keep"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 2**63}, "seed must be"),
        ({"layout": "wide"}, "events or table"),
        ({"deadline": float("nan")}, "deadline must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"policy": "randon"}, "did you mean 'random'"),
        ({"policy": 3}, "a policy is a name"),
        ({"policy": "random", "plan": starting(a=0)}, "not both"),
        ({"policy": print, "cluster": "unused"}, "cannot use a cluster"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(TaemsError, match=message):
        simulate(AB, **options)


def test_a_missing_field_is_named():
    with pytest.raises(TaemsError, match=r"no quality for method 'a' \(nor for 1 other method\)"):
        simulate(from_expression("max(a,b)"))
    with pytest.raises(TaemsError, match="gives no duration for method 'b';"):
        simulate(summed({"a": {}, "b": {"duration": None}}))


def test_numbers_that_overflow_are_refused():
    with pytest.raises(TaemsError, match="too large"):
        simulate(summed({name: {"quality": 1.5e308} for name in "ab"}))


def test_traces_that_were_not_kept_say_why():
    with pytest.raises(TaemsError, match="keep_traces is off"):
        _ = simulate(AB, keep_traces=False).traces


def test_a_package_can_offer_a_policy_by_name(monkeypatch):
    offer = metadata.EntryPoint("mine", "simulator.random_policy:RandomPolicy", "taems.policies")
    monkeypatch.setattr(metadata, "entry_points", metadata.EntryPoints([offer]).select)
    named, given = (simulate(AB, policy=policy) for policy in ("mine", RandomPolicy()))
    assert named.mean_quality == given.mean_quality


def test_the_kernels_give_the_same_traces_uncompiled():
    model = summed({"a": {"quality": {"gamma": [2, 1]}}, "b": {}}, link("a", "enables", "b"))
    script = (
        "import sys; from simulator.simulation import simulate; from taems.model import Model\n"
        "for model in Model.model_validate_json(sys.argv[1]), 'moving':\n"
        "    print(simulate(model, 30).mean_quality)"
    )
    command = [sys.executable, "-W", "error", "-c", script, model.model_dump_json()]
    printed = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    expected = [simulate(source, 30).mean_quality for source in (model, "moving")]
    assert [float(line) for line in printed.split()] == pytest.approx(expected)
