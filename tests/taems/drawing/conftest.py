import pytest

from taems.model import Model
from taems.plan import Plan


@pytest.fixture
def model():
    return Model(
        root="move",
        tasks={
            "move": {"qaf": "min", "subtasks": ["travel", "choose"], "deadline": 40},
            "choose": {"qaf": "max", "subtasks": ["see_a", "see_b", "travel"]},
        },
        methods={
            "travel": {"agent": "driver", "quality": 10, "duration": [[4, 0.75], [8, 0.25]]},
            "see_a": {"agent": ["scout", "driver"], "quality": {"uniform": [2, 9]}},
            "see_b": {
                "agent": "scout",
                "duration": 3,
                "outcomes": [
                    {"probability": 0.9, "quality": 8},
                    {"probability": 0.1, "quality": 0},
                ],
            },
            "phone": {},
        },
        resources={"fuel": {"kind": "consumable", "state": 5}},
        relations=[
            {"kind": "enables", "from": "phone", "to": "choose", "delay": 1},
            {"kind": "facilitates", "from": "see_a", "to": "see_b", "quality_power": 0.25},
            {"kind": "consumes", "from": "travel", "to": "fuel", "amount": 2},
        ],
    )


@pytest.fixture
def plan():
    return Plan(
        deadline=40,
        expected_quality=7.9,
        agents={
            "driver": [{"method": "travel", "finish": 10}],
            "scout": [
                {"method": "see_a", "start": 10, "finish": 30, "after": ["travel"]},
                {"method": "see_b", "start": 30},
            ],
        },
        commitments=[
            {"kind": "deadline", "from": "driver", "to": "scout", "task": "travel", "by": 20}
        ],
    )


@pytest.fixture
def chain():
    """Make a model in which each task holds one method and the next task."""

    def make(depth):
        tasks = {f"t{i}": {"qaf": "sum", "subtasks": [f"m{i}", f"t{i + 1}"]} for i in range(depth)}
        methods = {name: {} for name in [*(f"m{i}" for i in range(depth)), f"t{depth}"]}
        return Model(root="t0", tasks=tasks, methods=methods)

    return make
