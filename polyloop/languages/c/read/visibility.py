"""Who can see a function's variables, other than the statements that were read."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import pairwise

from polyloop.languages.c.read.declarations import Declarations
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.syntax import VARIABLES, address_taken, declared_in
from polyloop.languages.c.read.text import within
from polyloop.tree.expr import AddressOf, Symbol, holder
from polyloop.tree.stmt import Block, parts_in
from polyloop.tree.types import ArrayOf, Other, Record, Type

_CONTROL = {
    "if", "else", "for", "while", "do", "switch", "case", "goto", "break", "continue", "return",
}  # fmt: skip


class Visibility:
    """As the fields of `Function` that have the same names.

    The uses of `&` in `lent` let nothing escape, unless the tree still has the address.
    """

    def __init__(
        self, function: Cursor, declarations: Declarations, lent: Collection[Cursor], body: Block
    ) -> None:
        unit = declarations.unit
        self._unit, self._function = unit, function
        self._start, self._end = function.children[-1].start, unit.macros.end(function)
        self._parts = list(function.descendants())
        own = {target.name for target in function.named}
        self.hidden: list[tuple[int, str]] = []
        self.unseen: list[int] = []
        addressed: list[tuple[int, str]] = []
        for at, words, is_open in self._other_code():
            reached = unit.macros.definitions.reached(words)
            self.hidden += [(at, name) for name in (own if is_open else own & reached)]
            if is_open or reached & {*_CONTROL, "pragma"}:
                self.unseen.append(at)
            addressed += [(at, name) for name in own & self._addressed(words)]
        self.escaping = set(map(declarations.symbol, self._escaping(addressed, lent)))
        taken = (v for part in self._parts if part.operator == "&" for v in address_taken(part))
        self.addressed = set(map(declarations.symbol, taken))
        if self.addressed - self.escaping:
            kept = {holder(part.place) for part in parts_in(body) if isinstance(part, AddressOf)}
            self.escaping |= self.addressed & kept
        for part in self._parts:
            if part.kind in VARIABLES:
                self._declared(part, declarations.symbol(part))

    def _declared(self, node: Cursor, symbol: Symbol) -> None:
        if type(symbol.type) in (Record, Other) and _may_hold_array(symbol.type):
            # Naming a member array takes its address.
            self.escaping.add(symbol)
        if any(mark.name == "cleanup" for mark in self._unit.attributes.on(node)):
            self.escaping.add(symbol)
        sizes = (c for c in node.children if c.is_expression and c is not node.initializer)
        if node.kind == "VAR_DECL" and any(size.evaluate() is None for size in sizes):
            self.unseen.append(node.start)

    def _other_code(self) -> Iterator[tuple[int, list[str], bool]]:
        """The words that this build drops or another could change, and if they could be any."""
        unit, start, end = self._unit, self._start, self._end
        text, macros = unit.text, unit.macros
        for opening, last in text.branches:
            if start <= opening.start < end and not text.is_dead(opening.end):
                yield opening.start, text.words(opening.end, last), False
        for directive in within(text.directives, start, end):
            if directive.name in ("include", "include_next", "import", "embed"):
                yield directive.start, [], True
        for pragma in unit.pragmas.matter(start, end):
            yield pragma.start, list(pragma.words), False
        for token in macros.changeable(unit.file, start, end, start):
            if not macros.constant_type(unit.file, token.start):
                at = text.index(token.start)
                last = text.past_call(at)
                is_statement = not self._is_operand(token.start, text.code[last - 1].end)
                yield token.start, text.spelt[at:last], is_statement
        for use in macros.uses(unit.file, start, end):
            # `assert` drops its argument under NDEBUG.
            for parameters, body in macros.definitions.of(use.name):
                if not set(parameters or ()) <= set(body):
                    yield use.start, text.words(use.start, use.end), False

    def _is_operand(self, start: int, end: int) -> bool:
        """Whether the bytes are just a part of an expression, a declaration or a loop's head."""
        node, macros = self._function.children[-1], self._unit.macros
        while inner := [c for c in node.children if c.start <= start and end <= macros.end(c)]:
            is_part = (inner[0].start, macros.end(inner[0])) != (start, end)
            if is_part and (inner[0].is_expression or inner[0].kind == "DECL_STMT"):
                return inner[0].kind != "StmtExpr"
            node = inner[0]
        return False

    def _addressed(self, words: list[str]) -> set[str]:
        """The names after `&`. If a macro takes the address of an argument, that may be any."""
        definitions = self._unit.macros.definitions
        macros = [found for word in definitions.reached(words) for found in definitions.of(word)]
        names = set()
        for parameters, body in ((None, words), *macros):
            pairs = pairwise(word for word in body if word != "(")
            after = {second for first, second in pairs if first == "&"}
            names |= after if after.isdisjoint(parameters or ()) else {*after, *words}
        return names

    def _escaping(
        self, addressed: list[tuple[int, str]], lent: Collection[Cursor]
    ) -> Iterator[Cursor]:
        jumps_anywhere = any(part.kind == "INDIRECT_GOTO_STMT" for part in self._parts)
        for part in self._parts:
            yield from () if part.operator == "&" and part in lent else address_taken(part)
            for node in (node for node in declared_in(part) if node.kind in VARIABLES):
                uses = (at for at, name in addressed if name == node.name)
                if jumps_anywhere or any(node.start <= at < part.end for at in uses):
                    yield node


def _may_hold_array(kind: Type) -> bool:
    if isinstance(kind, Record):
        return any(_may_hold_array(field.type) for field in kind.fields)
    return type(kind) in (ArrayOf, Other)
