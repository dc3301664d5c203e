"""That what the second version promises its compiler is true."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement, product

import islpy as isl

from polyloop.proof.code import Function, Promise, Value
from polyloop.proof.failure import NoProof
from polyloop.proof.memory.apart import differ_in_scope, differ_in_type, may_follow
from polyloop.proof.memory.regions import Memory
from polyloop.proof.model.frames import Frame
from polyloop.proof.model.records import Access
from polyloop.proof.model.run import Run
from polyloop.tree.closure import closure

_REDUCED = {"+": ("add", "fadd"), "*": ("mul", "fmul"), "&": ("and",), "|": ("or",), "^": ("xor",)}


class Promises:
    def __init__(
        self, runs: Sequence[Run], memory: Memory, reassociate: bool, no_alias: bool
    ) -> None:
        self._first, self._run = runs
        self._memory, self._reassociate, self._no_alias = memory, reassociate, no_alias
        self._space = self._run.world.space

    def check(self) -> None:
        function = self._run.function
        for header, promises in function.promises.items():
            if (frame := self._run.frames.get(header)) and frame.loop:
                for promise in promises:
                    self._check_loop(frame, promise)
        for mark in (value for value in function.values() if value.opcode == "restrict"):
            self._check_restrict(mark)
        self._check_tags()

    def _conflict(self, first: Access, second: Access, pairs: isl.Map) -> bool:
        """Whether they may touch one cell at any of these pairs of points, and one of them
        writes.
        """
        if (first.stored is None and second.stored is None) or not (first.size and second.size):
            return False
        if first.base is not second.base:
            return not self._memory.apart.holds(first.base, second.base)
        region = self._memory.region(first)
        if region is None or region is not self._memory.region(second):
            return False
        same = region.cells(first).apply_range(region.cells(second).reverse())
        return self._space.matters((same & pairs).domain())

    def _check_loop(self, frame: Frame, promise: Promise) -> None:
        loop, space, function = frame.loop, self._space, self._run.function
        assert loop
        line, at = function.line_of(loop.header), frame.site.loops.index(loop.header)

        def broken(reason: str) -> NoProof:
            return NoProof("promise", f"`{promise.text}` is not shown true: {reason}", line)

        if promise.unknown:
            raise broken(f"`{promise.unknown}` is not understood")
        inside = [access for access in self._run.accesses if loop.header in access.site.loops]
        own = {access.base for access in inside if not access.size}
        outer = space.alike(tuple(range(at)))
        others = outer.subtract(space.alike(tuple(range(len(frame.site.loops)))))
        for first, second in combinations_with_replacement(
            [a for a in inside if a.base not in own], 2
        ):
            if self._conflict(first, second, others):
                raise broken(f"two iterations may touch the same cell of {first.base.name}")
        named = promise.private | promise.copied | {name for name, _ in promise.reduced}
        if promise.threads and (
            array := next(
                (a.base for a in inside if a.base.name in named and a.base.kind != "argument"), None
            )
        ):
            raise broken(f"{array.name} is private, and lies in memory")
        if problem := carried_scalar(function, loop.header, promise, self._reassociate):
            raise broken(problem)

    def _check_restrict(self, mark: Value) -> None:
        run, first = self._run, self._first.function
        inside = [
            access
            for access in run.accesses
            if access.size and mark.detail.holds(access.value.scope)
        ]
        root = mark.operands[0]
        if mark.detail.parent is None and root.opcode == "argument" and "throughout" in mark.flags:
            users = first.users[first.arguments[root.detail]]
            is_same = any(
                u.opcode == "restrict" and u.detail.parent is None and "throughout" in u.flags
                for u in users
            )
            if is_same or self._no_alias:
                return
        if not inside:
            return
        stops = (v for label in {run.start, *run.exits} for v in run.function.blocks[label].values)
        is_cut = any(
            mark.detail.holds(v.scope) and v.detail != "return"
            for v in stops
            if v.block != run.function.graph.entry
        )
        if is_cut or (mark.detail.parent is None and run.start != run.function.graph.entry):
            raise NoProof(
                "promise", f"`restrict` on {mark.name} spans code that is not modelled", mark.line
            )
        depth = (
            len(run.frames[mark.block or ""].site.loops)
            if mark.block in run.frames
            and mark.opcode == "restrict"
            and "restrict" not in mark.flags
            else 0
        )
        based = [access for access in inside if may_follow(run.function, mark, access)]
        others = [access for access in inside if mark not in access.origin.sure]
        for one, other in product(based, others):
            if self._conflict(one, other, self._space.alike(tuple(range(depth)))):
                raise NoProof(
                    "promise",
                    f"`restrict` on {mark.name} may be false, for {other.base.name}",
                    other.site.line,
                )

    def _check_tags(self) -> None:
        """Those of types and scopes. What the first version says of two objects may be said
        again.
        """
        kinds = [_by_kind(run.accesses) for run in (self._first, self._run)]
        for own in kinds[1]:
            access = own[0]
            known = {other[0].tags.member for other in kinds[0] if other[0].base is access.base}
            if (
                access.tags.member
                and access.tags.member not in known
                and access.base.kind != "local"
            ):
                raise NoProof(
                    "promise",
                    f"it reaches {access.base.name} as a member of another type",
                    access.site.line,
                )
        for ones, others in combinations_with_replacement(kinds[1], 2):
            for differ in (differ_in_type, differ_in_scope):
                one, other = ones[0], others[0]
                if differ(one.tags, other.tags):
                    firsts = [
                        (a[0], b[0])
                        for a, b in product(kinds[0], repeat=2)
                        if (a[0].base, b[0].base) == (one.base, other.base)
                    ]
                    is_said = (
                        one.base is not other.base
                        and firsts
                        and all(differ(a.tags, b.tags) for a, b in firsts)
                    )
                    is_said = is_said or (
                        differ is differ_in_type
                        and any((a.tags, b.tags) == (one.tags, other.tags) for a, b in firsts)
                    )
                    if not is_said and any(
                        self._conflict(a, b, self._space.alike(()))
                        for a, b in product(ones, others)
                    ):
                        raise NoProof(
                            "promise",
                            f"it says that {one.base.name} and {other.base.name} do not overlap",
                            other.site.line,
                        )


def _by_kind(accesses: Sequence[Access]) -> list[list[Access]]:
    found: dict[object, list[Access]] = {}
    for access in accesses:
        tags = access.tags
        found.setdefault(
            (access.base, tags.types, tags.member, tags.scopes, tags.avoids), []
        ).append(access)
    return list(found.values())


def carried_scalar(
    function: Function, header: str, promise: Promise, reassociate: bool
) -> str | None:
    """What keeps the variables of a loop from being shared out as its pragma says."""
    loop, reduced = function.graph.loop(header), dict(promise.reduced)
    phis = function.blocks[header].phis
    if not promise.threads:
        # Asking clang for vectors lets it reorder sums.
        reals = (
            phi
            for phi in phis
            if phi.element in ("float", "double") and promise.text.startswith(("clang", "simd"))
        )
        return next(
            (f"it lets the sum in {phi.name} be reordered" for phi in reals if not reassociate),
            None,
        )
    tests = [test for label in loop.exiting if (test := function.blocks[label].test)]
    tested = closure(tests, lambda value: () if value.opcode == "phi" else value.operands)
    counters = [phi for phi in phis if phi in tested][:1]
    for phi in phis:
        if phi.name in reduced:
            chain = closure(
                [phi], lambda v: (user for user in function.users[v] if user.block in loop.blocks)
            )
            steps = [value for value in chain if value.opcode != "phi"]
            is_plain = all(
                v.opcode in _REDUCED.get(reduced[phi.name], ())
                and "nsw" not in v.flags
                and len(chain.intersection(v.operands)) == 1
                and v.operands[0] is not v.operands[1]
                for v in steps
            )
            if not is_plain or not (reassociate or phi.element[0] == "i"):
                return f"{phi.name} is no reduction that may be reordered"
        elif phi not in counters:
            return f"{phi.name} is carried from one iteration to the next"
    collapsed = (
        p.name
        for inner in function.graph.loops
        if promise in function.promises.get(inner.header, ())
        for p in function.blocks[inner.header].phis
    )
    shared = (
        function.shared[header] - promise.private - promise.copied - reduced.keys() - set(collapsed)
    )
    return f"its threads share {min(shared)}" if shared and "parallel" in promise.text else None
