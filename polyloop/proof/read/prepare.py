"""The steps from a function of a `Source` to the `Function` that a proof is about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from polyloop.languages.llvm.text.code import Routine
from polyloop.proof.code import Block, Function, Promise, Value, constant
from polyloop.proof.failure import NoProof
from polyloop.proof.origins import origin
from polyloop.proof.read.flatten import Flattener
from polyloop.proof.read.lifetimes import keep_private_blocks
from polyloop.proof.read.promote import promote
from polyloop.proof.read.source import Source


def prepared(
    source: Source, symbol: str, inlines: Callable[[Routine], bool], cautious: bool
) -> Flattener:
    flat = Flattener(source, symbol, inlines)
    function = flat.function
    _drop_dead_ends(function)
    if region := next(iter(function.graph.irreducible), None):
        raise NoProof("unsupported", "a cycle has more than one entry", function.line_of(region[0]))
    for header, promise in dict.fromkeys(flat.latches):
        _promise(function, header, promise)
    promote(function, cautious)
    _adjust_bounds(function)
    keep_private_blocks(function)
    for value in [value for value in function.values() if value.opcode in ("fill", "copy")]:
        _make_loop(function, value)
    function.changed()
    return flat


def _drop_dead_ends(function: Function) -> None:
    """A branch to `unreachable` becomes a requirement, so that it is no way out of a loop."""

    def is_dead_end(label: str) -> bool:
        values = function.blocks[label].values
        return not function.blocks[label].targets and [value.opcode for value in values] == [
            "require"
        ]

    for label, block in function.blocks.items():
        if block.test and (dead := next(filter(is_dead_end, block.targets), None)):
            like = replace(function.blocks[dead].values[0], block=label)
            flip = constant("i1", dead == block.targets[0])
            holds = replace(like, opcode="xor", type="i1", operands=[block.test, flip])
            block.values += [holds, replace(like, operands=[holds])]
            block.targets, block.test = [target for target in block.targets if target != dead], None


def _promise(function: Function, header: str, promise: Promise) -> None:
    """A pragma that collapses loops speaks of those inside too."""
    if header in function.graph.position:
        for loop in function.graph.loops:
            chain = [outer.header for outer in loop.outwards()]
            if header in chain[: promise.depth]:
                function.promises.setdefault(loop.header, []).append(promise)


def _adjust_bounds(function: Function) -> None:
    """An array may be empty. And a subscript that clang compares with a product is not checked:
    that is the number of all cells of an array of rows that vary in length.
    """
    for value in list(function.values()):
        is_bound = value.opcode == "require" and value.detail == "subscript"
        if is_bound and (test := value.operands[0]).opcode == "icmp":
            if test.detail == "sgt":
                test.detail, value.detail = "sge", "length"
            elif test.detail not in ("ult", "ule") or test.operands[1].opcode == "mul":
                block = function.blocks[value.block or ""]
                block.values = [own for own in block.values if own not in (value, test)]
    function.changed()


def _make_loop(function: Function, value: Value) -> None:
    """Of `memset` or `memcpy`, over cells of the size that other code gives this memory."""
    target, source, length = value.operands
    size = _cell_size(function, value)
    index, cell = length.type, f"i{8 * size}"
    entry = function.blocks[value.block or ""]
    header, body, after = f"{value.block}.header", f"{value.block}.body", f"{value.block}.after"
    following = function.blocks[entry.targets[0]]
    assert not following.phis
    function.blocks |= {header: Block(), body: Block([], [header]), after: Block([], entry.targets)}
    entry.values, entry.targets = [], [header]

    def add(
        label: str | None, opcode: str, kind: str, operands: list[Value], detail: object = None
    ) -> Value:
        new = replace(
            value, opcode=opcode, type=kind, operands=operands, detail=detail, block=label, name=""
        )
        function.blocks[label or ""].values.append(new)
        return new

    add(value.block, "multiple", "void", [length], size)
    count = add(value.block, "udiv", index, [length, constant(index, size)])
    count.flags = frozenset({"whole"})
    add(
        value.block,
        "require",
        "void",
        [add(value.block, "icmp", "i1", [count, constant(index, 0)], "sge")],
        "length",
    )
    at = add(header, "phi", index, [constant(index, 0)], [value.block, body])
    function.blocks[header].test = add(header, "icmp", "i1", [at, count], "slt")
    function.blocks[header].targets = [body, after]
    tags = [replace(own, align=min(own.align, size)) for own in value.detail]
    if value.opcode == "copy":
        # The two blocks may not overlap.
        tags = [
            replace(tags[0], scopes=tags[0].scopes | {header}),
            replace(tags[1], avoids=tags[1].avoids | {header}),
        ]
        source = add(
            body, "load", cell, [add(body, "offset", "ptr", [source, at], (size,))], tags[1]
        )
    elif size > 1:
        ones = constant(cell, (256**size - 1) // 255)
        source = add(body, "mul", cell, [add(body, "zext", cell, [source]), ones])
    add(body, "store", "void", [source, add(body, "offset", "ptr", [target, at], (size,))], tags[0])
    at.operands.append(add(body, "add", index, [at, constant(index, 1)]))
    at.operands[1].flags = frozenset({"nsw"})
    function.changed()


def _cell_size(function: Function, block: Value) -> int:
    """Any size that divides the length would be right."""
    roots = frozenset().union(*(origin(p).roots for p in block.operands[:2] if p.type == "ptr"))
    accesses = [value for value in function.values() if value.opcode in ("load", "store")]
    related = [access for access in accesses if origin(access.address).roots & roots]
    sizes = Counter(function.bytes(access.element) for access in related)
    size = sizes.most_common(1)[0][0] if sizes else min(block.detail[0].align, 8)
    length = block.operands[2]
    return (
        min(size, length.detail & -length.detail or size) if length.opcode == "constant" else size
    )
