"""Learn how a team of agents earns quality, and plan with what was learned.

Names load on first use, so that importing the package is quick and has no side effects.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from taems.errors import TaemsError as TaemsError
    from taems.evaluation import evaluate as evaluate
    from taems.expression import from_expression as from_expression
    from taems.expression import to_expression as to_expression
    from taems.model import Method as Method
    from taems.model import Model as Model
    from taems.model import Outcome as Outcome
    from taems.model import Task as Task
    from taems.plan import Plan as Plan
    from taems.relations import Relation as Relation
    from taems.relations import Resource as Resource
    from taems.traces.data import Traces as Traces

_NAMES = {
    "taems.errors": ("TaemsError",),
    "taems.evaluation": ("evaluate",),
    "taems.expression": ("from_expression", "to_expression"),
    "taems.model": ("Method", "Model", "Outcome", "Task"),
    "taems.plan": ("Plan",),
    "taems.relations": ("Relation", "Resource"),
    "taems.traces.data": ("Traces",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'taems' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
