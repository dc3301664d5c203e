"""Making values of the variables whose cells are all reached at constant offsets.

LLVM has a pass for this, but it also removes what is undefined, which a proof must see.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

from polyloop.languages.llvm.text import syntax
from polyloop.proof.code import Function, Value, constant
from polyloop.proof.failure import NoProof
from polyloop.proof.origins import origin
from polyloop.proof.read.lifetimes import check_lifetime

_Uses = list[tuple[Value, int]]
_Cell = tuple[Value, int]


def promote(function: Function, cautious: bool) -> None:
    """If `cautious`, a variable that a pragma makes private loses its value where it may."""
    rounds = 0
    while True:
        _fold_casts(function)
        found = {v: uses for v in function.values() if (uses := _uses(function, v)) is not None}
        cells = {
            v: own for v, uses in found.items() if (own := _cells(function, v, uses)) is not None
        }
        cells = {v: own for v, own in cells.items() if not (cautious and _has_promise(found[v]))}
        if any(_split_blocks(function, found[variable], own) for variable, own in cells.items()):
            continue
        ready = {v: own for v, own in cells.items() if not any(_is_block(u) for u, _ in found[v])}
        if not ready:
            for variable in function.values() if cautious else ():
                if variable.opcode == "allocate" and "restrict" in variable.flags:
                    raise NoProof(
                        "promise", f"`restrict` on {variable.name} is not shown true", variable.line
                    )
            return
        for variable in ready if cautious and rounds else ():
            check_lifetime(function, variable, [user for user, _ in found[variable]])
        rounds += 1
        _Builder(function, ready, {v: found[v] for v in ready}, cautious).run()


def _has_promise(uses: _Uses) -> bool:
    """Whether making a value of it could hide a promise that is false."""
    accesses = [(user, at) for user, at in uses if user.opcode in ("load", "store")]
    for mark in (user for user, _ in uses if user.opcode == "restrict"):
        if any(
            mark.detail.holds(own.scope) and mark not in origin(own.address).sure
            for own, _ in accesses
        ):
            return True
    kinds = {(at, own.detail.types): own.detail for own, at in accesses}
    copies = [user for user, _ in uses if user.opcode == "copy"]
    is_punned = any(
        a[0] == b[0] and kinds[a].differ_in_type(kinds[b]) for a, b in combinations(kinds, 2)
    )
    return is_punned or len(set(copies)) < len(copies)


def _is_block(value: Value) -> bool:
    return value.opcode in ("copy", "fill")


def _fold_casts(function: Function) -> None:
    """A pointer that goes through an integer and straight back is the same pointer."""
    whole = f"i{function.pointer_bits}"
    same = {
        value: source.operands[0]
        for value in function.values()
        if value.opcode in ("inttoptr", "bitcast") and value.type == "ptr"
        if (source := value.operands[0]).opcode == "ptrtoint" and source.type == whole
    }
    _replace(function, same)


def _replace(function: Function, same: dict[Value, Value]) -> None:
    def final(value: Value) -> Value:
        while value in same:
            value = same[value]
        return value

    for block in function.blocks.values() if same else ():
        block.values = [value for value in block.values if value not in same]
        block.test = block.test and final(block.test)
        for value in block.values:
            value.operands = [final(operand) for operand in value.operands]
    vars(function).pop("users", None)


def _uses(function: Function, variable: Value) -> _Uses | None:
    """All that is done with a local variable, each with its offset. None if its address is used."""
    is_fixed = len(variable.operands) == 1 and variable.operands[0].opcode == "constant"
    if (
        variable.opcode != "allocate"
        or variable.detail not in ("variable", "temporary")
        or not is_fixed
    ):
        return None
    found, pending = [], [(variable, 0)]
    while pending:
        pointer, at = pending.pop()
        for user in function.users[pointer]:
            rest = user.operands[1:]
            if user.opcode == "offset" and all(index.opcode == "constant" for index in rest):
                pending.append(
                    (user, at + sum(i.detail * s for i, s in zip(rest, user.detail, strict=True)))
                )
                if not 0 <= pending[-1][1] <= variable.operands[0].detail:
                    return None
            elif user.opcode == "restrict":
                pending.append((user, at))
            elif not _is_plain(user, pointer):
                return None
            found.append((user, at))
    return found


def _is_plain(user: Value, pointer: Value) -> bool:
    operands = user.operands
    match user.opcode:
        case "load":
            return len(operands) == 1
        case "store":
            return len(operands) == 2 and operands[0] is not pointer
        case "fill":
            return operands[1].detail == 0 and operands[2].opcode == "constant"
        case "copy":
            return operands[0] is not operands[1] and operands[2].opcode == "constant"
    return user.opcode in ("renew", "promise", "span") or (
        user.opcode == "release" and not user.detail
    )


def _cells(function: Function, variable: Value, uses: _Uses) -> dict[int, str] | None:
    """The type at each offset, if no two overlap and none is cut by a copy."""
    cells: dict[int, str] = {}
    for user, at in uses:
        if user.opcode in ("load", "store"):
            kind = user.operands[0].type if user.opcode == "store" else user.type
            known = cells.setdefault(at, kind)
            is_same = function.bytes(known) == function.bytes(kind) and "ptr" not in (known, kind)
            if known != kind and not is_same:
                return None
    spans = sorted((at, at + function.bytes(kind)) for at, kind in cells.items())
    cuts = [variable.operands[0].detail]
    cuts += [end for u, at in uses if _is_block(u) for end in (at, at + u.operands[2].detail)]
    cuts += [start for start, _ in spans]
    is_cut = any(start < cut < end for start, end in spans for cut in cuts)
    return None if is_cut or max(cuts) > cuts[0] else cells


def _split_blocks(function: Function, uses: _Uses, cells: dict[int, str]) -> bool:
    """Turn one `copy` or `fill` of the variable into an access for each cell, if there is one."""
    for user, start in uses:
        if not (_is_block(user) and cells and user.block):
            continue
        code: list[Value] = []
        at, end = start, start + user.operands[2].detail

        def add(
            opcode: str,
            kind: str,
            operands: list[Value],
            detail: object,
            like: Value = user,
            code: list[Value] = code,
        ) -> Value:
            code.append(replace(like, opcode=opcode, type=kind, operands=operands, detail=detail))
            return code[-1]

        while at < end:
            gap = min([cell for cell in cells if cell > at] + [end]) - at
            kind = cells.get(at, f"i{8 * min(gap & -gap, 8)}")
            if len(code) > 256:
                break
            distance = constant(f"i{function.pointer_bits}", at - start)
            tags = [
                replace(t, align=min(t.align, (at - start) & -(at - start) or t.align))
                for t in user.detail
            ]
            value = constant(kind, 0)
            if user.opcode == "copy":
                value = add(
                    "load",
                    kind,
                    [add("offset", "ptr", [user.operands[1], distance], (1,))],
                    tags[1],
                )
            add(
                "store",
                "void",
                [value, add("offset", "ptr", [user.operands[0], distance], (1,))],
                tags[0],
            )
            at += function.bytes(kind)
        else:
            function.blocks[user.block].values = code
            vars(function).pop("users", None)
            return True
    return False


class _Builder:
    """Braun's construction of SSA form, which makes only the phis that something reads."""

    def __init__(
        self,
        function: Function,
        cells: dict[Value, dict[int, str]],
        uses: dict[Value, _Uses],
        cautious: bool,
    ) -> None:
        self._function, self._cells, self._cautious = function, cells, cautious
        self._uses = {user: (variable, at) for variable, own in uses.items() for user, at in own}
        self._ends: dict[str, dict[_Cell, Value]] = defaultdict(dict)
        self._starts: dict[tuple[str, _Cell], Value] = {}
        self._same: dict[Value, Value] = {}
        self._phis: list[Value] = []
        self._waiting: list[tuple[Value, _Cell]] = []
        self._before = {b: function.graph.predecessors(b) for b in function.graph.order}

    def run(self) -> None:
        function = self._function
        self._note_shared()
        early = [pair for label in function.graph.order for pair in self._scan(label)]
        for read, cell in early:
            self._same[read] = self._at_start(read.block or "", cell)
        while self._waiting:
            phi, cell = self._waiting.pop()
            phi.operands = [self._at_end(label, cell) for label in phi.detail]
        for phi in self._phis:
            function.blocks[phi.block or ""].values.insert(0, phi)
        self._drop_trivial_phis()
        _replace(function, self._same)

    def _note_shared(self) -> None:
        function = self._function
        for loop in function.graph.loops:
            if loop.header in function.promises:
                inside = [
                    (user, self._uses[user][0]) for user in self._uses if user.block in loop.blocks
                ]
                own = {
                    variable
                    for user, variable in inside
                    if user.opcode == "renew" or variable.block in loop.blocks
                }
                written = {variable for user, variable in inside if user.opcode == "store"} - own
                function.shared[loop.header] |= {v.name for v in written if v.detail == "variable"}

    def _private(self, label: str) -> set[str]:
        """The variables that a pragma leaves without a value on the way into this block."""
        function, names = self._function, set[str]()
        for header, promises in function.promises.items() if self._cautious else ():
            for promise in (promise for promise in promises if promise.threads):
                if label == header:
                    names |= promise.private
                elif label in function.graph.loop(header).exits:
                    names |= function.shared[header] - {name for name, _ in promise.reduced}
        return names

    def _scan(self, label: str) -> list[tuple[Value, _Cell]]:
        """Give the loads that see what the cell held at the start of the block."""
        block, held, early, kept = self._function.blocks[label], self._ends[label], [], []

        def forget(variable: Value) -> None:
            held.update(
                {(variable, at): Value("undefined", k) for at, k in self._cells[variable].items()}
            )

        for variable in self._cells if (private := self._private(label)) else ():
            if variable.name in private:
                forget(variable)
        for value in block.values:
            if value in self._cells:
                forget(value)
            elif (cell := self._uses.get(value)) is None:
                kept.append(value)
            elif value.opcode in ("renew", "release"):
                forget(cell[0])
            elif value.opcode == "store":
                held[cell] = self._stored(value, cell, kept)
            elif value.opcode == "load":
                read = replace(value, type=self._cells[cell[0]][cell[1]])
                self._same[value] = _cast(read, value.type, value, kept)
                if cell in held:
                    self._same[read] = held[cell]
                else:
                    early.append((read, cell))
        block.values = kept
        return early

    def _stored(self, store: Value, cell: _Cell, code: list[Value]) -> Value:
        variable, value = cell[0], store.operands[0]
        if value.opcode == "allocate" and value.detail not in ("variable", "temporary"):
            value.name = variable.name
        if "restrict" in variable.flags:
            code.append(value := replace(store, opcode="restrict", type="ptr", operands=[value]))
            is_once = (
                sum(
                    own[0] is variable and user.opcode == "store"
                    for user, own in self._uses.items()
                )
                == 1
            )
            value.detail, value.name = variable.scope, variable.name
            value.flags = variable.flags if is_once else variable.flags - {"throughout"}
        return _cast(value, self._cells[variable][cell[1]], store, code)

    def _at_end(self, label: str, cell: _Cell) -> Value:
        return self._ends[label].get(cell) or self._at_start(label, cell)

    def _at_start(self, label: str, cell: _Cell) -> Value:
        while len(before := self._before[label]) == 1 and cell not in self._ends[before[0]]:
            label = before[0]
        kind = self._cells[cell[0]][cell[1]]
        if len(before) < 2:
            return self._ends[before[0]][cell] if before else Value("undefined", kind)
        if (label, cell) not in self._starts:
            line = self._function.line_of(label)
            phi = Value("phi", kind, [], before, block=label, line=line, name=cell[0].name)
            self._starts[label, cell] = phi
            self._phis.append(phi)
            self._waiting.append((phi, cell))
        return self._starts[label, cell]

    def _drop_trivial_phis(self) -> None:
        def final(value: Value) -> Value:
            while value in self._same:
                value = self._same[value]
            return value

        phis = [value for value in self._function.values() if value.opcode == "phi"]
        while True:
            count = len(self._same)
            for phi in (phi for phi in phis if phi not in self._same):
                others = {final(operand) for operand in phi.operands} - {phi}
                if (
                    len(
                        {
                            (o.opcode, o.detail) if o.opcode in ("undefined", "constant") else o
                            for o in others
                        }
                    )
                    == 1
                ):
                    self._same[phi] = others.pop()
            if len(self._same) == count:
                return


def _cast(value: Value, kind: str, like: Value, code: list[Value]) -> Value:
    if value.type == kind:
        return value
    assert "ptr" not in syntax.lanes(kind)[1:]
    code.append(replace(like, opcode="bitcast", type=kind, operands=[value], detail=None))
    return code[-1]
