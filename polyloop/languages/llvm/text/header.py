"""What the text that declares or defines a function says, parsed once."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from polyloop.languages.llvm.text import attributes, syntax
from polyloop.languages.llvm.text.attributes import Attributes

_CONVENTION = re.compile(r"\b(?:\w+cc|cc ?\d+)\b")


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    attributes: Attributes


@dataclass(frozen=True)
class Header:
    """`leading` has the words before the result's type, and `trailing` the function attributes.

    `listed` is where the parameters lie in the text. `unnamed` is the next implicit number.
    """

    name: str
    leading: Attributes
    convention: str
    result: str
    parameters: tuple[Argument, ...]
    is_variadic: bool
    trailing: Attributes
    listed: slice
    unnamed: int


@lru_cache(maxsize=1 << 12)
def header(text: str) -> Header:
    named = next(word for word in syntax.outermost(text) if word[0][0] == "@")
    start, end = syntax.bracketed(text, named.end())
    parts, parameters, unnamed = syntax.fields(text[start:end]), [], 0
    for _, kind, rest in (syntax.split_type(part) for part in parts if part != "..."):
        last = "".join(syntax.tokens(rest)[-1:])
        name = last if last.startswith("%") else f"%{unnamed}"
        unnamed = int(name[1:]) + 1 if syntax.is_numbered(name) else unnamed
        parameters.append(Argument(name, kind, attributes.parse(rest)))
    before, result, _ = syntax.split_type(text[: named.start()])
    return Header(
        syntax.bare(named[0]),
        attributes.parse(before),
        " ".join(_CONVENTION.findall(before)),
        result,
        tuple(parameters),
        "..." in parts,
        attributes.parse(text[end + 1 :]),
        slice(start, end),
        unnamed,
    )
