"""Expressions as C. A cast is left out only where C would convert in the same way by itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from polyloop.languages.c.emit.literals import declaration, literal
from polyloop.languages.c.emit.macros import EXTREMA, IS, NEEDED, PINNING
from polyloop.languages.c.emit.shield import NO_SHIELD, Shield
from polyloop.tree.expr import (
    COMPARISONS,
    AddressOf,
    Binary,
    Bytes,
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
    Symbol,
    Unary,
    Var,
    Verbatim,
)
from polyloop.tree.types import INT, VOID, Complex, Float, Int, Pointer, Type, integer

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS, 2) for op in ops.split()}
_CHOICE, _PREFIX, _POSTFIX = 1, 12, 13


def _promoted(kind: Type) -> Type:
    return INT if isinstance(kind, Int) and kind.bits < 32 else kind


def _usual(first: Type, second: Type) -> Type | None:
    """The type in which C computes with operands of these types."""
    first, second = _promoted(first), _promoted(second)
    if isinstance(first, Complex) or isinstance(second, Complex):
        return None
    if isinstance(first, Int) and isinstance(second, Int):
        return max(first, second, key=lambda kind: (kind.bits, not kind.signed))
    floats = [kind for kind in (first, second) if isinstance(kind, Float)]
    return max(floats, key=lambda kind: kind.bits) if floats else None


def _bare(expr: Expr) -> Expr:
    """The expression without a conversion that need not be written, if there is one."""
    match expr:
        case Fence():
            pass
        case Cast(operand, Int() as kind) if isinstance(operand.type, Int):
            return operand if expr.implicit or (kind.signed and kind.holds(operand.type)) else expr
        case Cast(operand, Float()) if expr.implicit:
            return operand
        case Const(int(value), Int(), None) if 0 <= value <= INT.high:
            return Const(value, INT)
    return expr


def _operands(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    for pair in ((_bare(left), _bare(right)), (left, _bare(right)), (_bare(left), right)):
        if _usual(pair[0].type, pair[1].type) == left.type:
            return pair
    return left, right


def _alone(expr: Expr) -> Expr:
    """An operand that C only promotes."""
    return bare if _promoted((bare := _bare(expr)).type) == expr.type else expr


def assigned_value(expr: Expr) -> Expr:
    """An operand that C converts to its type anyway."""
    return expr.operand if isinstance(expr, Cast) and expr.implicit else _bare(expr)


def _offset(expr: Expr) -> Expr:
    """An operand of which only the value counts."""
    bare = _bare(expr)
    if isinstance(expr, Const) or not (isinstance(expr.type, Int) and isinstance(bare.type, Int)):
        return bare
    return bare if expr.type.holds(bare.type) and bare.type.bits >= 32 else expr


def _is_defined_wrap(expr: Expr) -> bool:
    """Whether it wraps in a type in which C's arithmetic does not."""
    ring = isinstance(expr, Unary | Binary) and expr.wraps and expr.op in ("+", "-", "*", "<<")
    return ring and isinstance(expr.type, Int) and (expr.type.signed or expr.type.bits < 32)


def _unsigned(expr: Expr, kind: Int) -> Expr:
    """The value modulo the range of an unsigned type."""
    if isinstance(expr, Binary) and _is_defined_wrap(expr) and expr.type == integer(kind.bits):
        return _in_unsigned(expr)
    return Cast(_bare(expr) if isinstance(expr, Const) and expr.value >= 0 else expr, kind)


def _in_unsigned(expr: Unary | Binary) -> Expr:
    assert isinstance(expr.type, Int)
    kind = integer(max(32, expr.type.bits), signed=False)
    if isinstance(expr, Unary):
        return Unary(expr.op, _unsigned(expr.operand, kind), kind)
    right = expr.right if expr.op == "<<" else _unsigned(expr.right, kind)
    return Binary(expr.op, _unsigned(expr.left, kind), right, kind)


def identifier(symbol: Symbol) -> str:
    """The variable's name, unless that is one of LLVM's, such as `12` or `for.body`."""
    return "i" * symbol.name[0].isdigit() + symbol.name.replace(".", "_")


@dataclass
class ExpressionPrinter:
    """`names` holds the variables that are not printed under their own names."""

    names: Mapping[Symbol, str]
    shield: Shield = NO_SHIELD
    macros: dict[str, None] = field(default_factory=dict)

    def __call__(self, expr: Expr, level: int = 0) -> str:
        text, own = self._print(expr)
        return text if own >= level else f"({text})"

    def _print(self, expr: Expr) -> tuple[str, int]:
        if isinstance(expr, Unary | Binary) and _is_defined_wrap(expr):
            return self._print(Cast(_in_unsigned(expr), expr.type))
        match expr:
            case Const():
                text = literal(expr)
                return text, _PREFIX if text[0] == "-" else _POSTFIX
            case Var(symbol):
                return self.names.get(symbol) or identifier(symbol), _POSTFIX
            case Verbatim(text):
                self.macros |= {lines: None for name, lines in PINNING.items() if name in text}
                return self.shield.around(text) if text.startswith(IS) else text, _PRECEDENCE["=="]
            case Member(Index(base, Const(0, _, None)), name) if isinstance(base.type, Pointer):
                return f"{self(base, _POSTFIX)}->{name}", _POSTFIX
            case Member(base, name):
                return f"{self(base, _POSTFIX)}.{name}", _POSTFIX
            case Index(base, index):
                return f"{self(base, _POSTFIX)}[{self(_offset(index))}]", _POSTFIX
            case AddressOf(place):
                return f"&{self(place, _POSTFIX)}", _PREFIX
            case SizeOf(place):
                return f"sizeof {self(place, _POSTFIX)}", _PREFIX
            case ScalarSum(operand, kind):
                return self._print(Call("POLYLOOP_SCALAR", (operand,), kind))
            case Fence(operand, kind):
                return self._print(Call("POLYLOOP_ALONE", (operand,), kind))
            case Cast(operand, kind):
                return f"({declaration(kind, '', self)}){self(operand, _PREFIX)}", _PREFIX
            case Call(name, arguments):
                self.macros |= dict.fromkeys(NEEDED.get(name, ()))
                return f"{name}({', '.join(self(assigned_value(a)) for a in arguments)})", _POSTFIX
            case Unary(op, operand, kind):
                inner = self(operand if op == "!" else _alone(operand), _PREFIX)
                text = op + (f"({inner})" if inner[0] == "-" else inner)
                return (text, _PREFIX) if op == "!" else self._narrowed(text, _PREFIX, kind)
            case Select(condition, then, otherwise, kind):
                first, second = (self(arm, _CHOICE + 1) for arm in _operands(then, otherwise))
                text = f"{self(condition, _CHOICE + 1)} ? {first} : {second}"
                return self._narrowed(text, _CHOICE, kind)
            case Binary():
                return self._binary(expr)
        raise ValueError(f"{type(expr).__name__} has no spelling in C")

    def _narrowed(self, text: str, level: int, kind: Type) -> tuple[str, int]:
        """C computes in `int` at least, so a narrower result needs a cast."""
        if isinstance(kind, Int) and 1 < kind.bits < 32:
            return f"({kind.name})({text})", _PREFIX
        return text, level

    def _binary(self, expr: Binary) -> tuple[str, int]:
        op, left, right = expr.op, expr.left, expr.right
        if op in ("<<", ">>"):
            left, right = _alone(left), _offset(right)
        elif isinstance(expr.type, Pointer):
            right = _offset(right)
        elif op not in ("&&", "||"):
            left, right = _operands(left, right)
        if op in EXTREMA:
            self.macros[EXTREMA[op]] = None
            return f"POLYLOOP_{op.upper()}({self(left)}, {self(right)})", _POSTFIX
        level = _PRECEDENCE[op]
        first, second = self._side(left, op, level), self._side(right, op, level + 1)
        return self._narrowed(f"{first} {op} {second}", level, expr.type)

    def _side(self, expr: Expr, op: str, level: int) -> str:
        """An operand, in parentheses too where compilers would warn of their absence."""
        inner = expr.op if isinstance(expr, Binary | Unary) else None
        mixed = inner != op and isinstance(expr, Binary) and (
            op in ("|", "^", "&", "<<", ">>") or (op == "||" and inner == "&&")
        )  # fmt: skip
        chained = op in COMPARISONS and (inner in COMPARISONS or inner == "!")
        return self(expr, _POSTFIX if mixed or chained else level)

    def assignment(self, target: Expr, value: Expr) -> str:
        computed = assigned_value(value)
        if isinstance(target, Bytes):
            to, size = self(AddressOf(target, VOID)), self(SizeOf(target))
            if isinstance(value, Bytes):
                return f"__builtin_memmove({to}, {self(AddressOf(value, VOID))}, {size});"
            return f"__builtin_memset({to}, 0, {size});"
        if (
            isinstance(computed, Binary)
            and computed.op in _PRECEDENCE
            and not _is_defined_wrap(computed)
        ):
            arithmetic = computed.op not in COMPARISONS and computed.op not in (
                "&&",
                "||",
                "<<",
                ">>",
            )
            left, right = _operands(computed.left, computed.right)
            if arithmetic and left == target:
                return f"{self(target)} {computed.op}= {self(right)};"
        return f"{self(target)} = {self(computed)};"
