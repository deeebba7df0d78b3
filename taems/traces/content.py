"""A file's content as UTF-8, left on disk where it already is that."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from taems.errors import TaemsError

# Given every code page, detection takes most short Western files for something else.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK = 1 << 18


@dataclass(frozen=True)
class Content:
    """Bytes that can be read again and again, one pass at a time."""

    _file: BinaryIO

    def __len__(self) -> int:
        return self._file.seek(0, io.SEEK_END)

    def rewound(self) -> BinaryIO:
        """Return the file, at its start."""
        self._file.seek(0)
        self._file.flush()  # moves the system's position too, which is what Polars sees
        return self._file

    def head(self) -> bytes:
        """Return the first block."""
        return self.rewound().read(_BLOCK)

    def ends_with_newline(self) -> bool:
        """Tell whether the last line is ended."""
        self._file.seek(-1, io.SEEK_END)
        return self._file.read(1) == b"\n"

    def blocks(self, first_line: int = 1) -> Iterator[bytes]:
        """Yield the content in pieces of whole lines, small enough for the cache."""
        file = self.rewound()
        for _ in range(first_line - 1):
            file.readline()
        while block := file.read(_BLOCK):
            yield block + file.readline()

    def count(self, *patterns: bytes) -> list[int]:
        """Return how often each pattern occurs, several times quicker than `bytes.count`."""
        counts = [0] * len(patterns)
        for block in self.blocks():
            codes = np.frombuffer(block + bytes(max(map(len, patterns))), np.uint8)
            for place, pattern in enumerate(patterns):
                found = codes[: len(block)] == pattern[0]
                for shift, code in enumerate(pattern[1:], 1):
                    found &= codes[shift : shift + len(block)] == code
                counts[place] += int(np.count_nonzero(found))
        return counts


def as_utf8(file: BinaryIO, source: str, encoding: str | None) -> tuple[Content, str]:
    """Return a file as UTF-8 whose lines end in a line feed, and the encoding that it had."""
    text = Content(file)
    if encoding or not all(map(_is_plain_utf8, text.blocks())):
        decoded, encoding = _decoded(text.rewound().read(), source, encoding)
        text = Content(io.BytesIO(decoded.removeprefix("\ufeff").encode()))
    if text.head().count(b"\r") > 2 * text.head().count(b"\n"):
        data = text.rewound().read()
        text = Content(io.BytesIO(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")))
    return text, encoding or "utf_8"


def _is_plain_utf8(block: bytes) -> bool:
    """Tell whether Polars can take this as it is, which spares a large file two copies."""
    intact = block.isascii() or block.decode(errors="ignore").encode() == block
    return intact and b"\0" not in block and not block.startswith(codecs.BOM_UTF8)


def _decoded(data: bytes, source: str, encoding: str | None) -> tuple[str, str]:
    from charset_normalizer import from_bytes

    if not encoding:
        match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        if match is None:
            raise TaemsError(f"{source}: it is not text in a usual encoding; give --encoding")
        encoding = match.encoding
    try:
        return data.decode(encoding), encoding
    except (LookupError, UnicodeError) as error:
        raise TaemsError(f"{source}: cannot read it as {encoding}: {error}") from error
