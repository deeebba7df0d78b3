"""Streaming batches of episodes to a file or to standard output."""

import io
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO, Self, cast

import polars as pl
from polars.io.plugins import register_io_source

from taems.errors import TaemsError
from taems.files import FilePath, atomic_writer, file_errors
from taems.traces.batches import Batch
from taems.traces.data import Layout
from taems.traces.frames import event_frame, spelt, table_frame

Piece = bytes | pl.DataFrame

_FORMATS = {
    "": "csv",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
_GZIP_LEVEL = 3  # higher levels take several times as long on digits, to save a few percent
_CELLS_PER_ROW_GROUP = 1 << 21


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """Turns a batch into a piece of a file. It can be sent to other threads and processes."""

    methods: tuple[str, ...]
    agents: tuple[str, ...]
    layout: Layout
    format: str
    gzip: bool

    @classmethod
    def for_output(
        cls,
        output: FilePath,
        *,
        methods: Sequence[str],
        agents: Sequence[str] = (),
        layout: Layout = "events",
    ) -> Self:
        """Choose the format from the extension; `-` and a name without one get CSV."""
        name = Path(output).name.lower()
        gzip = name.endswith(".gz")
        format_ = _FORMATS.get(Path(name.removesuffix(".gz")).suffix)
        if format_ is None or (gzip and format_ == "parquet"):
            raise TaemsError(
                f"{output}: cannot tell the format: end the name with .csv, .tsv or .jsonl, "
                "with or without .gz, or with .parquet"
            )
        spreadsheet = format_ in ("csv", "tsv")
        return cls(
            methods=spelt(methods, layout, spreadsheet=spreadsheet),
            agents=spelt(agents, "events", spreadsheet=spreadsheet),
            layout=layout,
            format=format_,
            gzip=gzip,
        )

    def frame(self, batch: Batch) -> pl.DataFrame:
        """Return the rows of a batch."""
        if self.layout == "table":
            return table_frame(batch, self.methods)
        return event_frame(batch, self.methods, self.agents)

    def encode(self, batch: Batch) -> Piece:
        """Return a batch's part of the file. The batch that starts at episode 0 has the header."""
        frame = self.frame(batch)
        if self.format == "parquet":
            return frame
        buffer = io.BytesIO()
        # Gzip members that follow each other are one gzip file.
        packing: dict[str, Any] = {"compression": "gzip", "compression_level": _GZIP_LEVEL}
        packing = packing if self.gzip else {}
        if self.format == "jsonl":
            frame.write_ndjson(buffer, **packing)
        else:
            separator = "\t" if self.format == "tsv" else ","
            frame.write_csv(buffer, separator=separator, include_header=batch.first == 0, **packing)
        return buffer.getvalue()


def write_pieces(output: FilePath, encoder: Encoder, pieces: Iterable[Piece]) -> None:
    """Write pieces as they come. A file appears only once it is whole; `-` is standard output."""
    with file_errors(output, "write"), _open(output) as file:
        if encoder.format == "parquet":
            _write_parquet(file, cast(Iterator[pl.DataFrame], iter(pieces)))
        else:
            file.writelines(cast(Iterable[bytes], pieces))
        file.flush()


def _open(output: FilePath) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if os.fspath(output) == "-" else atomic_writer(output)


def _write_parquet(file: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    """Let Polars write in a thread of its own, so that signals and errors stay with this one."""
    first = next(frames)
    waiting: SimpleQueue[pl.DataFrame | None] = SimpleQueue()
    room = threading.Semaphore(2)

    def supply(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            room.release()
            yield frame

    def sink() -> None:
        rows = max(1024, _CELLS_PER_ROW_GROUP // first.width)
        try:
            register_io_source(supply, schema=first.schema).sink_parquet(file, row_group_size=rows)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).splitlines()[0]) from error

    with ThreadPoolExecutor(1) as thread:
        written = thread.submit(sink)
        try:
            for frame in chain([first], frames):
                while not (room.acquire(timeout=0.1) or written.done()):
                    pass
                if written.done():
                    break
                waiting.put(frame)
        finally:
            waiting.put(None)
    written.result()
