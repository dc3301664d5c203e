"""The operands of the instructions that polyloop looks into."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Instruction


@dataclass(frozen=True)
class Operand:
    type: str
    value: str

    def __str__(self) -> str:
        return f"{self.type} {self.value}"

    @property
    def is_simple(self) -> bool:
        """Whether it is neither metadata nor a constant with parts."""
        return self.type != "metadata" and self.value[-1] not in ")]}>" and self.type[0] != "["


@dataclass(frozen=True)
class MemoryAccess:
    """A load, or a store of `value`. A `plain` one is not volatile, atomic or of an aggregate."""

    type: str
    address: str
    value: str | None
    align: int | None
    plain: bool


def typed(text: str) -> Operand:
    return Operand(*syntax.split_type(text)[1:])


@lru_cache(maxsize=4096)
def operation(text: str) -> tuple[frozenset[str], tuple[Operand, ...]]:
    """The keywords and operands of arithmetic, a comparison, a cast, `select`, `ret` or `br`.

    A `getelementptr`, instruction or constant, has its source type as a first, empty operand.
    """
    if constant := re.match(r"getelementptr[a-z ]*(inrange\(.*?\)\s*)?\(", text):
        text = f"getelementptr {text[constant.end() : -1].replace('inrange ', '')}"
    first, *rest = syntax.fields(text)
    keywords, kind, value = syntax.split_type(first)
    if keywords[0] in BINARY or keywords[0] in ("icmp", "fcmp"):
        return frozenset(keywords), (Operand(kind, value), Operand(kind, rest[0]))
    if keywords[0] in CASTS:
        last = [found for found in re.finditer(r'"[^"]*"|(\sto\s)', value) if found[1]][-1]
        value = value[: last.start()].strip()
    return frozenset(keywords), (Operand(kind, value), *map(typed, rest))


BINARY = frozenset(
    {"add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"fadd", "fsub", "fmul", "fdiv", "frem"}
)
CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "inttoptr", "bitcast", "addrspacecast"}
)
PURE = (
    BINARY
    | CASTS
    | {"icmp", "fcmp", "fneg", "select", "getelementptr", "freeze", "extractvalue", "insertvalue"}
    | {"extractelement", "insertelement", "shufflevector"}
)


def access(instruction: Instruction) -> MemoryAccess | None:
    return _access(instruction.text) if instruction.opcode in ("load", "store") else None


@lru_cache(maxsize=4096)
def _access(text: str) -> MemoryAccess:
    first, second, *rest = syntax.fields(text)
    keywords, kind, value = syntax.split_type(first)
    address = typed(second)
    align = next((int(part.split()[1]) for part in rest if part.startswith("align")), None)
    plain = len(keywords) == 1 and address.type == "ptr" and not re.match(r"[%[]|<?\{", kind)
    return MemoryAccess(kind, address.value, value or None, align, plain)


def is_plain_load(instruction: Instruction) -> bool:
    memory = access(instruction)
    return memory is not None and memory.plain and memory.value is None


def allocated(instruction: Instruction) -> tuple[str, Operand | None]:
    """The element type of an `alloca`, and the number of elements unless that is one."""
    first, *rest = syntax.fields(instruction.text)
    counts = [typed(part) for part in rest if not part.startswith(("align", "addrspace"))]
    return syntax.split_type(first)[1], next((c for c in counts if c.value != "1"), None)


def arguments(instruction: Instruction) -> list[Operand]:
    """The arguments of a call. The value is right where it is a single word."""
    parts = instruction.call_parts[0]
    return [Operand(syntax.split_type(part)[1], _argument_value(part)) for part in parts]


def _argument_value(text: str) -> str:
    constant = re.search(rf"\b(getelementptr|{'|'.join(CASTS | BINARY)})\b[a-z ]*\(.*", text)
    return constant[0] if constant else syntax.tokens(text)[-1]


def cases(terminator: Instruction) -> tuple[Operand, list[tuple[str, str]], str]:
    """What a conditional `br` or a `switch` tests, the target for each value, and the default."""
    tested = typed(syntax.fields(terminator.text)[0])
    if terminator.opcode == "br":
        return tested, [("true", terminator.targets[0])], terminator.targets[1]
    pairs = re.findall(rf"\bi\d+\s+([-\w]+)\s*,\s*label\s+(%{syntax.NAME})", terminator.text)
    table = pairs[len(pairs) - len(terminator.targets) + 1 :]
    return tested, table, terminator.targets[0]


def integer_value(value: str) -> int | None:
    """The value of an integer literal, as written."""
    if re.fullmatch(r"-?\d+", value):
        return int(value)
    return {"true": 1, "false": 0}.get(value)
