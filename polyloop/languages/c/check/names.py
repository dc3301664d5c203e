"""Whether each name in a new file is bound to the declaration that was meant."""

from __future__ import annotations

from collections.abc import Callable, Collection

from polyloop.errors import PolyloopError
from polyloop.languages.c.read.libclang import Cursor
from polyloop.tree.expr import Symbol


class Differs(PolyloopError):
    """What was read at this node is not what was meant."""

    def __init__(self, problem: str, node: Cursor) -> None:
        super().__init__(problem)
        self.node = node


class Names:
    """For the new code of one nest, in the range `span` of the new `file`.

    `moved` gives the new offset of a byte of the old file, or None if it lay in a nest.
    `defined` are the names that the file defines for itself.
    """

    def __init__(
        self,
        file: str | None,
        span: range,
        moved: Callable[[int], int | None],
        defined: Collection[str],
    ) -> None:
        self._file, self._span, self._moved, self._defined = file, span, moved, defined
        self.bound: dict[Symbol, Cursor | Symbol] = {}
        """The new variables in scope: a declaration, or an outer variable that stands in."""

    def is_new(self, declaration: Cursor) -> bool:
        is_here = declaration.file == self._file and declaration.name_at in self._span
        return declaration.is_local and is_here

    def check_variable(self, symbol: Symbol, node: Cursor) -> None:
        found = node.referenced
        assert found
        own = self.bound.get(symbol, symbol)
        symbol = own if isinstance(own, Symbol) else symbol
        if isinstance(own, Cursor):
            is_right = found is own
        elif symbol.storage == "global":
            is_right = found.name == symbol.name and not found.is_local
        elif symbol.at is not None:
            is_right = found.name == symbol.name and found.name_at == self._moved(symbol.at)
        else:
            # One of polyloop's macros declares it.
            is_right = found.name == symbol.name and symbol.name.startswith("polyloop_")
        if not is_right:
            raise Differs(f"`{node.name}` is not the variable `{symbol.name}` that was meant", node)

    def check_function(self, name: str, call: Cursor) -> None:
        found = call.children[0].stripped().referenced
        is_replaced = name.startswith("__builtin_") and name[10:] in self._defined
        if not found or found.kind != "FUNCTION_DECL" or found.name != name or is_replaced:
            raise Differs(f"`{name}` is not the function that was meant", call)

    def check_address(self, place: Cursor) -> None:
        """A cast would hide from the compiler that a constant is written through its address."""
        found = place.referenced if place.kind == "DECL_REF_EXPR" else None
        if found and self.is_new(found) and found.type.is_const_qualified():
            raise Differs(f"`{found.name}` is a constant", place)

    def check_constant(self, node: Cursor) -> None:
        """Any name that a constant's macro expands to must be from outside."""
        for part in node.descendants():
            found = part.referenced if part.kind in ("DECL_REF_EXPR", "TYPE_REF") else None
            if found and self.is_new(found):
                raise Differs(f"a new variable hides `{found.name}`", part)
