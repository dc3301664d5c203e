"""Where a pointer comes from, and where it goes, by the code alone."""

from __future__ import annotations

from dataclasses import dataclass

from polyloop.proof.code import Function, Value
from polyloop.tree.closure import closure

_PASSING = ("phi", "select", "offset", "restrict", "freeze", "bitcast")
_PASSING_LANES = ("insertelement", "extractelement", "shufflevector")
_NOT_KEEPING = (
    "load",
    "icmp",
    "renew",
    "release",
    "promise",
    "branch",
    "require",
    "fill",
    "copy",
    "span",
)


@dataclass(frozen=True)
class Origin:
    """A pointer is based on one of the `roots`, and may have come through any of the `marks`.

    The marks are `restrict` pointers. It came through those that are `sure` on every path.
    """

    roots: frozenset[Value]
    marks: frozenset[Value]
    sure: frozenset[Value]


def _sources(value: Value) -> list[Value]:
    if value.opcode in (*_PASSING, *_PASSING_LANES):
        return [operand for operand in value.operands if operand.element == "ptr"]
    return []


def origin(pointer: Value) -> Origin:
    passed = closure([pointer], _sources)
    roots = frozenset(
        v for v in passed if not _sources(v) and v.opcode not in ("undefined", "constant")
    )
    marks = frozenset(value for value in passed if value.opcode == "restrict")

    def is_sure(mark: Value) -> bool:
        around: set[Value] = closure([pointer], lambda v: [] if v is mark else _sources(v))
        return roots.isdisjoint(around)

    return Origin(roots, marks, frozenset(filter(is_sure, marks)))


def derived(function: Function, pointer: Value) -> set[Value]:
    """The pointers that are plainly based on this one."""
    return closure([pointer], lambda v: (u for u in function.users[v] if v in _sources(u)))


def escapes(function: Function, pointer: Value) -> bool:
    """Whether a pointer that is loaded, or that an event gives, could be based on this one."""

    def carriers(value: Value) -> list[Value]:
        return [
            user for user in function.users[value] if user.opcode not in (*_NOT_KEEPING, "store")
        ]

    for value in closure([pointer], carriers):
        is_stored = any(
            u.opcode == "store" and u.operands[0] is value for u in function.users[value]
        )
        if is_stored or value.opcode in ("event", "inttoptr", "extractvalue"):
            return True
    return False


def prefers_unsigned(function: Function, value: Value) -> bool:
    """Whether an integer is mostly taken as unsigned. Either way is right, but one is simpler."""

    def sums(term: Value) -> list[Value]:
        return [
            user
            for user in function.users[term]
            if user.opcode in ("add", "sub", "phi", "select", "and")
        ]

    users = [user for term in closure([value], sums) for user in function.users[term]]
    words = [user.detail if user.opcode == "icmp" else user.opcode for user in users]
    is_signed = any("nsw" in user.flags for user in users)
    is_signed |= any(word in ("slt", "sle", "sgt", "sge", "sext", "sdiv", "srem") for word in words)
    return not is_signed and any(
        word in ("ult", "ule", "ugt", "uge", "zext", "udiv", "urem") for word in words
    )


def steers(function: Function, value: Value) -> bool:
    """Whether an integer or a pointer goes into an address, a size, or the test of a loop."""
    graph = function.graph

    def onward(own: Value) -> list[Value]:
        return (
            []
            if own is not value and own.opcode in ("load", "store", "event")
            else function.users[own]
        )

    def is_steered(own: Value) -> bool:
        loop = graph.innermost.get(own.block or "")
        return own.opcode in ("offset", "allocate") or (
            own.opcode == "branch" and (not loop or own.block in loop.exiting)
        )

    return value.element == "ptr" or (
        value.element[0] == "i" and any(map(is_steered, closure([value], onward)))
    )


def stays_inside(pointer: Value) -> bool:
    """Whether each step that leads to it promises to stay in the object."""
    return all(
        "inbounds" in step.flags for step in closure([pointer], _sources) if step.opcode == "offset"
    )


def is_subscript(function: Function, value: Value) -> bool:
    """Whether plain arithmetic takes it into an address."""

    def onward(own: Value) -> list[Value]:
        is_plain = own is value or own.opcode in (
            "add",
            "sub",
            "or",
            "mul",
            "shl",
            "sext",
            "zext",
            "trunc",
        )
        return function.users[own] if is_plain else []

    return any(user.opcode == "offset" for user in closure([value], onward))
