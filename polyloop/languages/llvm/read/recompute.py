"""Computing an address again, earlier than the function does or for another iteration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from polyloop.languages.llvm.text.code import Code, Namer, Routine
from polyloop.languages.llvm.text.ops import BINARY, CASTS

_REPEATABLE = (BINARY | CASTS | {"getelementptr"}) - {"sdiv", "udiv", "srem", "urem"}


class Recomputation:
    """`code` belongs at the top of `header`, or in its preheader if `before_phis`. It moves each
    of the header's phis in `shifts` by that much.
    """

    def __init__(
        self, routine: Routine, header: str, shifts: Mapping[str, int], before_phis: bool = False
    ) -> None:
        self._routine, self._header, self._shifts = routine, header, shifts
        self._before_phis, self.code = before_phis, Code(Namer(routine))
        self._copies: dict[str, str | None] = {}

    def of(self, value: str) -> str | None:
        """The value's name after `code`, or None if it cannot be had there."""
        if value not in self._copies:
            self._copies[value] = self._recomputed(value)
        return self._copies[value]

    def _recomputed(self, value: str) -> str | None:
        routine, home = self._routine, self._routine.homes.get(value)
        if home is None or (home != self._header and routine.graph.dominates(home, self._header)):
            return value
        if shift := self._shifts.get(value):
            kind = routine.types[value]
            text = f"add nsw {kind} {value}, {shift}"
            text = f"getelementptr i8, ptr {value}, i64 {shift}" if kind == "ptr" else text
            return self.code.add(text)
        if (made := routine.defining.get(value)) is None:
            return value if home == self._header and not self._before_phis else None
        if made.opcode not in _REPEATABLE or not all(map(self.of, made.uses)):
            return None
        # The flags spoke of the old operands. Only `nsw` stays, which the polynomials assumed.
        words = made.renamed({used: self.of(used) or used for used in made.uses}).text.split(" ")
        text = " ".join(word for word in words if word not in ("nuw", "inbounds", "nusw"))
        text = text.replace("zext nneg", "sext").replace("or disjoint", "add nsw")
        name = self.code.namer.fresh()
        self.code.instructions.append(replace(made, result=name, opcode=text.split()[0], text=text))
        return name
