"""The `#if` tests that chose a declaration.

New code names what a macro expanded to. Another build may lack that, or declare it in another
form, and no guard helps code that does not compile. So new code stands under the same tests.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import filterfalse

from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.text import Directive, Text

_CALL = re.compile(r"\b(?!defined\b)[^\W\d]\w* \(")
_OF_THE_COMPILER = re.compile(r"\b__")
_NOT_FOR_ALL_TYPES = frozenset(
    ["%", "<<", ">>", "&", "|", "^", "~", "%=", "<<=", ">>=", "&=", "|=", "^=", "[", ".", "->"]
)


def choosing(declaration: Cursor, use: int, macros: Macros) -> list[str]:
    """Outermost first, and without those that also chose the code at offset `use`."""
    found: list[str] = []
    place: tuple[str, int] | None = str(declaration.file), declaration.start
    while place and (text := macros.texts.get(place[0])):
        is_main = place[0] == macros.parsed.file
        for opening, end in text.branches:
            is_shared = opening.start <= use < end if is_main else opening is text.guard
            if opening.start <= place[1] < end and not is_shared:
                found[:0] = _needed(declaration, text, opening)
        place = None if is_main else macros.parsed.includers.get(place[0])
    return list(filter(is_always_valid, found))


def is_always_valid(test: str) -> bool:
    """A macro that a test calls may be undefined where an earlier test fails."""
    return not _CALL.search(test)


def choosing_operators(macro: str, use: int, macros: Macros) -> Iterator[str]:
    """Those for the definitions behind a macro that would not suit operands of another type."""
    definitions = macros.definitions
    for name in sorted(definitions.reached([macro])):
        for node in definitions.active.get(name, []):
            if node.file in macros.texts and not _NOT_FOR_ALL_TYPES.isdisjoint(node.words):
                yield from filterfalse(_OF_THE_COMPILER.search, choosing(node, use, macros))


def _needed(declaration: Cursor, text: Text, taken: Directive) -> list[str]:
    """None if each branch has the name, and pins can tell the difference or compilers make it."""
    branches = text.alternatives(taken)
    tests = [f"!{test_of(opening)}" for opening, _ in branches if opening.start < taken.start]
    tests += [] if taken.name == "else" else [test_of(taken)]
    is_everywhere = branches[-1][0].name == "else" and all(
        declaration.name in text.words(opening.start, end) for opening, end in branches
    )
    is_harmless = not has_form(declaration) or any(map(_OF_THE_COMPILER.search, tests))
    return [] if is_everywhere and is_harmless else [test.removeprefix("!!") for test in tests]


def has_form(declaration: Cursor) -> bool:
    """Whether new code may take its address, a cell or a field of it."""
    if declaration.kind != "TYPEDEF_DECL":
        return declaration.kind in ("VAR_DECL", "PARM_DECL", "FIELD_DECL")
    return declaration.type_kind.endswith(("ARRAY", "POINTER"))


def test_of(opening: Directive) -> str:
    words = " ".join(opening.words[1:])
    if opening.name.endswith("def"):
        return f"{'!' if opening.name.endswith('ndef') else ''}defined({words})"
    return f"({words})"
