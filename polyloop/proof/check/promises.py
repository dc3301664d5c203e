"""That what the second version promises its compiler is true."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement, product

import islpy as isl

from polyloop.cfg.loops import NaturalLoop
from polyloop.proof.code import Function, Promise, Tags, Value
from polyloop.proof.failure import NoProof
from polyloop.proof.memory.apart import may_follow
from polyloop.proof.memory.regions import Memory
from polyloop.proof.model.frames import Frame
from polyloop.proof.model.records import Access
from polyloop.proof.model.run import Run
from polyloop.proof.model.scalars import EFFECTS
from polyloop.proof.model.terms import Object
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
        for loop in function.graph.loops:
            if loop.header in function.promises and self._run.start in loop:
                self._check_in_step(loop)
        for mark in (value for value in function.values() if value.opcode == "restrict"):
            self._check_restrict(mark)
        self._check_tags()

    def _check_in_step(self, loop: NaturalLoop) -> None:
        """The first version makes the same promise, but not of what only the second shares."""

        def shared(run: Run) -> set[Object]:
            function = run.function
            inside = {
                b
                for own in function.graph.loops
                if own.header in function.promises and run.start in own
                for b in own.blocks
            }
            stores = (
                a
                for a in run.accesses
                if a.size and a.stored is not None and a.base.kind == "local"
            )
            births = {
                a.base: [
                    b
                    for root in a.origin.roots
                    for b in (root, *function.users[root])
                    if b is root or b.opcode == "renew"
                ]
                for a in stores
            }
            return {
                base
                for base, own in births.items()
                if not any(birth.block in inside for birth in own)
            }

        for base in shared(self._run) - shared(self._first):
            raise NoProof(
                "promise",
                f"the iterations of this loop share {base.name}",
                self._run.function.line_of(loop.header),
            )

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
        for base in {access.base for access in inside} if promise.threads else ():
            if base.kind != "argument" and base.name.rpartition(".")[2] in named:
                raise broken(f"{base.name} is private, and lies in memory")
        values = (value for label in loop.blocks for value in function.blocks[label].values)
        if "parallel" in promise.text and any(
            v.opcode == "pure" and (v.flags & EFFECTS or v.detail.startswith("threadlocal"))
            for v in values
        ):
            raise broken("each thread has its own `errno`, and its own thread-local variables")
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
        if _is_parameter(mark) and (
            self._no_alias or any(map(_is_parameter, first.users[first.arguments[root.detail]]))
        ):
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
            for differ in (Tags.differ_in_type, Tags.differ_in_scope):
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
                        differ is Tags.differ_in_type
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


def _is_parameter(mark: Value) -> bool:
    """Whether it is the `restrict` of a parameter of the function that is proved."""
    return mark.opcode == "restrict" and mark.detail.parent is None and "restrict" not in mark.flags


def _by_kind(accesses: Sequence[Access]) -> list[list[Access]]:
    found: dict[object, list[Access]] = {}
    for access in accesses:
        tags = access.tags
        found.setdefault(
            (access.base, tags.types, tags.member, tags.scopes, tags.avoids), []
        ).append(access)
    return list(found.values())


def _counter(function: Function, loop: NaturalLoop) -> Value | None:
    """The phi that the loop tests, if only its latch changes it."""
    tests = [test for label in loop.exiting if (test := function.blocks[label].test)]
    tested = closure(tests, lambda value: () if value.opcode == "phi" else value.operands)
    for phi in function.blocks[loop.header].phis:
        steps = [own for label, own in zip(phi.detail, phi.operands, strict=True) if label in loop]
        if phi in tested and all(
            s.block in loop.latches and s.operands[:1] == [phi] for s in steps
        ):
            return phi
    return None


def _is_reduction(function: Function, loop: NaturalLoop, phi: Value, operator: str) -> bool:
    """Whether the loop only adds to it, so that each thread can start afresh."""
    chain = closure(
        [phi], lambda value: (u for u in function.users[value] if u.block in loop.blocks)
    )

    def is_link(value: Value) -> bool:
        if value.opcode == "phi":
            return all(
                own in chain or label not in loop
                for label, own in zip(value.detail, value.operands, strict=True)
            )
        is_once = sum(operand in chain for operand in value.operands) == 1
        return is_once and value.opcode in _REDUCED[operator] and "nsw" not in value.flags

    return operator in _REDUCED and all(map(is_link, chain))


def carried_scalar(
    function: Function, header: str, promise: Promise, reassociate: bool
) -> str | None:
    """What keeps the variables of a loop from being shared out as its pragma says."""
    loop, reduced = function.graph.loop(header), dict(promise.reduced)
    phis = {phi.name: phi for phi in function.blocks[header].phis}
    if not promise.threads:
        # Asking clang for vectors lets it reorder sums.
        reorders = promise.text.startswith(("clang", "simd")) and not reassociate
        reals = (
            name for name, phi in phis.items() if reorders and phi.element in ("float", "double")
        )
        return next((f"it lets the sum in {name} be reordered" for name in reals), None)
    for name, operator in reduced.items():
        phi = phis.get(name)
        if not (
            phi
            and _is_reduction(function, loop, phi, operator)
            and (reassociate or phi.element[0] == "i")
        ):
            return f"{name} is no reduction that may be reordered"
    for phi in function.blocks[header].phis:
        if phi is not _counter(function, loop) and not (
            phi.name in reduced and phi is phis[phi.name]
        ):
            return f"{phi.name} is carried from one iteration to the next"
    inside = (
        own
        for own in function.graph.loops
        if own.header in loop and own.depth < loop.depth + promise.depth
    )
    counters = (
        _counter(function, own)
        for own in inside
        if promise in function.promises.get(own.header, ())
    )
    shared = (
        function.shared[header]
        - promise.private
        - promise.copied
        - reduced.keys()
        - {phi.name for phi in counters if phi}
    )
    return f"its threads share {min(shared)}" if shared and "parallel" in promise.text else None
