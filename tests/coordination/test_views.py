import pytest

import taems
from coordination.views import all_views, view
from taems.errors import TaemsError
from taems.formats.loading import load_model
from taems.formats.yaml_files import from_yaml, to_yaml
from taems.model import Method
from tests.support import slow_simulator as slow


def test_the_scout_sees_its_own_work_and_only_the_names_of_what_borders_on_it():
    seen = view("moving", "scout")
    assert seen.methods == ("travel", "examine_a", "examine_b", "examine_c")
    assert set(seen.model.tasks) == {"move", "settle_in", "choose_apartment"}
    assert seen.non_local == ("deliver_furniture", "close_old_home")
    assert seen.model.methods["close_old_home"] == Method(agent=["cleaner", "mover"])
    assert seen.model.methods["deliver_furniture"] == Method(agent="mover")
    assert [str(relation) for relation in seen.model.relations] == [
        "travel enables choose_apartment",
        "choose_apartment enables deliver_furniture",
    ]


def test_a_view_does_not_depend_on_the_private_methods_of_others():
    model = load_model("moving")
    other = {"pack": Method(agent="mover", quality=99, duration=1, deadline=3)}
    assert view(model.replace(methods=model.methods | other), "scout") == view(model, "scout")


@pytest.mark.parametrize("seed", range(40))
def test_views_hold_all_that_acts_on_an_agent_and_nothing_of_others(seed):
    model = slow.tangled_model(seed)
    for agent, seen in all_views(model).items():
        own = {name for name, method in model.methods.items() if agent in method.agents}
        local = {name for name in model.nodes if slow.methods_below(model, name) & own}
        assert set(seen.methods) == own
        assert set(seen.model.tasks) == local - own
        for name, method in seen.model.methods.items():
            assert method == (model.methods[name] if name in own else Method(agent=method.agent))
        assert all(seen.model.windows[name] == model.windows[name] for name in own)
        touching = [r for r in model.relations if {r.source, r.target} & local]
        assert list(seen.model.relations) == touching
        assert from_yaml(to_yaml(seen.model)) == seen.model


def test_an_unknown_agent_gets_a_hint():
    with pytest.raises(TaemsError, match="moving: there is no agent 'scot'; did you mean 'scout'"):
        view("moving", "scot")
    with pytest.raises(TaemsError, match="the agents are mover, cleaner, scout"):
        view("moving", "x")


def test_the_command_writes_what_python_returns(cli, tmp_path):
    expected = taems.view("moving", "scout").model
    done = cli("view", "moving", "--agent", "scout", "-o", "scout.yaml")
    assert (done.status, load_model(tmp_path / "scout.yaml")) == (0, expected)
    assert "4 methods, 3 tasks, 2 relations" in done.out
    assert from_yaml(cli("view", "moving", "--agent", "scout").out) == expected
    assert cli("view", "moving", "--agent", "scout", "--json").json["methods"][0] == "travel"


def test_the_command_does_not_overwrite_the_model(cli, tmp_path):
    taems.save(load_model("moving"), tmp_path / "m.yaml")
    assert cli("view", "m.yaml", "--agent", "scout", "-o", "m.yaml").status == 2
    assert load_model(tmp_path / "m.yaml") == load_model("moving")
