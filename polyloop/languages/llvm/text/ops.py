"""What an instruction does, as a typed value. Each distinct text is parsed once.

    match routine.op(name):
        case Compute("sub", [counter, "1"]): ...

Types and values keep LLVM's spelling, such as `<4 x double>`, `%i` and `42`.
"""

from __future__ import annotations

import struct
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from polyloop.languages.llvm.text import attributes, syntax
from polyloop.languages.llvm.text.attributes import Attributes

BINARY = frozenset(
    {"add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"fadd", "fsub", "fmul", "fdiv", "frem"}
)
CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "inttoptr", "bitcast", "addrspacecast"}
)
ON_LANES = frozenset({"extractelement", "insertelement", "shufflevector"})
_COMPUTED = BINARY | CASTS | ON_LANES | {"fneg", "select", "freeze"}
PURE = _COMPUTED | {"icmp", "fcmp", "getelementptr", "extractvalue", "insertvalue"}
_LONG_CONSTANTS = PURE | {*"[{<", "splat", "blockaddress", "ptrauth", "dso_local_equivalent"}


@dataclass(frozen=True)
class Operand:
    """Only the argument of a call has `attributes`."""

    type: str
    value: str
    attributes: Attributes = field(default_factory=dict, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.type} {self.value}"

    @property
    def parts(self) -> list[Operand] | None:
        """The elements of a constant array, struct or vector, where they are written out."""
        if self.value.startswith("splat"):
            return [typed(syntax.inside(self.value))] * syntax.lanes(self.type)[0]
        is_listed = self.value[0] in "[{<" and not self.value.startswith("<{")
        return list(map(typed, syntax.fields(self.value[1:-1]))) if is_listed else None


@dataclass(frozen=True, kw_only=True)
class Op:
    """`flags` are the keywords that qualify the opcode, such as `nsw`, `fast` and `volatile`."""

    operands: tuple[Operand, ...] = ()
    flags: frozenset[str] = frozenset()

    @property
    def values(self) -> list[str]:
        return [operand.value for operand in self.operands]


class Unknown(Op):
    """It is only carried along as text."""


@dataclass(frozen=True)
class Compute(Op):
    """Arithmetic, a cast, `select`, `freeze`, or one of the opcodes `ON_LANES`."""

    opcode: str
    __match_args__ = ("opcode", "values")


@dataclass(frozen=True)
class Compare(Op):
    opcode: str
    predicate: str
    __match_args__ = ("opcode", "predicate", "values")


@dataclass(frozen=True)
class Address(Op):
    """A `getelementptr`. The operands are a pointer to an `element`, and the indices."""

    element: str
    __match_args__ = ("element", "values")


@dataclass(frozen=True)
class Part(Op):
    """An `extractvalue`, or with a second operand an `insertvalue`."""

    path: tuple[int, ...]


@dataclass(frozen=True)
class Access(Op):
    """A load, or a store of `value`. Its operand is the pointer, whose value is `address`.

    A `plain` one is not volatile, atomic, in another address space or of an aggregate.
    """

    type: str
    address: str
    value: str | None
    align: int | None
    plain: bool


@dataclass(frozen=True)
class Allocation(Op):
    """An `alloca`, with the number of elements unless that is one."""

    type: str
    count: Operand | None


@dataclass(frozen=True)
class Call(Op):
    """A `call` or an `invoke`, whose operands are the arguments.

    `target` is the last word of what is called. `leading` has the words before the result's type,
    and `trailing` the function attributes. Each bundle has a tag and operands.
    """

    target: str
    leading: Attributes
    trailing: Attributes
    bundles: tuple[tuple[str, tuple[Operand, ...]], ...]


@dataclass(frozen=True)
class Branch(Op):
    """A conditional `br` or a `switch`. `table` has the target for each value that is tested."""

    tested: Operand
    table: tuple[tuple[str, str], ...]
    default: str


@dataclass(frozen=True)
class Jump(Op):
    target: str


class Return(Op):
    """With one operand, or none."""


@dataclass(frozen=True)
class DebugRecord(Op):
    """Such as `#dbg_value(...)` or `call void @llvm.dbg.value(...)`, whose `kind` is `value`."""

    kind: str
    fields: tuple[str, ...]


UNKNOWN = Unknown()


def typed(text: str) -> Operand:
    return Operand(*syntax.split_type(text)[1:])


def integer_value(value: str) -> int | None:
    """The value of an integer literal, as written."""
    return int(value) if value.removeprefix("-").isdecimal() else {"true": 1, "false": 0}.get(value)


def real_value(value: str) -> float | None:
    """The value of a literal `float` or `double`."""
    with suppress(ValueError, OverflowError):
        if value.startswith("0x"):
            return float(struct.unpack(">d", int(value, 16).to_bytes(8))[0])
        return float(value) if value[0] in "+-0123456789" else None
    return None


def constant(value: str) -> Op:
    """Of the constant expressions, only addresses are looked into."""
    if not value.startswith("getelementptr"):
        return UNKNOWN
    words = [word[0] for word in syntax.outermost(value) if word[0] not in ("inrange", "(")]
    operands = value[syntax.last_word(value, "(") + 1 : -1].replace("inrange ", "")
    return parse("getelementptr", " ".join([*words, operands]))


@lru_cache(maxsize=1 << 14)
def parse(opcode: str, text: str) -> Op:
    """The text has neither the result's name nor attachments."""
    if opcode in ("call", "invoke"):
        return _call(text)
    if opcode == "debug":
        fields = (part.removeprefix("metadata ") for part in syntax.fields(syntax.inside(text)))
        return DebugRecord(text.partition("(")[0].partition("dbg")[2][1:], tuple(fields))
    if opcode not in PURE and opcode not in ("load", "store", "alloca", "br", "switch", "ret"):
        return UNKNOWN
    head, *rest = syntax.fields(text)
    before, kind, value = syntax.split_type(head)
    _, *words = before.split()
    first, flags = Operand(kind, value), frozenset(words)
    match opcode:
        case "icmp" | "fcmp":
            sides = first, Operand(kind, rest[0])
            return Compare(opcode, words[-1], operands=sides, flags=frozenset(words[:-1]))
        case _ if opcode in BINARY:
            return Compute(opcode, operands=(first, Operand(kind, rest[0])), flags=flags)
        case _ if opcode in CASTS:
            source = Operand(kind, value[: syntax.last_word(value, "to")].strip())
            return Compute(opcode, operands=(source,), flags=flags)
        case _ if opcode in _COMPUTED:
            return Compute(opcode, operands=(first, *map(typed, rest)), flags=flags)
        case "getelementptr":
            return Address(kind, operands=tuple(map(typed, rest)), flags=flags)
        case "extractvalue" | "insertvalue":
            new = [typed(rest.pop(0))] if opcode == "insertvalue" else []
            return Part(tuple(map(int, rest)), operands=(first, *new))
        case "load" | "store":
            at = typed(rest[0])
            align = next((int(part.split()[1]) for part in rest if part.startswith("align")), None)
            is_scalar = kind[0] not in "%[{" and not kind.startswith("<{")
            plain = is_scalar and at.type == "ptr" and not flags
            return Access(kind, at.value, value or None, align, plain, operands=(at,), flags=flags)
        case "alloca":
            counts = (typed(part) for part in rest if not part.startswith(("align", "addrspace")))
            return Allocation(kind, next((c for c in counts if c.value != "1"), None))
        case "ret":
            return Return(operands=(first,) if value else ())
        case "br" if not rest:
            return Jump(value)
        case "br":
            then, otherwise = syntax.labels_in(text)
            return Branch(first, (("true", then),), otherwise)
    _, default, _, *cases = syntax.tokens(rest[0])  # Each case is like `i32 1 , label %a`.
    return Branch(first, tuple(zip(cases[1::5], cases[4::5], strict=True)), default)


def result_type(text: str) -> str:
    """That of a new instruction, which is no `extractvalue`, and names no function's type."""
    op = parse(text.split()[0], text)
    kinds = [operand.type for operand in op.operands]
    match op:
        case Compare():
            return syntax.in_lanes(syntax.lanes(kinds[0])[0], "i1")
        case Address():
            return syntax.in_lanes(max(syntax.lanes(kind)[0] for kind in kinds), "ptr")
        case Compute("extractelement"):
            return syntax.lanes(kinds[0])[1]
        case Compute("shufflevector"):
            return syntax.in_lanes(syntax.lanes(kinds[2])[0], syntax.lanes(kinds[0])[1])
        case Compute(opcode) if opcode in CASTS:
            return syntax.split_type(text[syntax.last_word(text, "to") :])[1]
        case Compute("select"):
            return kinds[1]
        case Allocation():
            return "ptr"
        case Compute() | Part() | Call() | Access(value=None):
            return syntax.split_type(text)[1]
    return "void"


def _call(text: str) -> Call:
    target, start, end = syntax.argument_list(text)
    after = text[end + 1 :]
    after = after[: syntax.last_word(after, "to")]
    leading = attributes.parse(syntax.split_type(text)[0])
    listed = syntax.fields(after[syntax.last_word(after, "[") :].strip()[1:-1])
    bundles = tuple((part.split('"')[1], _arguments(syntax.inside(part))) for part in listed)
    operands, flags = _arguments(text[start:end]), frozenset(leading)
    return Call(target, leading, attributes.parse(after), bundles, operands=operands, flags=flags)


def _arguments(text: str) -> tuple[Operand, ...]:
    found = []
    for _, kind, rest in map(syntax.split_type, (p for p in syntax.fields(text) if p != "...")):
        words = list(syntax.outermost(rest))
        start = next((word for word in words if word[0] in _LONG_CONSTANTS), words[-1]).start()
        own = {} if kind == "metadata" else attributes.parse(rest[:start])
        found.append(Operand(kind, rest[start:], own))
    return tuple(found)
