"""Users' names as they are shown to people."""

import re

# Control codes, line separators, direction overrides, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""Return one line in which such characters are spelt out, as in `\x1b`, and so do nothing."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], text)
