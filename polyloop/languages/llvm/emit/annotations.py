"""What the original instructions said, as far as it holds for the new ones.

A new load or store touches a cell that an old one of its type did, or else new memory. So it can
have the alignment and the alias tag that all of those had.
"""

from __future__ import annotations

from collections import defaultdict

from polyloop.languages.llvm.emit.regions import Region
from polyloop.languages.llvm.text.code import Instruction
from polyloop.languages.llvm.text.layout import size_of, spelling_of
from polyloop.languages.llvm.text.promises import common_alignment, common_tag
from polyloop.tree.stmt import Origin
from polyloop.tree.types import Type

_ALIGNMENT_OF_NEW_MEMORY = 16


class Annotations:
    def __init__(self, region: Region) -> None:
        self._module = region.site.module
        self._accesses: dict[str, list[Instruction]] = defaultdict(list)
        self._locations: dict[int, str] = {}
        for instruction in region.instructions:
            if memory := instruction.access:
                self._accesses[memory.type].append(instruction)
            if instruction.opcode != "debug" and (location := instruction.attachment("!dbg")):
                self._locations[instruction.line] = location

    def alignment(self, kind: Type) -> str:
        """The `align` clause of a load or a store."""
        size = size_of(kind)
        most = min(size & -size or 1, _ALIGNMENT_OF_NEW_MEMORY)
        return common_alignment(self._accesses[spelling_of(kind)], most)

    def alias_tags(self, kind: Type) -> tuple[str, ...]:
        return common_tag(self._module, self._accesses[spelling_of(kind)])

    def location(self, origin: Origin) -> tuple[str, ...]:
        """The statement's `!dbg`. Code that is new takes the nest's first."""
        first = next(iter(self._locations.values()), None)
        return (self._locations.get(origin.start, first),) if first else ()
