"""Keeps the user's macros from rewriting new code, as `#define int long long` would."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from polyloop.languages.c.words import TYPE_WORDS
from polyloop.tree.expr import Call, Const, Expr, Member, SizeOf, Symbol, Var, Verbatim, walk
from polyloop.tree.stmt import Block, For, Let, all_expressions, statements

WORD = re.compile(r"[^\W\d]\w*")
# A pin may name a variable or field that only code which never runs has.
_PINNED_PLACE = re.compile(r"(?:TYPE\(|\.)([^\W\d]\w*)")
# Besides types, these are all the words of new code and of its macros that a program may define.
_OWN_WORDS = """void const volatile struct typedef sizeof if else for while break continue goto
    return static vector_size aligned may_alias omp parallel firstprivate schedule guided
    private nowait dynamic extern"""


@dataclass(frozen=True)
class Shield:
    """The macros with these `names` are undefined while it is raised."""

    names: tuple[str, ...] = ()

    @property
    def raised(self) -> list[str]:
        return [line for n in self.names for line in (f'#pragma push_macro("{n}")', f"#undef {n}")]

    @property
    def lowered(self) -> list[str]:
        return [f'#pragma pop_macro("{name}")' for name in self.names]

    def around(self, text: str) -> str:
        """A part of a line that needs the user's macros."""
        return "\n".join(["", *self.lowered, text, *self.raised, ""]) if self.names else text


NO_SHIELD = Shield()


def parts_of(expressions: Iterable[Expr]) -> Iterator[Expr]:
    """All that is printed of them, which includes the operands of `sizeof`."""
    for part in (part for expr in expressions for part in walk(expr)):
        yield from walk(part.place) if isinstance(part, SizeOf) else (part,)


def spelt_words(parts: Iterable[Expr]) -> set[str]:
    """The names that the tree holds as text: those of constants and of functions."""
    texts = {part.name for part in parts if isinstance(part, Const | Call)}
    return {word for text in texts if text for word in WORD.findall(text)}


def shield_for(block: Block, macros: frozenset[str]) -> Shield:
    variables: list[Symbol] = []
    words, constants = {*TYPE_WORDS, *_OWN_WORDS.split()}, set[str]()
    for part in parts_of(all_expressions(block)):
        match part:
            case Const(name=str(name)) if name.isidentifier():
                constants.add(name)
            case Const(name=str(text)):
                words.update(WORD.findall(text))
            case Var(symbol):
                variables.append(symbol)
            case Verbatim(text) if text.startswith("POLYLOOP_TYPE("):
                words.update(_PINNED_PLACE.findall(text))
            case Member(name=name) | Call(name=name):
                words.add(name)
    for stmt in statements(block):
        variables += [stmt.counter] if isinstance(stmt, For) else []
        variables += [symbol for symbol, _ in stmt.bindings] if isinstance(stmt, Let) else []
    # A temporary is printed under a name that no macro has.
    words.update(symbol.name for symbol in variables if symbol.storage != "temporary")
    return Shield(tuple(sorted(w for w in (words & macros) - constants if w[:9] != "POLYLOOP_")))
