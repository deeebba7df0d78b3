"""From a file or standard input to its columns, whichever format it has."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Collection
from typing import IO

import charset_normalizer
import polars as pl

from taems.errors import TaemsError
from taems.files import FilePath, file_errors
from taems.traces import limits
from taems.traces.delimited import read_delimited
from taems.traces.in_memory import polars_sheet
from taems.traces.json_lines import read_json
from taems.traces.options import ReadOptions
from taems.traces.sheet import Sheet

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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
_LONE_RETURN = re.compile(rb"\r[^\n]")
_BLOCK = 1 << 24


def file_sheet(path: FilePath, known: Collection[str], options: ReadOptions) -> Sheet:
    """Read a local file, or standard input for `-`. Its content tells its format."""
    source = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    with file_errors(source, "read"):
        if os.fspath(path) == "-":
            data = _read_up_to(sys.stdin.buffer, source)
        else:
            with open(path, "rb") as file:
                _check_size(os.fstat(file.fileno()).st_size, source)
                if file.peek(4)[:4] == b"PAR1" and file.seekable():
                    return _parquet_sheet(file, source)
                data = file.read() if os.path.isfile(path) else _read_up_to(file, source)
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, source)
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return _parquet_sheet(io.BytesIO(data), source)
    for start, kind in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise TaemsError(f"{source}: this is {kind}; save it as CSV or Parquet")
    data, encoding = _as_utf8(data, source, options.get("encoding"))
    if not re.search(rb"\S", data):
        raise TaemsError(f"{source}: it is empty")
    if _LONE_RETURN.search(data, 0, _BLOCK):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if _STARTS_AS_JSON.match(data) or _JSON_NAME.search(source):
        sheet = read_json(data, source)
    else:
        sheet = read_delimited(data, source, known, options)
    if not encoding.startswith(("utf", "ascii")) and not options.get("encoding"):
        sheet.note(f"read as {encoding}; if names look wrong, give --encoding")
    return sheet


def _check_size(size: int, source: str) -> None:
    if size > limits.MAX_BYTES:
        raise TaemsError(
            f"{source}: it is past the limit of {limits.MAX_BYTES >> 30} GiB; split it into several"
        )


def _read_up_to(stream: IO[bytes] | gzip.GzipFile, source: str, packed: int | None = None) -> bytes:
    buffer = io.BytesIO()
    while block := stream.read(_BLOCK):
        buffer.write(block)
        _check_size(buffer.tell(), source)
        if packed and buffer.tell() > max(limits.UNPACKED_ALLOWANCE, limits.MAX_UNPACKING * packed):
            raise TaemsError(
                f"{source}: it unpacks to more than {limits.MAX_UNPACKING} times its size, which "
                "is the limit; if you trust it, unpack it first"
            )
    return buffer.getvalue()


def _unpacked(data: bytes, source: str) -> bytes:
    try:
        return _read_up_to(gzip.GzipFile(fileobj=io.BytesIO(data)), source, len(data))
    except (OSError, EOFError, zlib.error) as error:
        raise TaemsError(f"{source}: the gzip file is damaged or cut short: {error}") from error


def _as_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, str]:
    if not encoding:
        match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
        if match is None:
            raise TaemsError(f"{source}: it is not text in a usual encoding; give --encoding")
        encoding = match.encoding
        if encoding == "utf_8":
            return data.removeprefix(codecs.BOM_UTF8), encoding
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except (LookupError, UnicodeError) as error:
        raise TaemsError(f"{source}: cannot read it as {encoding}: {error}") from error


def _parquet_sheet(file: IO[bytes], source: str) -> Sheet:
    try:
        table = pl.scan_parquet(file)
        rows = table.select(pl.len()).collect().item()
        limits.check_cells(source, rows, len(table.collect_schema()))
        frame = table.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise TaemsError(f"{source}: the Parquet file is damaged or cut short: {cause}") from error
    return polars_sheet(frame, source, first=1)
