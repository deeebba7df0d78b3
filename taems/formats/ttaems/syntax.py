"""The bracketed forms that every dialect is made of."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import lark

from taems.formats.limits import MAX_NESTING, MAX_NODES, MAX_VALUES

# Most forms hold only words. Taking each of those as one token makes parsing four times as fast.
_GRAMMAR = r"""
start: form*
form: FLAT | OPEN (WORDS | form)* _CLOSE
FLAT.2: /\([^()]*\)\s*/
OPEN: /\([^()]*/
WORDS: /[^()]+/
_CLOSE: /\)\s*/
"""
_COMMENT = re.compile(r";.*|^[ \t]*%.*", re.MULTILINE)
_NODE = re.compile(r"\(\s*spec_(?:task|method|(?:non_)?consumable)", re.IGNORECASE)
_VALUE = re.compile(r"\([^\s(),]*|[^\s(),]+")
_SPELLINGS = {
    "spec_uses": "spec_consumes",
    "method_is_non_local": "nonlocal",
    "release_time": "earliest_start_time",
    "arival_time": "arrival_time",
}


class FormError(Exception):
    """A fault at a line of the text. Whoever knows the file's name turns it into a message."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


@dataclass(slots=True)
class Form:
    """`(head item ...)`, where an item is a word or a form."""

    head: str
    items: list["str | Form"]
    line: int = 0

    @property
    def key(self) -> str:
        """The head in its usual spelling."""
        return _usual_spelling(self.head)

    @property
    def words(self) -> list[str]:
        """The items, which must all be words."""
        if not self.is_flat:
            raise FormError(self.line, f"({self.head} ...) holds a form; is a ) missing?")
        return self.items  # type: ignore[return-value]

    @property
    def word(self) -> str:
        """The only item."""
        if len(words := self.words) != 1:
            raise FormError(self.line, f"({self.head} ...) takes one word, not {len(words)}")
        return words[0]

    @property
    def forms(self) -> list["Form"]:
        """The items, which must all be forms."""
        for item in self.items:
            if isinstance(item, str):
                raise FormError(self.line, f"in ({self.head} ...), expected ( before {item[:40]!r}")
        return self.items  # type: ignore[return-value]

    @property
    def is_flat(self) -> bool:
        """Whether it holds no form."""
        return Form not in map(type, self.items)

    def __str__(self) -> str:
        return f"({' '.join([self.head, *map(str, self.items)])})"

    def lines(self, indent: str = "") -> str:
        """Return it as a file shows it, with each inner form on a line of its own."""
        if self.is_flat:
            return f"{indent}{self}\n"
        inner = indent + "   "
        body = (i.lines(inner) if isinstance(i, Form) else f"{inner}{i}\n" for i in self.items)
        return f"{indent}({self.head}\n{''.join(body)}{indent})\n"


def parse(text: str) -> list[Form]:
    """Return the forms at the top level of a text."""
    text = _COMMENT.sub("", re.sub("\r\n?", "\n", text))
    if macro := re.search(r"^[ \t]*(#\w*)", text, re.MULTILINE):
        raise FormError(
            _line_of(macro), f"{macro[1][:40]} is a PTAEMS macro; expand the file first"
        )
    _check_size(text)
    forms: Any = _parser().parse(text)
    return list(forms)


def _check_size(text: str) -> None:
    """Counting is much quicker than parsing, so a file past a limit is refused first."""
    for pattern, limit, noun in ((_NODE, MAX_NODES, "nodes"), (_VALUE, MAX_VALUES, "values")):
        if len(text) > limit and (extra := next(islice(pattern.finditer(text), limit, None), None)):
            raise FormError(_line_of(extra), f"over the limit of {limit:,} {noun}")


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


@functools.lru_cache(maxsize=1000)
def _usual_spelling(head: str) -> str:
    key = head.lower().replace("-", "_")
    return _SPELLINGS.get(key, key)


class _Brackets(lark.lark.PostLex):
    """Finds what the parser would refuse, and says it in a user's terms."""

    def process(self, stream: Iterator[lark.Token]) -> Iterator[lark.Token]:
        opened: list[int] = []
        for token in stream:
            line = token.line or 1
            if token.type == "OPEN":
                opened.append(line)
                if len(opened) > MAX_NESTING:
                    raise FormError(line, f"nested deeper than the limit of {MAX_NESTING} levels")
            elif token.type == "_CLOSE":
                if not opened:
                    raise FormError(line, "a ) that closes nothing")
                opened.pop()
            elif token.type == "WORDS" and not opened:
                if token.isspace():
                    continue
                line += token[: len(token) - len(token.lstrip())].count("\n")
                raise FormError(line, f"expected ( before {token.split()[0][:40]!r}")
            yield token
        if opened:
            raise FormError(opened[0], "this ( is never closed")


class _Builder(lark.Transformer[lark.Token, list[Form]]):
    def start(self, forms: list[Form]) -> list[Form]:
        return forms

    def form(self, parts: list[Any]) -> Form:
        head, *items = parts[0][1:].rstrip().removesuffix(")").split() or [""]
        for part in parts[1:]:
            items += [part] if isinstance(part, Form) else part.split()
        return Form(head, items, parts[0].line)


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(
        _GRAMMAR, parser="lalr", lexer="basic", postlex=_Brackets(), transformer=_Builder()
    )
