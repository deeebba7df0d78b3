"""From one file format to another."""

import os
from dataclasses import dataclass
from typing import Any

from taems.files import FilePath, check_output
from taems.formats.loading import ModelSource, format_of, load, save, source_name
from taems.model import Model
from taems.plan import Plan


@dataclass(frozen=True, kw_only=True, repr=False)
class Conversion:
    """What `convert` wrote. `approximations` names what the format could not say exactly."""

    content: Model | Plan
    output: str
    format: str
    approximations: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        approximations = list(self.approximations)
        return {"output": self.output, "format": self.format, "approximations": approximations}

    def __repr__(self) -> str:
        lines = [f"Wrote {self.output} as {self.format.upper()}: {self.content.size}."]
        if self.approximations:
            lines.append("Approximated, with the originals kept in spec_attributes:")
        return "\n".join([*lines, *(f"  {change}" for change in self.approximations)])


def convert(
    source: ModelSource | Plan, output: FilePath, *, approximate: bool = False
) -> Conversion:
    """Read a model in any format, and write it as the extension of `output` says.

    Parameters
    ----------
    approximate
        Write the nearest thing to what TTAEMS cannot say, instead of refusing it.
    """
    check_output(output, source)
    written_as = format_of(output)
    content = source if isinstance(source, Model | Plan) else load(source)
    changed = save(content, output, approximate=approximate, source=source_name(source))
    return Conversion(
        content=content, output=os.fspath(output), format=written_as, approximations=changed
    )
