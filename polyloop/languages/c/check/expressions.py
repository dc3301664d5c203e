"""Whether an expression, as clang reads it, is the one that was meant."""

from __future__ import annotations

from collections.abc import Sequence

from polyloop.languages.c.check.names import Differs, Names
from polyloop.languages.c.check.values import as_type, essential, is_vector, shape_of, shape_read
from polyloop.languages.c.read.libclang import Cursor
from polyloop.tree.expr import (
    COMPARISONS,
    AddressOf,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Fence,
    Index,
    Member,
    ScalarSum,
    Select,
    SizeOf,
    Unary,
    Var,
    Verbatim,
    operands,
)
from polyloop.tree.program import ADD_SPAN, PAYS
from polyloop.tree.types import INT, Float, Int, Pointer, Type, integer

_OWN = "POLYLOOP_"
_UNTYPED = (ADD_SPAN, "POLYLOOP_ANY")
_RING = ("+", "-", "*", "<<")
_WRAPPERS = ("PAREN_EXPR", "UNEXPOSED_EXPR", "CSTYLE_CAST_EXPR")


def peeled(expr: Expr) -> tuple[Expr, list[Type]]:
    """What is inside its conversions, and the types that the value has from there outwards."""
    types = [shape_of(expr.type)]
    while True:
        match expr:
            case ScalarSum(operand, kind):
                return Call(f"{_OWN}SCALAR", (operand,), kind), types
            case Fence(operand, kind):
                return Call(f"{_OWN}ALONE", (operand,), kind), types
            case Binary("min" | "max" as op, left, right, kind):
                return Call(_OWN + op.upper(), (Cast(left, kind), Cast(right, kind)), kind), types
            case Select(condition, then, otherwise, Int(bits)) if 1 < bits < INT.bits:
                expr = Select(condition, Cast(then, INT), Cast(otherwise, INT), INT)
                types.insert(0, INT)
            case Cast(operand) | Call("__builtin_convertvector", (operand, _)):
                expr = operand
                types.insert(0, shape_of(expr.type))
            case _:
                return expr, types


def _is_zero(expr: Expr) -> bool:
    return isinstance(expr, Const) and expr.value == 0 and not expr.name


def _inside(node: Cursor) -> Cursor | None:
    """The operand, if it is a conversion or a parenthesis."""
    if node.kind not in _WRAPPERS:
        return None
    inner = [child for child in node.children if child.kind != "TYPE_REF"]
    return inner[-1] if inner and (node.kind != "UNEXPOSED_EXPR" or not inner[1:]) else None


class Expressions:
    """Each method raises `Differs`. `wraps` tells whether the flags define signed overflow."""

    def __init__(self, source: bytes, names: Names, wraps: bool) -> None:
        self._source, self._names, self._wraps = source, names, wraps
        self._shapes: dict[int, Type] = {}

    def shape(self, node: Cursor) -> Type:
        if (key := node.type_key) not in self._shapes:
            self._shapes[key] = shape_read(node.type)
        return self._shapes[key]

    def check(
        self, meant: Expr, node: Cursor, only_value: bool = False, then: Type | None = None
    ) -> None:
        """With `then`, both are first converted to that type, as an assignment would."""
        core, wanted = peeled(meant)
        last = [shape_of(then)] if then else []
        if isinstance(core, Const):
            return self._constant(core, wanted + last, node, only_value, last)
        if isinstance(core, Verbatim):
            return self._verbatim(core, node)
        is_macro = isinstance(core, Call) and core.name.startswith(_OWN)
        found: list[Type] = []
        while (inner := _inside(node)) and not (is_macro and self._is_macro(node, inner)):
            if node.kind != "PAREN_EXPR":
                found.insert(0, self.shape(node))
            node = inner
        own, is_untyped = self.shape(node), isinstance(core, Call) and core.name in _UNTYPED
        if (is_vector(own) and not is_vector(wanted[0])) or is_untyped:
            wanted = found = []  # The tree calls a mask an `int`.
        elif not is_vector(wanted[-1]):
            found = [kind for kind in found if not is_vector(kind)]
        modulus = self.modulus(core, own, node)
        wanted = [own, *wanted] if modulus or not wanted else wanted
        if essential(wanted + last, only_value) != essential([own, *found, *last], only_value):
            raise Differs("a value has another type", node)
        return self._parts(core, node, modulus)

    def _is_macro(self, node: Cursor, inner: Cursor) -> bool:
        is_conversion = node.kind == "UNEXPOSED_EXPR" and inner.named_at == node.named_at
        return not is_conversion and self._source.startswith(_OWN.encode(), node.named_at)

    def modulus(self, meant: Expr, read: Type, node: Cursor) -> Int | None:
        """If it wraps, it may be computed in any unsigned type that is wide enough."""
        kind = meant.type
        if not (isinstance(meant, Unary | Binary) and meant.op in _RING and meant.wraps):
            return None
        if not (isinstance(kind, Int) and isinstance(read, Int)):
            return None
        if read.bits < kind.bits or (read.signed and not self._wraps):
            raise Differs("arithmetic that should wrap may overflow", node)
        return None if read == kind else integer(kind.bits, signed=False)

    def _constant(
        self, meant: Const, types: list[Type], node: Cursor, only_value: bool, last: list[Type]
    ) -> None:
        """Null pointers, complex numbers and vectors are compared as the number they come from."""
        while not isinstance(self.shape(node), Int | Float) and (inner := _inside(node)):
            node = inner
        numbers = [kind for kind in types if isinstance(kind, Int | Float)]
        wanted, read, kind = meant.value, node.evaluate(), self.shape(node)
        if not isinstance(read, int | float):
            raise Differs(f"`{meant.name or meant.value}` is not the constant that it was", node)
        for step in numbers:
            wanted = as_type(wanted, step)
        for kind in (step for step in last if isinstance(step, Int | Float)):
            read = as_type(read, kind)
        is_typed = numbers[-1:] == [kind] or only_value or numbers != types
        is_equal = repr(read) == repr(wanted) if type(read) is type(wanted) else read == wanted
        if not (is_typed and is_equal):
            raise Differs(f"`{meant.name or meant.value}` has another value or type", node)
        if meant.name:
            self._names.check_constant(node)

    def _verbatim(self, meant: Verbatim, node: Cursor) -> None:
        """A pin must hold in the build that it was made from."""
        if isinstance(meant.type, Int) and node.kind != "INIT_LIST_EXPR" and node.evaluate() == 0:
            raise Differs(f"its guard can never pass, because of `{meant.text}`", node)

    def _parts(self, meant: Expr, node: Cursor, modulus: Int | None) -> None:
        check, parts = self.check, node.children
        match meant, node.kind:
            case Call(name, arguments), _ if name.startswith(_OWN):
                self._macro(name, arguments, node)
            case Var(symbol), "DECL_REF_EXPR":
                self._names.check_variable(symbol, node)
            case Index(base, index), "ARRAY_SUBSCRIPT_EXPR":
                check(base, parts[0])
                check(index, parts[1], only_value=True)
            case Member(base, name), "MEMBER_REF_EXPR" if node.name == name:
                is_arrow = isinstance(self.shape(parts[0]), Pointer)
                if is_arrow and not (isinstance(base, Index) and _is_zero(base.index)):
                    raise Differs("a field is that of another struct", node)
                check(operands(base)[0] if is_arrow else base, parts[0])
            case AddressOf(place), "UNARY_OPERATOR" if node.operator == "&":
                check(place, parts[0])
                self._names.check_address(parts[0].stripped())
            case SizeOf(place), "CXX_UNARY_EXPR":
                check(place, parts[0])
            case Unary(op, operand), "UNARY_OPERATOR" if node.operator == op:
                self._operand(meant, operand, parts[0], modulus)
            case Binary("&&", left, Binary("&&", middle, right)), "BINARY_OPERATOR" if (
                parts[1].stripped().operator != "&&"
            ):
                both = Binary("&&", left, middle, meant.type)
                self._parts(Binary("&&", both, right, meant.type), node, None)
            case Binary(op, left, right), "BINARY_OPERATOR" if node.operator == op:
                self._operand(meant, left, parts[0], modulus)
                self.right_operand(meant, right, parts[1], modulus)
            case Select(condition, then, otherwise), "CONDITIONAL_OPERATOR":
                check(condition, parts[0], only_value=True)
                for arm, part in zip((then, otherwise), parts[1:], strict=True):
                    self._operand(meant, arm, part, None)
                    if is_vector(meant.type) and part.stripped().kind != "CSTYLE_CAST_EXPR":
                        raise Differs("gcc would find two types of vector in a choice", node)
            case Call(name, arguments), "CALL_EXPR" if len(parts) == len(arguments) + 1:
                self._names.check_function(name, node)
                for argument, part in zip(arguments, parts[1:], strict=True):
                    check(Cast(argument, self.shape(part)), part)
            case _:
                raise Differs("an expression has another form", node)

    def _operand(self, whole: Expr, meant: Expr, node: Cursor, modulus: Int | None) -> None:
        is_test = isinstance(whole, Unary | Binary) and whole.op in (*COMPARISONS, "&&", "||", "!")
        is_number = isinstance(whole.type, Int | Float) and isinstance(meant.type, Int | Float)
        if modulus:
            self.check(meant, node, then=modulus)
        elif is_test or not is_number or is_vector(self.shape(node)):
            self.check(meant, node, only_value=True)
        else:
            self.check(Cast(meant, whole.type), node)

    def right_operand(self, whole: Binary, meant: Expr, node: Cursor, modulus: Int | None) -> None:
        if whole.op in ("<<", ">>"):
            return self.check(meant, node, only_value=True)
        return self._operand(whole, meant, node, modulus)

    def _macro(self, name: str, arguments: Sequence[Expr], node: Cursor) -> None:
        """All of its body stands where its name does, and each argument where it is written."""
        at = node.named_at
        if not self._source.startswith(f"{name}(".encode(), at) or node.name == name:
            raise Differs(f"`{name}` is not there, or is no macro", node)
        # A word among the arguments is a type.
        values = [a for a in arguments if not isinstance(a, Verbatim)]
        found: dict[int, Cursor] = {}
        pending = [node]
        while pending and len(found) < len(values):
            if (part := pending.pop()).kind in ("DECL_STMT", "VAR_DECL") or part.named_at == at:
                pending += (child for child in part.children if child.kind != "TYPE_REF")
            else:
                found[part.named_at] = part
        if len(found) < len(values) and name != PAYS:
            raise Differs(f"`{name}` lacks an argument", node)
        for value, (_, part) in zip(values, sorted(found.items()), strict=False):
            is_number = isinstance(value.type, Int | Float) and not is_vector(self.shape(part))
            self.check(value, part, then=value.type if is_number else None)
