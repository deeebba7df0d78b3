"""Learn how a team of agents earns quality, and plan with what was learned.

Names load on first use, so that importing the package is quick and has no side effects.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coordination.gpgp.policy import GpgpPolicy as GpgpPolicy
    from coordination.greedy import GreedyPolicy as GreedyPolicy
    from coordination.result import ScheduleResult as ScheduleResult
    from coordination.scheduling import schedule as schedule
    from coordination.views import View as View
    from coordination.views import view as view
    from learners.regressor import StructureRegressor as StructureRegressor
    from learners.result import LearnResult as LearnResult
    from learners.result import NotWrittenError as NotWrittenError
    from learners.suggestion.result import Suggestion as Suggestion
    from learners.suggestion.suggesting import suggest as suggest
    from simulator.generation import generate as generate
    from simulator.policies import BatchPolicy as BatchPolicy
    from simulator.python_policy import Observation as Observation
    from simulator.python_policy import Wait as Wait
    from simulator.result import SimulationResult as SimulationResult
    from simulator.simulation import simulate as simulate
    from taems.checking import CheckResult as CheckResult
    from taems.checking import check as check
    from taems.comparison import Comparison as Comparison
    from taems.comparison import compare as compare
    from taems.drawing.pictures import Shown as Shown
    from taems.drawing.pictures import show as show
    from taems.drawing.pictures import to_svg as to_svg
    from taems.errors import TaemsError as TaemsError
    from taems.evaluation import evaluate as evaluate
    from taems.expression import from_expression as from_expression
    from taems.expression import to_expression as to_expression
    from taems.formats.conversion import Conversion as Conversion
    from taems.formats.conversion import convert as convert
    from taems.formats.loading import load as load
    from taems.formats.loading import load_model as load_model
    from taems.formats.loading import load_plan as load_plan
    from taems.formats.loading import save as save
    from taems.formats.schemas import schema as schema
    from taems.formats.yaml_files import from_yaml as from_yaml
    from taems.formats.yaml_files import to_yaml as to_yaml
    from taems.graph import to_networkx as to_networkx
    from taems.model import Method as Method
    from taems.model import Model as Model
    from taems.model import Outcome as Outcome
    from taems.model import Task as Task
    from taems.plan import Commitment as Commitment
    from taems.plan import Plan as Plan
    from taems.plan import Step as Step
    from taems.relations import Relation as Relation
    from taems.relations import Resource as Resource
    from taems.traces.data import Traces as Traces
    from taems.traces.options import ReadOptions as ReadOptions
    from taems.traces.reading import read_traces as read_traces
    from taems_cli.learning import learn as learn

_NAMES = {
    "coordination.gpgp.policy": ("GpgpPolicy",),
    "coordination.greedy": ("GreedyPolicy",),
    "coordination.result": ("ScheduleResult",),
    "coordination.scheduling": ("schedule",),
    "coordination.views": ("View", "view"),
    "learners.regressor": ("StructureRegressor",),
    "learners.result": ("LearnResult", "NotWrittenError"),
    "learners.suggestion.result": ("Suggestion",),
    "learners.suggestion.suggesting": ("suggest",),
    "simulator.generation": ("generate",),
    "simulator.policies": ("BatchPolicy",),
    "simulator.python_policy": ("Observation", "Wait"),
    "simulator.result": ("SimulationResult",),
    "simulator.simulation": ("simulate",),
    "taems.checking": ("CheckResult", "check"),
    "taems.comparison": ("Comparison", "compare"),
    "taems.drawing.pictures": ("Shown", "show", "to_svg"),
    "taems.errors": ("TaemsError",),
    "taems.evaluation": ("evaluate",),
    "taems.expression": ("from_expression", "to_expression"),
    "taems.formats.conversion": ("Conversion", "convert"),
    "taems.formats.loading": ("load", "load_model", "load_plan", "save"),
    "taems.formats.schemas": ("schema",),
    "taems.formats.yaml_files": ("from_yaml", "to_yaml"),
    "taems.graph": ("to_networkx",),
    "taems.model": ("Method", "Model", "Outcome", "Task"),
    "taems.plan": ("Commitment", "Plan", "Step"),
    "taems.relations": ("Relation", "Resource"),
    "taems.traces.data": ("Traces",),
    "taems.traces.options": ("ReadOptions",),
    "taems.traces.reading": ("read_traces",),
    "taems_cli.learning": ("learn",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
# help(taems) and a star import load every listed name, and must work without scikit-learn.
__all__ = sorted(_HOMES.keys() - {"StructureRegressor"})


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'taems' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
