"""A whole source file, as a reader hands it on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from polyloop.tree.code import Lister
from polyloop.tree.expr import Symbol
from polyloop.tree.stmt import Block, Origin
from polyloop.tree.threads import ONE_THREAD, Construct, Threaded
from polyloop.tree.types import Record, Type


@dataclass(frozen=True)
class Rules:
    """What a function's language and flags let a model rely on.

    `rows_bind`: no subscript leaves the row or the field that it indexes, and the guard can test
    tables of row pointers. `typed`: memory is accessed only by its own type, or as characters.
    `is_text`: it is source text, in which a name may hide another, and which another build may
    read with other constants and conditions. `allocates`: new code may call the C library's
    `calloc` and `free`. `wraps`: the language defines signed overflow. `first_index`: the subscript
    of an array's first cell, unless its declaration says otherwise.
    """

    rows_bind: bool = False
    typed: bool = False
    is_text: bool = False
    allocates: bool = True
    wraps: bool = False
    first_index: int = 0


class Pin(NamedTuple):
    """A condition that holds as long as the code in a range means what it means in this build.

    The pins of a range cover the ranges inside it.
    """

    start: int
    end: int
    test: str


class Room(NamedTuple):
    """The place before a function, `at` which its kernels can stand as functions of their own.

    There, the names in `own` mean nothing, or something else. Code in the ranges `conditional` is
    compiled in only some of the builds that have the function. It cannot take the address of
    every variable if it `has_registers`.
    """

    at: int
    own: frozenset[str]
    conditional: tuple[tuple[int, int], ...]
    has_registers: bool


class Interlude(NamedTuple):
    """Statements between the loops that start at `first` and `second`, which store to no memory.

    They have the words in `names`, declare or assign to those in `sets`, and may follow or hand on
    those in `shows`. One that `looks` may read memory. One that `leaves` may end the function.
    """

    first: int
    second: int
    names: frozenset[str]
    sets: frozenset[str]
    shows: frozenset[str]
    looks: bool
    leaves: bool


@dataclass(frozen=True, eq=False)
class Function:
    """A function defined in the file.

    `escaping` holds the parameters and locals whose address is taken. `globals` holds the
    file-scope variables that the function mentions, and `callees` the functions that it names.

    Three fields describe, by byte offset, what the tree does not show. `hidden` are variables
    that a pragma or another build may read or assign there. At an offset in `unseen`, any variable
    may be read, and control may go anywhere. `obstacles` are reasons not to model the code there.

    The pointers in `fresh` only ever hold what an allocation in this function gave them.
    Other files cannot call one that `is_internal`.
    `unwritable` has, by offset, reasons why code that can be modelled cannot be written anew.
    Each thread has its own copy of the static variables that are named in `per_thread`.
    The memory of a variable in `confined` is the function's own, and is used between two offsets.
    """

    name: str
    parameters: tuple[Symbol, ...]
    result: Type
    body: Block
    origin: Origin
    escaping: frozenset[Symbol] = frozenset()
    globals: tuple[Symbol, ...] = ()
    callees: frozenset[str] = frozenset()
    pins: tuple[Pin, ...] = ()
    hidden: tuple[tuple[int, str], ...] = ()
    unseen: tuple[int, ...] = ()
    obstacles: tuple[tuple[Origin, str], ...] = ()
    rules: Rules = Rules()
    constructs: tuple[Construct, ...] = ()
    fresh: frozenset[Symbol] = frozenset()
    is_internal: bool = False
    unwritable: tuple[tuple[int, str], ...] = ()
    per_thread: frozenset[str] = frozenset()
    confined: tuple[tuple[Symbol, int, int], ...] = ()
    threaded: Callable[[], Threaded] | None = None
    """If it has pragmas for threads or lanes, what reads it again with those of this build."""
    lister: Lister | None = None
    """For IR, what lists its loops as they stand in the file."""
    choices: tuple[Pin, ...] = ()
    """Tests for `#if`, without which new code may not compile."""
    interludes: tuple[Interlude, ...] = ()
    room: Room | None = None
    prelude: tuple[int, int] = (0, 0)
    """The macros of its new code can be defined at the second offset, which lies outside every
    `#if`. Those of another function will do if that has the same first offset."""

    def choices_in(self, region: Origin) -> tuple[str, ...]:
        own = (choice for choice in self.choices if region.start <= choice.start < region.end)
        tests = tuple(dict.fromkeys(choice.test for choice in own))
        return (ONE_THREAD, *tests) if self.is_serial(region) else tests

    def is_serial(self, region: Origin) -> bool:
        """Whether new code for the region is only for builds without OpenMP, as this one is."""
        return any(c.goes_with(region) and not (c.is_on or c.is_hint) for c in self.constructs)

    def pins_in(self, region: Origin) -> tuple[str, ...]:
        own = [pin for pin in self.pins if region.start <= pin.start < region.end]
        ranges = {pin[:2] for pin in own}
        inner = {r for r in ranges for o in ranges if o != r and o[0] <= r[0] and r[1] <= o[1]}
        return tuple(dict.fromkeys(pin.test for pin in own if pin[:2] not in inner))


@dataclass(frozen=True, eq=False)
class Program:
    """`names` are the identifiers that generated code must not invent.

    Some of them are `macros`. The `lasting` ones are of constants, types, functions and static
    variables, which code may use where the tree does not show it, so no counter may hide one.
    In a file that `is_c89`, only a block can start with declarations.
    """

    path: Path
    source: bytes
    language: str
    functions: tuple[Function, ...]
    flags: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    comments: tuple[Origin, ...] = ()
    is_c89: bool = False
    macros: frozenset[str] = frozenset()
    lasting: frozenset[str] = frozenset()

    def where(self, origin: Origin) -> str:
        return f"{self.path}:{origin.line}:{origin.column}"


SPAN = Record("POLYLOOP_SPAN", 24)
"""A range of addresses, and whether it is written."""

ADD_SPAN = "POLYLOOP_ADD"
"""Appends to an array of spans, given its length, an address, a size, and 1 if it is written."""

APART = "POLYLOOP_APART"
"""Called on an array of spans and its length, tells whether no written span meets another."""

PAYS = "POLYLOOP_PAYS"
"""Called on a test of whether the new code gains at these sizes. It may always give 1."""

ALWAYS = "POLYLOOP_ALWAYS"
"""The macro under which it does."""

LIKELY = "POLYLOOP_LIKELY"
"""Called on a test, it gives that test's outcome, and tells the compiler to expect 1."""

AS_WRITTEN = f"-U{ALWAYS}"
"""Runs define that macro, unless this is among the program's flags."""

KERNEL = "polyloop_kernel_"
"""How the name of a generated function starts."""

BEGIN_MARK = "/* polyloop: begin */"
END_MARK = "/* polyloop: end */"
GENERATED = (
    "was generated by polyloop; to optimise it again, remove its begin and end comments "
    "(in IR, the `polyloop.` in its labels)"
)
"""The obstacle of a loop between the marks."""
