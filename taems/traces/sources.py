"""From a file or standard input to its columns, whichever format it has."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Collection
from contextlib import nullcontext
from typing import BinaryIO

import polars as pl

from taems.errors import TaemsError
from taems.files import FilePath, file_errors
from taems.traces import limits
from taems.traces.content import Content, as_utf8
from taems.traces.delimited import read_delimited
from taems.traces.in_memory import polars_sheet, with_coded_names
from taems.traces.json_lines import read_json
from taems.traces.options import ReadOptions
from taems.traces.sheet import Sheet

_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"\xfd7zXZ": "packed with xz",
    b"BZh91AY": "packed with bzip2",
    b"ARROW1": "an Arrow file",
}
_STARTS_AS_JSON = re.compile(rb'\s*(\[\s*)?\{\s*("|\})')
_JSON_NAME = re.compile(r"\.(jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_BLOCK = 1 << 20


def file_sheet(path: FilePath, known: Collection[str], options: ReadOptions) -> Sheet:
    """Read a local file, or standard input for `-`. Its content tells its format."""
    piped = os.fspath(path) == "-"
    source = "standard input" if piped else os.fspath(path)
    with (
        file_errors(source, "read"),
        nullcontext(sys.stdin.buffer) if piped else open(path, "rb") as stream,
    ):
        file = stream if not piped and os.path.isfile(path) else _in_memory(stream, source)
        _check_size(len(Content(file)), source)
        if Content(file).head().startswith(b"\x1f\x8b"):
            file = _unpacked(Content(file).rewound(), source)
        head = Content(file).head()
        if head.startswith(b"PAR1\x15") or source.lower().endswith(".parquet"):
            return _parquet_sheet(Content(file), source)
        for start, kind in _OTHER_FORMATS.items():
            if head.startswith(start):
                raise TaemsError(f"{source}: this is {kind}; save it as CSV or Parquet")
        return _text_sheet(file, source, known, options)


def _text_sheet(file: BinaryIO, source: str, known: Collection[str], options: ReadOptions) -> Sheet:
    text, encoding = as_utf8(file, source, options.get("encoding"))
    if all(block.isspace() for block in text.blocks()):
        raise TaemsError(f"{source}: it is empty")
    if _STARTS_AS_JSON.match(text.head()) or _JSON_NAME.search(source):
        sheet = read_json(text, source)
    else:
        sheet = read_delimited(text, source, known, options)
    if not encoding.startswith(("utf", "ascii")) and not options.get("encoding"):
        sheet.note(f"read as {encoding}; if names look wrong, give --encoding")
    return sheet


def _check_size(size: int, source: str) -> None:
    if size > limits.MAX_BYTES:
        raise TaemsError(
            f"{source}: it is past the limit of {limits.MAX_BYTES >> 30} GiB; split it into several"
        )


def _in_memory(stream: BinaryIO, source: str) -> BinaryIO:
    buffer = io.BytesIO()
    while buffer.write(stream.read(_BLOCK)):
        _check_size(buffer.tell(), source)
    return buffer


def _unpacked(file: BinaryIO, source: str) -> BinaryIO:
    buffer, stream = io.BytesIO(), gzip.GzipFile(fileobj=file, mode="rb")
    try:
        while buffer.write(stream.read(_BLOCK)):
            _check_size(buffer.tell(), source)
            if buffer.tell() > max(limits.UNPACKED_ALLOWANCE, limits.MAX_UNPACKING * file.tell()):
                raise TaemsError(
                    f"{source}: it unpacks to more than {limits.MAX_UNPACKING} times its size, "
                    "which is the limit; if you trust it, unpack it first"
                )
    except (OSError, EOFError, zlib.error) as error:
        raise TaemsError(f"{source}: the gzip file is damaged or cut short: {error}") from error
    return buffer


def _parquet_sheet(content: Content, source: str) -> Sheet:
    size = len(content)
    try:
        table = pl.scan_parquet(content.rewound())
        rows = table.select(pl.len()).collect().item()
        limits.check_cells(source, rows, len(table.collect_schema()), entries=size)
        frame = with_coded_names(table).collect(engine="streaming")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise TaemsError(f"{source}: the Parquet file is damaged or cut short: {cause}") from error
    return polars_sheet(frame, source, first=1)
