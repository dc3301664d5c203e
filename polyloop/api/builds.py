"""A file that is built in several ways. One output must serve them all."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from polyloop.api.nest import Nest
from polyloop.api.program import Optimized, Program
from polyloop.errors import InputError, PolyloopError
from polyloop.languages.entry import Entry
from polyloop.languages.known import is_compiled, read_program
from polyloop.tree.stmt import statements


def shared(entries: Sequence[Entry], programs: Sequence[Program]) -> Program:
    """The first of the programs, which are one file under each of the entries."""
    first, *others = programs
    named = tuple(
        (difference(entry, entries[0]), other)
        for entry, other in zip(entries[1:], others, strict=True)
    )
    if not is_compiled(first.path):
        own = {f.name: getattr(first, f.name) for f in fields(Program) if f.init}
        return _Shared(**own, _others=named) if others else first
    for name, other in named:
        if other._tree.source != first._tree.source:
            raise InputError(
                f"{first.path}: no code is written, since the file is also built {name}, "
                "and one file of IR cannot serve both builds\n"
                "  help: give each build a database of its own"
            )
    return first


def difference(entry: Entry, other: Entry) -> str:
    """What sets a build apart from another, as in "with -fwrapv"."""
    own, theirs = (_words(e) for e in (entry, other))
    if added := [word for word in own if word not in theirs]:
        return f"with {shlex.join(added)}"
    if lacking := [word for word in theirs if word not in own]:
        return f"without {shlex.join(lacking)}"
    return f"by `{shlex.join(entry.command)}` in {entry.folder}"


def _words(entry: Entry) -> list[str]:
    pairs = zip(("", *entry.command), entry.command, strict=False)
    return [word for before, word in pairs if before not in ("-o", "-MF", "-MT")]


@dataclass(frozen=True, eq=False, repr=False)
class _Shared(Program):
    """A nest is rewritten only if its recipe gives the very same text in each of the other builds.

    That text is then right for each of them, whatever their flags change.
    """

    _others: tuple[tuple[str, Program], ...] = field(default=(), kw_only=True)

    def optimize(self, passes: str | None = None, **options: Any) -> Optimized:
        result = super().optimize(passes, **options)
        changed = [nest for nest in result.nests if nest.changed]
        clashes = list(self._clashes(changed, options))
        if result.changed and not clashes:
            clashes = [(nest, name) for name in self._broken_by(result.code) for nest in changed]
        return self._keeping(clashes).optimize(passes, **options) if clashes else result

    def _clashes(self, nests: list[Nest], options: dict[str, Any]) -> Iterator[tuple[Nest, str]]:
        for nest in nests:
            own: dict[str, Any] = options | {"function": nest.function, "strategy": None}
            for name, other in self._others:
                try:
                    agrees = _lacks(other, nest) or (
                        other.optimize(nest.recipe, **own).code == nest.code()
                    )
                except PolyloopError:
                    agrees = False
                if not agrees:
                    yield nest, name
                    break

    def _broken_by(self, code: bytes) -> Iterator[str]:
        for name, other in self._others:
            try:
                read_program(other.path, other._tree.flags, code)
            except InputError:
                yield name

    def _keeping(self, clashes: Sequence[tuple[Nest, str]]) -> _Shared:
        """With the loops of these nests left as they are."""
        functions = {function.name: function for function in self._tree.functions}
        for nest, name in clashes:
            reason = f"would need other code where the file is built {name}"
            function = functions[nest.function]
            kept = ((loop.origin.start, reason) for loop, _ in nest._source.loops())
            functions[nest.function] = replace(function, unwritable=(*function.unwritable, *kept))
        return replace(self, _tree=replace(self._tree, functions=tuple(functions.values())))


def _lacks(program: Program, nest: Nest) -> bool:
    """Whether the preprocessor leaves out all of the nest."""
    span = nest._source.region.origin
    own = (function for function in program._tree.functions if function.name == nest.function)
    found = (stmt.origin for function in own for stmt in statements(function.body))
    return not any(span.start <= origin.start < span.end for origin in found)
