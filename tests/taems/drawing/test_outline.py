import re

from taems.drawing.outline import outline
from taems.model import Model

MODEL = """\
2 tasks, 4 methods, 3 relations, 1 resource

move: min  (deadline 40)
├─ travel  (by driver, quality 10, duration ~5)
└─ choose: max
   ├─ see_a  (by scout or driver, quality ~5.5)
   ├─ see_b  (by scout, quality ~7.2, duration 3)
   └─ travel  (see above)

phone  (adds no quality)

resource fuel  (consumable, state 5, depleted at 0)

phone enables choose  (delay 1)
see_a facilitates see_b  (quality power 0.25)
travel consumes fuel  (amount 2)"""

PLAN = """\
2 agents, 3 steps, deadline 40, expected quality 7.9

driver
  0 to 10  travel

scout
  10 to 30  see_a  (after travel)
  from 30   see_b

driver promises scout to do travel by 20"""


def test_model(model):
    assert str(model) == MODEL


def test_plan(plan):
    assert str(plan) == PLAN


def test_deep_model_keeps_short_lines_and_every_node(chain):
    model = chain(2000)
    text = outline(model)
    assert max(map(len, text.splitlines())) < 80
    assert set(re.findall(r"\b[mt]\d+", text)) == set(model.nodes)


def test_shared_subtasks_are_not_expanded_again():
    levels = [[f"a{i}", f"b{i}"] for i in range(61)]
    tasks = {t: {"qaf": "max", "subtasks": levels[i + 1]} for i in range(60) for t in levels[i]}
    model = Model(root=levels[0], tasks=tasks, methods={name: {} for name in levels[-1]})
    assert len(outline(model).splitlines()) < 400


def test_a_name_cannot_steer_the_terminal_or_start_a_line():
    name = "\x1b[2Ja\nb\u202e"
    assert outline(Model(root=name, methods={name: {}})).endswith("\n" + r"\x1b[2Ja\nb\u202e")
