"""How two models differ."""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

from taems.differences.amounts import Tolerance
from taems.differences.methods import MethodDifferences
from taems.differences.relations import relation_differences, resource_differences
from taems.differences.structure import Alignment
from taems.errors import TaemsError, count_of
from taems.formats.loading import ModelSource, load_model, source_name

_SHOWN = 12  # of each kind


class Difference(NamedTuple):
    """One way in which two models differ; `kind` is its heading, such as `relations`."""

    kind: str
    text: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    same_structure
        Whether the two have one canonical expression.
    notes
        What was passed over: sampling error, and fields that a learned model leaves out.
    """

    sources: tuple[str, str]
    same_structure: bool
    differences: tuple[Difference, ...]
    notes: tuple[str, ...]

    @property
    def same(self) -> bool:
        """Whether there is no difference of any kind."""
        return not self.differences

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "same": self.same,
            "same_structure": self.same_structure,
            "differences": [f"{kind}: {text}" for kind, text in self.differences],
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        structure = "The same structure" if self.same_structure else "Different structures"
        found = "no differences" if self.same else count_of(len(self.differences), "difference")
        lines = [f"First: {self.sources[0]}; second: {self.sources[1]}", f"{structure}; {found}."]
        for kind, group in itertools.groupby(self.differences, lambda found: found.kind):
            texts = [f"  {text}" for _, text in group]
            lines += [f"{kind.capitalize()}:", *texts[:_SHOWN]]
            if len(texts) > _SHOWN:
                lines.append(f"  and {len(texts) - _SHOWN:,} more; --json lists them all")
        return "\n".join([*lines, *self.notes])


def compare(
    first: ModelSource, second: ModelSource, *, tolerance: float | None = None
) -> Comparison:
    """List how two models differ. Methods are matched by name, and tasks by what is under them.

    Parameters
    ----------
    tolerance
        Numbers within this share of each other count as equal. The default is 0, unless a model
        was learned: then it is the sampling error of the episodes that it was learned from.
    """
    if tolerance is not None and not 0 <= tolerance < 1:
        raise TaemsError(f"the tolerance is a share, at least 0 and below 1, not {tolerance:g}")
    models = load_model(first), load_model(second)
    allowed, alignment = Tolerance.between(*models, tolerance), Alignment(*models)
    methods = MethodDifferences(*models, allowed)
    found = {
        "structure": alignment.differences,
        "methods": methods.presence(),
        "relations": relation_differences(*models, alignment, allowed),
        "windows": methods.windows(),
        "resources": resource_differences(*models, allowed),
        "agents": methods.agents(),
        "distributions": methods.distributions(),
    }
    differences = tuple(Difference(kind, text) for kind, texts in found.items() for text in texts)
    return Comparison(
        sources=(source_name(first), source_name(second)),
        same_structure=alignment.same,
        differences=differences,
        notes=tuple(methods.notes),
    )
