"""What the original instructions promised, as far as all of one kind agree.

The tree has no place for alignment, alias tags or fast-math flags. New instructions do the same
work as old ones of the same kind, so whatever holds for each of those holds for them.
"""

from __future__ import annotations

from collections import defaultdict

from polyloop.cfg.ir.binding import Site
from polyloop.cfg.ir.layout import size_of, spelling_of
from polyloop.cfg.ir.operands import access
from polyloop.tree.stmt import Origin
from polyloop.tree.types import Type

_FAST_MATH = frozenset({"fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"})
_LARGEST_ALIGNMENT = 16


class Annotations:
    def __init__(self, site: Site) -> None:
        self._flags: dict[str, frozenset[str]] = {}
        self._tags: dict[str, set[str | None]] = defaultdict(set)
        self._alignments: dict[str, list[int]] = defaultdict(list)
        self._locations: dict[int, str] = {}
        for instruction in site.routine.instructions(site.routine.graph.loop(site.header).blocks):
            flags = _FAST_MATH.intersection(instruction.text.split())
            kind = "fmuladd" if instruction.calls("llvm.fmuladd.") else instruction.opcode
            self._flags[kind] = flags & self._flags.get(kind, flags)
            if memory := access(instruction):
                self._tags[memory.type].add(instruction.attachment("!tbaa"))
                self._alignments[memory.type] += [memory.align] if memory.align else []
            if instruction.opcode != "debug" and (location := instruction.attachment("!dbg")):
                self._locations[instruction.line] = location

    def flagged(self, opcode: str, kind: str | None = None) -> str:
        """The opcode and its fast-math flags."""
        return " ".join([opcode, *sorted(self._flags.get(kind or opcode, ()))])

    def alignment(self, kind: Type) -> str:
        """The `align` clause of a load or a store."""
        known, size = self._alignments[spelling_of(kind)], size_of(kind)
        return f", align {min(*known, size & -size or 1, _LARGEST_ALIGNMENT)}" if known else ""

    def alias_tags(self, kind: Type) -> tuple[str, ...]:
        tags = self._tags[spelling_of(kind)]
        return tuple(tag for tag in tags if tag and len(tags) == 1)

    def location(self, origin: Origin) -> tuple[str, ...]:
        """The statement's `!dbg`. Code that is new takes the nest's first."""
        first = next(iter(self._locations.values()), None)
        return (self._locations.get(origin.line, first),) if first else ()
