"""C types and variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from polyloop.languages.c.read.libclang import SIGNED, UNSIGNED, CType, Cursor, fields_of
from polyloop.languages.c.read.syntax import VARIABLES
from polyloop.languages.c.read.text import words_of
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.expr import Const, Expr, Symbol, walk
from polyloop.tree.types import (
    BOOL,
    LONG,
    ArrayOf,
    Complex,
    Field,
    Float,
    Int,
    Other,
    Pointer,
    Record,
    Type,
    pointee,
)

_FLOATS = {"FLOAT", "DOUBLE", "LONGDOUBLE"}
_ARRAYS = {"CONSTANTARRAY", "VARIABLEARRAY", "INCOMPLETEARRAY"}


def _plain(ctype: CType) -> str:
    return " ".join(w for w in ctype.spelling.split() if w not in ("const", "volatile"))


class Declarations:
    """Converts types, and gives each variable one `Symbol`.

    `extent` reads an array size, or gives None where it cannot. `typical` holds values by
    declaration.
    """

    def __init__(
        self, unit: Unit, extent: Callable[[Cursor], Expr | None], typical: Mapping[Cursor, int]
    ) -> None:
        self.unit, self._extent, self._typical = unit, extent, typical
        self._symbols: dict[Cursor, Symbol] = {}
        self._inlined: dict[Cursor, Symbol] | None = None
        self._records: dict[Cursor, Record] = {}
        self._plain: dict[bytes, Type] = {}

    def type(self, ctype: CType, sizes: list[Cursor] | None = None) -> Type:
        """`sizes` are the expressions in the declarator's brackets, outermost first."""
        if known := not sizes and self._plain.get(bytes(ctype)):
            return known
        found = innermost = self._converted(ctype.get_canonical(), sizes or [])
        while isinstance(innermost, Pointer | ArrayOf):
            innermost = pointee(innermost)
        if not sizes and not isinstance(innermost, Record):
            self._plain[bytes(ctype)] = found
        return found

    def _converted(self, ctype: CType, sizes: list[Cursor]) -> Type:
        kind = ctype.kind.name
        if kind in SIGNED or kind in UNSIGNED:
            return Int(ctype.get_size() * 8, kind in SIGNED, _plain(ctype))
        if kind in _FLOATS:
            return Float(ctype.get_size() * 8, _plain(ctype))
        if kind in _ARRAYS:
            return self._array(ctype, sizes)
        match kind:
            case "BOOL":
                return BOOL
            case "ENUM":
                return self.type(ctype.get_declaration().enum_type)
            case "COMPLEX" if ctype.element_type.kind.name in _FLOATS:
                return Complex(_plain(ctype), ctype.get_size())
            case "POINTER":
                return Pointer(self.type(ctype.get_pointee(), sizes))
            case "RECORD" if Cursor(ctype.get_declaration()).kind == "STRUCT_DECL":
                return self._record(ctype)
        return Other(_plain(ctype), max(ctype.get_size(), 1))

    def _array(self, ctype: CType, sizes: list[Cursor]) -> ArrayOf:
        levels, inner = 0, ctype
        while inner.kind.name in _ARRAYS or inner.kind.name == "POINTER":
            levels += inner.kind.name in ("CONSTANTARRAY", "VARIABLEARRAY")
            is_array = inner.kind.name in _ARRAYS
            inner = inner.element_type if is_array else inner.get_pointee()
        if len(sizes) > levels:
            sizes = []
        written = bool(sizes) and len(sizes) == levels and ctype.kind.name != "INCOMPLETEARRAY"
        element = self.type(ctype.element_type, sizes[written:])
        if ctype.kind.name == "INCOMPLETEARRAY":
            return ArrayOf(element, None)
        extent = self._extent(sizes[0]) if written else None
        is_stable = extent is not None and not self._may_mean_another(extent)
        if ctype.kind.name == "CONSTANTARRAY":
            count = ctype.element_count
            if not is_stable or sizes[0].evaluate() != count:
                return ArrayOf(element, Const(count, LONG), stable=False)
        return ArrayOf(element, extent, stable=is_stable)

    def _may_mean_another(self, extent: Expr) -> bool:
        """Whether a name in its constants may be redefined, undefined or hidden further on."""
        definitions = self.unit.macros.definitions
        names = (part.name for part in walk(extent) if isinstance(part, Const) and part.name)
        return any(
            word in definitions.undefined
            or word in self.unit.local_names
            or definitions.active.get(word, [])[1:]
            for word in definitions.reached(words_of(" ".join(names)))
        )

    def _record(self, ctype: CType) -> Record:
        declaration = Cursor(ctype.get_declaration())
        if declaration not in self._records:
            name, size = _plain(ctype), max(ctype.get_size(), 1)
            self._records[declaration] = Record(name, size)
            fields = [self.field(field) for field in fields_of(ctype)]
            self._records[declaration] = Record(name, size, tuple(fields))
        return self._records[declaration]

    def field(self, declaration: Cursor) -> Field:
        cursor = declaration.cursor
        kind = Other("bit-field") if cursor.is_bitfield() else self._declared(declaration)
        return Field(declaration.name, kind, cursor.get_field_offsetof() // 8)

    def _declared(self, declaration: Cursor) -> Type:
        return self.type(declaration.type, _sizes(declaration))

    def symbol(self, declaration: Cursor) -> Symbol:
        key = declaration.first_declaration
        if self._inlined is not None and not declaration.lives_forever:
            if key not in self._inlined:
                own = self._new_symbol(declaration)
                self._inlined[key] = replace(own, storage="temporary", restrict=False, const=False)
            return self._inlined[key]
        if key not in self._symbols:
            self._symbols[key] = self._new_symbol(declaration.definition or declaration)
        return self._symbols[key]

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Within this, parameters and locals are new temporaries, as an inlined function's are."""
        outer, self._inlined = self._inlined, {}
        try:
            yield
        finally:
            self._inlined = outer

    @property
    def is_in_callee(self) -> bool:
        return self._inlined is not None

    def named_in(self, node: Cursor) -> frozenset[Symbol]:
        return frozenset(self.symbol(target) for target in node.named if target.kind in VARIABLES)

    def _new_symbol(self, declaration: Cursor) -> Symbol:
        kind = declared = self._declared(declaration)
        ctype = declaration.type.get_canonical()
        restrict, const = ctype.is_restrict_qualified(), ctype.is_const_qualified()
        storage: Literal["parameter", "local", "static", "global"] = "local"
        if declaration.kind == "PARM_DECL":
            storage = "parameter"
            if isinstance(declared, ArrayOf):
                kind = Pointer(declared.element)
                restrict = (
                    "restrict" in declaration.type.spelling.partition("[")[2].split("]")[0].split()
                )
        elif declaration.lives_forever:
            storage = "static" if declaration.is_local else "global"
        typical = self._typical.get(declaration)
        name, at = declaration.name, declaration.name_at
        return Symbol(name, kind, storage, restrict, const, declared, typical, at=at)


def _sizes(declaration: Cursor) -> list[Cursor]:
    """libclang lists a declarator's sizes innermost first, after a reference to its typedef."""
    value = declaration.initializer if declaration.kind == "VAR_DECL" else None
    sizes: list[Cursor] = []
    for child in declaration.children:
        target = child.referenced if child.kind == "TYPE_REF" else None
        if target and target.kind == "TYPEDEF_DECL":
            sizes = _sizes(target)
        elif child.is_expression and child is not value:
            sizes.insert(0, child)
    return sizes
