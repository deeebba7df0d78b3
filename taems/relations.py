"""Relations between nodes, and the resources that methods use."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from taems.distributions import Distribution, NonNegativeDistribution, bounds, pairs
from taems.errors import did_you_mean
from taems.evidence import Evidence
from taems.frozen import Carried, Frozen, Name, Number, invalid

RelationKind = Literal[
    "enables", "disables", "facilitates", "hinders", "consumes", "produces", "limits"
]
RELATION_KINDS: tuple[RelationKind, ...] = get_args(RelationKind)
NODE_RELATIONS = RELATION_KINDS[:4]
POWERS = ("quality_power", "duration_power", "cost_power")

_KINDS_THAT_TAKE = {
    "delay": NODE_RELATIONS,
    **dict.fromkeys(POWERS, ("facilitates", "hinders", "limits")),
    "proportional": ("facilitates", "hinders"),
    "amount": ("consumes", "produces"),
    "per_time_unit": ("consumes", "produces"),
}


class Resource(Frozen):
    """A level that methods lower and raise; outside its bounds, its limits are active."""

    kind: Literal["consumable", "non_consumable"]
    state: Number = 0
    depleted_at: Number = 0
    overloaded_at: Number | None = None
    ttaems: Carried = ""


class Relation(Frozen):
    """An effect of one node on another, of a method on a resource, or of a resource on a node."""

    kind: RelationKind
    source: Name = Field(alias="from")
    target: Name = Field(alias="to")
    delay: NonNegativeDistribution = 0
    quality_power: Distribution = 0
    duration_power: Distribution = 0
    cost_power: Distribution = 0
    proportional: bool = False
    amount: NonNegativeDistribution = 0
    per_time_unit: bool = False
    evidence: Evidence | None = None
    ttaems: Carried = ""

    @field_validator("kind", mode="before")
    @classmethod
    def _check_kind(cls, kind: Any) -> Any:
        if isinstance(kind, str) and kind not in RELATION_KINDS:
            known = RELATION_KINDS
            hint = did_you_mean(kind, known) or f"; the kinds are {', '.join(known)}"
            raise invalid(f"unknown relation {kind!r}{hint}")
        return kind

    @model_validator(mode="after")
    def _check_fields_suit_kind(self) -> Self:
        for field, kinds in _KINDS_THAT_TAKE.items():
            if getattr(self, field) and self.kind not in kinds:
                raise invalid(f"{self.kind} takes no {field}", field)
        for field in POWERS:
            power = getattr(self, field)
            unbounded = self.kind == "limits" and field != "quality_power"
            if bounds(power)[0] < 0 and not (unbounded and pairs(power) == ((-1, 1),)):
                raise invalid("a power must not be negative", field)
        return self

    def __str__(self) -> str:
        return f"{self.source} {self.kind} {self.target}"
