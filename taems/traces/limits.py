"""How much input the reader takes. Each limit is far above real use; docs/traces.md lists them."""

from taems.errors import TaemsError

MAX_BYTES = 16 << 30
MAX_COLUMNS = 100_000
MAX_CELLS = 2_000_000_000
# A small input may stand for only so much: past the allowance, growth is limited to a factor.
UNPACKED_ALLOWANCE, MAX_UNPACKING = 128 << 20, 200
CELL_ALLOWANCE, MAX_CELLS_PER_ENTRY = 20_000_000, 500


def check_cells(source: str, rows: int, columns: int, *, entries: int | None = None) -> None:
    """Refuse a table that is too large, or far larger than the `entries` that fill it."""
    cells = rows * columns
    if columns > MAX_COLUMNS:
        raise TaemsError(f"{source}: {columns:,} columns or methods; the limit is {MAX_COLUMNS:,}")
    if cells > MAX_CELLS:
        raise TaemsError(
            f"{source}: {rows:,} rows of {columns:,} columns or methods are past the limit of "
            f"{MAX_CELLS:,} cells; use a part of the log"
        )
    if entries is not None and cells > max(CELL_ALLOWANCE, MAX_CELLS_PER_ENTRY * entries):
        raise TaemsError(
            f"{source}: {rows:,} rows of {columns:,} columns or methods would be almost empty: "
            f"the limit is {MAX_CELLS_PER_ENTRY} cells for each event or byte of the input. "
            "Do the names of the methods hold ids?"
        )
