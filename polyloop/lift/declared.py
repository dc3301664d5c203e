"""Functions of which the user has declared what they touch. A declaration is trusted.

Such a function returns. Of the memory that a loop uses, it touches only what its arguments point
to, and the global variables that are listed. The calls of all of them keep their order.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from polyloop.errors import InputError
from polyloop.tree.expr import (
    ONE,
    AddressOf,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Member,
    Symbol,
    Var,
    Verbatim,
    element,
    holder,
)
from polyloop.tree.stmt import Loop, Scop, impure_calls, statements
from polyloop.tree.summary import ANY, Effect
from polyloop.tree.types import ArrayOf, Other, Pointer, Record, integer

Declared = Mapping[str, Sequence[str]]
"""The global variables that each function touches, by its name."""

# No pointer of the loop leads to a constant, nor to this.
_STATE = Var(Symbol("calls", Other("calls"), "global", const=True))
_STREAMS = ("struct _IO_FILE", "struct __sFILE")
# The operations of IR that the tree takes for calls.
_OWN = re.compile(r"llvm\.|(load|store|call|invoke|fence|atomicrmw|cmpxchg|va_arg|alloca)$")
_NAME = re.compile(r"[^\W\d][\w$.:]*")


def declarations(given: Iterable[str] | Declared) -> dict[str, tuple[str, ...]]:
    """From a mapping, or from texts such as `now` and `tick=ticks,total`."""
    if isinstance(given, str):
        raise InputError(f"give the functions as a list, such as {[given]}")
    texts = (text.partition("=")[::2] for text in given)
    pairs = given.items() if isinstance(given, Mapping) else texts
    found: dict[str, tuple[str, ...]] = {}
    for name, listed in pairs:
        own = (*filter(None, listed.split(",")),) if isinstance(listed, str) else (*listed,)
        for word in (word for word in (name, *own) if not _NAME.fullmatch(word)):
            raise InputError(
                f"{word!r} is not a name\n"
                "  help: write FUNCTION, or FUNCTION=GLOBAL,GLOBAL, once for each function"
            )
        found[name] = (*found.get(name, ()), *own)
    return found


def advice(region: Loop | Scop, declared: Declared) -> str:
    """How to declare the functions that it calls between its inner loops, if there are any."""
    loops = [stmt for stmt in statements([region]) if isinstance(stmt, Loop)]
    innermost = [s for s in loops if not any(isinstance(t, Loop) for t in statements(s.body))]
    names = Counter(call.name for call in impure_calls([region]) if not call.reads_only)
    names -= Counter(call.name for call in impure_calls(innermost))
    found = [n for n in names if n not in declared and _NAME.fullmatch(n) and not _OWN.match(n)]
    if not found:
        return ""
    shown, options = (
        " and ".join(f"`{n}`" for n in found),
        " ".join(f"--touches {n}" for n in found),
    )
    verb, own = ("reach", "their") if found[1:] else ("reaches", "its")
    return f"help: if {shown} {verb} the loop's data only through {own} arguments, pass {options}"


def effects_of(call: Call, listed: Sequence[str], visible: Sequence[Symbol]) -> Iterator[Effect]:
    variables = [Var(symbol) for symbol in visible if symbol.name in listed]
    places = [_STATE, *(cell for variable in variables for cell in _cells(variable))]
    places += (cell for value in (*call.arguments, *variables) for cell in _pointed_to(value))
    return (Effect(place, write, ONE) for place in places for write in (False, True))


def _pointed_to(value: Expr) -> Iterator[Expr]:
    match value:
        case Verbatim() | Const() | Cast(Const()):
            pass
        case Cast(inner) | Binary(_, inner) if isinstance(inner.type, Pointer | ArrayOf):
            yield from _pointed_to(inner) if isinstance(value.type, Pointer) else ()
        case AddressOf(place) | (Expr(type=ArrayOf()) as place) if owner := holder(place):
            yield from () if owner.const else _cells(Var(owner))
        case Expr(type=Pointer(Record(name))) if name in _STREAMS:
            pass
        case Expr(type=Pointer(Other() | Record(fields=()))):
            yield element(Cast(value, Pointer(integer(8))), ANY)
        case Expr(type=Pointer() | ArrayOf()):
            yield from _cells(element(value, ANY))


def _cells(place: Expr) -> Iterator[Expr]:
    match place.type:
        case ArrayOf():
            yield from _cells(element(place, ANY))
        case Record(fields=fields) if fields:
            for field in fields:
                yield from _cells(Member(place, field.name, field.offset, field.type))
        case _:
            yield place
