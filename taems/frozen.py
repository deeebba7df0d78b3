"""The base of everything that a model or plan file holds: immutable, and strict about keys."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, Self, TypeVar, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from taems.collector import collection_paused
from taems.errors import did_you_mean

if TYPE_CHECKING:
    from taems.model import Model
    from taems.plan import Plan

Value = TypeVar("Value")
Place = tuple[str | int, ...]

_NULLS = ("null", "Null", "NULL", "~")
_NAME_KEYS = frozenset(
    {"root", "agent", "from", "source", "to", "target", "name", "method", "task"}
)


class FrozenDict(dict[str, Value]):
    """A dict that refuses changes, and still pickles and serialises as one."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("models are immutable; use replace() to get a changed copy")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def _shortest(number: float) -> float:
    return int(number) if float(number).is_integer() and abs(number) < 1e15 else number


# Other YAML readers, such as an editor's, take the names `12`, `no` and `null` for other types.
_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean", "null"]})

Name = Annotated[str, Field(min_length=1), _ANY_SCALAR]
Number = Annotated[float, PlainSerializer(_shortest, return_type=Any)]
NonNegative = Annotated[Number, Field(ge=0)]
Probability = Annotated[Number, Field(ge=0, le=1)]
Carried = Annotated[str, Field(description="TTAEMS text that is kept for export and not acted on.")]
Many = Annotated[tuple[Value, ...], Field(fail_fast=True)]  # only the first fault is ever reported
ByName = Annotated[Mapping[Name, Value], AfterValidator(FrozenDict)]


def invalid(message: str, *place: str | int) -> PydanticCustomError:
    """Return a validation error that points at `place`, below the value being validated."""
    return PydanticCustomError("invalid", "{message}", {"place": place, "message": message})


class Frozen(BaseModel):
    """An immutable record in which an unknown key is an error and a blank one is absent."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks_and_check_keys(cls, data: Any) -> Any:
        if _is_blank("", data):
            return {}
        if not isinstance(data, dict):
            return data
        fields = cls.__pydantic_fields__
        for key in data:
            if key not in fields:
                known = [field.alias or name for name, field in fields.items()]
                if key not in known:
                    hint = did_you_mean(str(key), known) or f"; the keys are {', '.join(known)}"
                    raise invalid(f"unknown key {key!r}{hint}", key)
        return {key: value for key, value in data.items() if not _is_blank(key, value)}

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with some fields changed."""
        kept = {name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**kept | changes)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return an unvalidated copy, without what was cached for the old values."""
        copy = super().model_copy(update=update, deep=deep)
        for name in copy.__dict__.keys() - self.__pydantic_fields__.keys():
            del copy.__dict__[name]
        return copy


class Document(Frozen):
    """What a whole file holds. It prints as an outline, and draws itself in a notebook."""

    @classmethod
    def model_validate(cls, obj: Any, **options: Any) -> Self:
        """Return plain data as a validated document."""
        with collection_paused():
            return super().model_validate(obj, **options)

    def __str__(self) -> str:
        from taems.drawing.outline import outline

        return outline(cast("Model | Plan", self))

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from taems.drawing.pictures import notebook_view

        return notebook_view(cast("Model | Plan", self))


def _is_blank(key: str, value: object) -> bool:
    """Files are read as text, so that `null` can be a name; anywhere else it means no value."""
    spelt_null = isinstance(value, str) and value in _NULLS
    return value is None or (spelt_null and key not in _NAME_KEYS)
