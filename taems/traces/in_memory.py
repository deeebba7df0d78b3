"""The columns of a Polars or pandas frame, a numpy array or a dictionary."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taems.errors import TaemsError, count_of
from taems.traces.names import folded
from taems.traces.sheet import Sheet

_CODED = "method", "agent"


def memory_sheet(data: Any, names: Sequence[str] | None) -> Sheet:
    """Return the columns of a Python object. Rows count from 0, or as a pandas index says."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return polars_sheet(data.lazy().collect(), "the frame", first=0)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _pandas_sheet(data)
    if isinstance(data, np.ndarray):
        return _sheet("the array", _array_columns(data, names))
    if isinstance(data, Mapping):
        return _sheet("the columns", list(data.items()))
    raise TaemsError(
        "traces must be a path, a pandas or Polars frame, a numpy array, a dictionary of columns "
        f"or a list of these, not {type(data).__name__}"
    )


def polars_sheet(frame: pl.DataFrame, source: str, *, first: int) -> Sheet:
    """Return the columns of a frame whose first row is called `first`."""
    return Sheet(
        source=source,
        headers=frame.columns,
        columns=[_simplified(column) for column in frame.get_columns()],
        places=range(first, first + len(frame)),
        place_kind="row",
    )


def with_coded_names(table: pl.LazyFrame) -> pl.LazyFrame:
    """Number methods and agents as they are read, so that their text is never all in memory."""
    return table.with_columns(
        pl.col(name).cast(pl.Categorical(pl.Categories.random()))
        for name, kind in table.collect_schema().items()
        if kind == pl.String and folded(name) in _CODED
    )


def _simplified(column: pl.Series) -> pl.Series:
    """Leave only numbers, times and text. Names of methods and agents may stay categorical."""
    if isinstance(column.dtype, pl.Categorical) and folded(column.name) in _CODED:
        return column.alias("")
    kind, column = column.dtype, column.alias("")  # Polars takes a name such as * for a pattern
    if kind.is_numeric() or kind.is_temporal() or kind in (pl.String, pl.Boolean):
        return column
    if isinstance(kind, pl.Categorical | pl.Enum | pl.Null):
        return column.cast(pl.String)
    if kind in (pl.Object, pl.Binary):
        return _from_objects(column.to_list())
    return pl.select(pl.when(column.is_not_null()).then(pl.lit("(nested values)"))).to_series()


def _array_columns(array: NDArray[Any], names: Sequence[str] | None) -> list[tuple[str, Any]]:
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim != 2 or not array.shape[1]:
        raise TaemsError(f"the array must have a row per episode, but its shape is {array.shape}")
    if names is None:
        names = [*(f"x{column}" for column in range(array.shape[1] - 1)), "quality"]
    if len(names) != array.shape[1]:
        raise TaemsError(
            f"the array has {array.shape[1]} columns, but {count_of(len(names), 'name')}"
        )
    return list(zip(names, array.T, strict=True))


def _pandas_sheet(frame: Any) -> Sheet:
    index = frame.index
    levels = [(n, index.get_level_values(n)) for n in index.names if n and n not in frame.columns]
    columns = [(name, _from_pandas(column)) for name, column in [*levels, *frame.items()]]
    sheet = _sheet("the frame", columns)
    if index.dtype.kind in "iu" and index.is_unique:
        sheet.places = index.to_numpy(np.int64)
    return sheet


def _from_pandas(column: Any) -> Any:
    """Go through numpy, because Polars would need pyarrow."""
    if column.dtype.kind == "M" and getattr(column.dtype, "tz", None):
        return column.array.tz_convert(None).to_numpy()
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    if column.dtype.kind == "f":
        return column.to_numpy(column.dtype.numpy_dtype, na_value=np.nan)
    try:
        codes, values = column.factorize()
    except TypeError:  # cells such as lists
        return _from_objects(column.tolist())
    return _from_objects([*values, None]).gather(codes)


def _sheet(source: str, named: Sequence[tuple[Any, Any]]) -> Sheet:
    columns = [_series(source, name, values) for name, values in named]
    if len({len(column) for column in columns}) > 1:
        raise TaemsError(f"{source}: they differ in length")
    return Sheet(
        source=source,
        headers=[str(name) for name, _ in named],
        columns=columns,
        places=range(len(columns[0]) if columns else 0),
        place_kind="row",
    )


def _series(source: str, name: object, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return _simplified(values)
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim != 1:
        raise TaemsError(f"{source}: column {name!r} must have one value for each row")
    if np.ma.is_masked(values):
        return _from_objects(values.tolist())
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[ns]"))
    if array.dtype.kind in "fiub" and array.dtype.isnative and array.itemsize <= 8:
        return pl.Series(np.array(array))  # a copy: the caller may go on to change theirs
    return _from_objects(array.tolist())


def _from_objects(values: Sequence[object]) -> pl.Series:
    def text(value: object) -> str | None:
        if value is None or (isinstance(value, float) and np.isnan(value)):
            return None
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    return pl.Series([text(value) for value in values], dtype=pl.String)
