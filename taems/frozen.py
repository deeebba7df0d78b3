"""The base of everything that a model or plan file holds: immutable, and strict about keys."""

from collections.abc import Mapping
from typing import Annotated, Any, NoReturn, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    model_validator,
)
from pydantic_core import PydanticCustomError

from taems.errors import did_you_mean

Value = TypeVar("Value")
Place = tuple[str | int, ...]

_NAME_KEYS = frozenset({"root", "agent", "from", "to", "name", "method", "task", "target"})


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


Name = Annotated[str, Field(min_length=1)]
Number = Annotated[float, PlainSerializer(_shortest, return_type=Any)]
NonNegative = Annotated[Number, Field(ge=0)]
Probability = Annotated[Number, Field(ge=0, le=1)]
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
        if data is None:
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


def _is_blank(key: str, value: object) -> bool:
    """Files are read as text, so that `null` can be a name; anywhere else it means no value."""
    spelt_null = isinstance(value, str) and value in ("null", "~")
    return value is None or (spelt_null and key not in _NAME_KEYS)
