"""Locals and blocks of the heap must not be used after their end."""

from __future__ import annotations

from polyloop.proof.code import Function, Value
from polyloop.proof.failure import NoProof
from polyloop.proof.origins import derived, escapes
from polyloop.tree.closure import closure

HEAP = ("malloc", "calloc", "aligned_alloc")


def check_lifetime(function: Function, local: Value, uses: list[Value]) -> None:
    for end in (use for use in uses if use.opcode == "release"):
        if end.detail or _is_used_after(function, local, end, uses):
            raise NoProof("bounds", f"{local.name} may be used after its end", local.line)


def keep_private_blocks(function: Function) -> None:
    """A block of the heap is modelled if only this function sees it, and uses it rightly.

    Any other call of `malloc` or `free` is an event.
    """
    private = set()
    for value in function.values():
        if value.opcode == "allocate":
            uses = [use for pointer in derived(function, value) for use in function.users[pointer]]
            ends = [use for use in uses if use.opcode == "release"]
            is_stale = value.detail in HEAP and any(
                _is_used_after(function, value, end, uses) for end in ends
            )
            if value.detail not in HEAP:
                check_lifetime(function, value, uses)
            elif not (
                is_stale or escapes(function, value) or any(_freed(end) != {value} for end in ends)
            ):
                private |= {value, *ends}
    for value in function.values():
        if (
            value.opcode in ("allocate", "release")
            and value.detail in (*HEAP, "free")
            and value not in private
        ):
            value.flags = frozenset({"fresh"} if value.opcode == "allocate" else ())
            value.opcode, value.detail = "event", f"call of {value.detail}"


def _freed(end: Value) -> set[Value]:
    """The pointers other than null that it may be given."""

    def sources(pointer: Value) -> list[Value]:
        is_passed = pointer.opcode in ("restrict", "phi", "select")
        return [operand for operand in pointer.operands if is_passed and operand.type == "ptr"]

    return {v for v in closure(end.operands, sources) if not sources(v) and v.opcode != "constant"}


def _is_used_after(function: Function, block: Value, end: Value, uses: list[Value]) -> bool:
    uses = [
        use
        for use in uses
        if use.opcode in ("load", "store", "fill", "copy", "event") or use.detail == "free"
    ]
    births = {use for use in function.users[block] if use.opcode == "renew"} | {block}
    stale = False

    def passes(values: list[Value]) -> bool:
        nonlocal stale
        first = next((value for value in values if value in births or value in uses), None)
        stale |= first is not None and first not in births
        return first is None

    own = function.blocks[end.block or ""]
    if passes(own.values[own.values.index(end) + 1 :]):
        blocks = function.blocks
        closure(own.targets, lambda b: blocks[b].targets if passes(blocks[b].values) else ())
    return stale
