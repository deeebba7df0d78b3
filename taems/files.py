"""Writing files so that a reader sees the old one or the whole new one, never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from taems.errors import TaemsError

FilePath = str | os.PathLike[str]


@contextmanager
def file_errors(path: FilePath, action: str) -> Iterator[None]:
    """Turn the system's refusal to read or write a file into our own error."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TaemsError(f"{path}: cannot {action} it: {error.strerror or error}") from error


def check_output(path: FilePath, *inputs: object) -> None:
    """Refuse, before any long work, an output that cannot be written or is also an input."""
    target = Path(path)
    with file_errors(path, "write"):
        if target.is_dir():
            raise TaemsError(f"{path}: cannot write it: it is a folder")
        if not target.parent.is_dir():
            raise TaemsError(f"{path}: cannot write it: there is no folder {target.parent}")
        changed = [target] if target.exists() else []
        if not _is_stream(target):  # the new file is made beside the old one
            changed.append(target.resolve().parent)
        if not all(os.access(place, os.W_OK) for place in changed):
            raise TaemsError(f"{path}: cannot write it: permission denied")
        for source in inputs:
            named = isinstance(source, str | os.PathLike) and os.path.exists(source)
            if named and target.is_file() and target.samefile(str(source)):
                raise TaemsError(f"{path}: this is also an input; choose another output")


def _is_stream(path: FilePath) -> bool:
    """A pipe or a device has no old content to protect, and cannot be replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def atomic_writer(path: FilePath) -> Iterator[BinaryIO]:
    """Open a hidden file that replaces `path` once the block has ended without an error."""
    check_output(path)
    with file_errors(path, "write"):
        if _is_stream(path):
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_writer(path) as file:
        file.write(text.encode())
