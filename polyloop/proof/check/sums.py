"""Reductions in another order: two sums are equal if their operands can be paired off.

The same goes for any operation that is associative and commutative. Which instances belong to a sum
is guessed, and then checked: each must be an operand of exactly one other, up to the result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import combinations, product

import islpy as isl

from polyloop.nest.budget import tick
from polyloop.proof.check.match import COMMUTATIVE, Matcher, Pairing, hull_of
from polyloop.proof.model.conditions import is_same
from polyloop.proof.model.space import IN, OUT, coalesced
from polyloop.proof.model.terms import Choice, Flow, Input, Integer, Op, Source, Term, parts

_Cuts = dict[Term, isl.Map]
_NEUTRAL = Input("what changes no sum")
_INTEGRAL, _REAL = ("add", "mul", "and", "or", "xor"), ("fadd", "fmul")
_ONES = {"float": 0x3F800000, "double": 0x3FF0000000000000}
_DEPTH, _DESCENTS = 8, 6


@dataclass(eq=False)
class _Leaf:
    """An operand. `left` takes each sum to the points at which it is still without a partner."""

    term: Term
    left: isl.Map


class Sums:
    def __init__(self, matcher: Matcher, reassociate: bool) -> None:
        self._matcher, self._heads, self._space, self._reassociate = (
            matcher,
            matcher.heads,
            matcher.space,
            reassociate,
        )
        self._link = cache(self._link_of)
        self._edges = cache(self._edges_of)

    def paired(self, first: Term, second: Term, pairs: isl.Map) -> Pairing | None:
        """Operands whose equality makes the terms equal, and the pairs for which none are found."""
        link = self._link(first, 0) or self._link(second, 1)
        if not link or (isinstance(second, Op) and not second.flags <= self._matcher.waived):
            return None
        kind, same = link[0], self._space.identity
        if by_first := pairs.is_single_valued():
            roots = same.intersect_domain(pairs.domain()), pairs
        elif pairs.is_injective():
            roots = pairs.reverse(), same.intersect_domain(pairs.range())
        else:
            return None
        others = self._leaves(second, 1, kind, roots[1], {})
        ones = (
            None
            if others is None
            else self._leaves(first, 0, kind, roots[0], self._cuts(first, kind, others))
        )
        if ones is None or others is None:
            return None
        found = self._paired(ones, others, _is_idempotent(kind))
        left = self._space.union(leaf.left.domain() for leaf in (*ones, *others))
        lost = pairs.intersect_domain(left) if by_first else pairs.intersect_range(left)
        return None if pairs.is_subset(lost) else (found, lost)

    def _cuts(self, root: Term, kind: str, others: list[_Leaf]) -> dict[Term, isl.Map]:
        """Where the second version goes on from a partial sum that must not overflow, so does
        the first.
        """
        cuts: dict[Term, isl.Map] = {}
        for leaf, head in [(own, head) for own in others for head in self._heads.of(own.term)]:
            if isinstance(step := head.term, Op) and step.name == kind:
                points = leaf.left.apply_range(self._graph(head, self._space.everywhere))
                for node in self._heads.cone(root):
                    if (
                        isinstance(node, Op)
                        and node.site
                        and (self._link(node, 0) or ("",))[0] == kind
                    ):
                        pairs = isl.Map.from_domain_and_range(
                            node.site.domain & self._heads.narrowing(node).range(), points.range()
                        )
                        addends = (
                            [own for own in op.operands if op not in self._heads.cone(own)]
                            for op in (node, step)
                        )
                        for one, other in product(*addends):
                            cut = points.apply_range(
                                self._alike(one, other, pairs, _DEPTH).reverse()
                            ).lexmax()
                            cuts[node] = cuts[node] | cut if node in cuts else cut
        return cuts

    def _link_of(self, term: Term, side: int) -> tuple[str, Sequence[Term]] | None:
        """The operation and the operands of one step of a reduction."""
        if isinstance(term, Choice) and term.site:
            return self._extremum(term) or self._conditional(term, side)
        if not (isinstance(term, Op) and term.site):
            return None
        name, _, kind = term.name.partition(" ")
        operands = term.operands
        if name in ("sub", "fsub"):
            name, operands = (
                name.replace("sub", "add"),
                (operands[0], Op("negated", operands[1:], site=term.site)),
            )
        if name not in (*_INTEGRAL, *(_REAL if self._reassociate else ())):
            return None
        # In another order, the second version could overflow where the first does not.
        is_free = term.flags <= self._matcher.waived
        is_carried = side == 0 and any(term in self._heads.cone(operand) for operand in operands)
        return (f"{name} {kind}", operands) if is_free or is_carried else None

    def _extremum(self, choice: Choice) -> tuple[str, Sequence[Term]] | None:
        test = choice.test
        names = ("icmp slt", "icmp ult", *(("fcmp olt", "fcmp ole") if self._reassociate else ()))
        if (
            isinstance(test, Op)
            and test.name.startswith(names)
            and not test.flags - self._matcher.waived
        ):
            for name, arms in (
                ("least", (choice.then, choice.otherwise)),
                ("greatest", (choice.otherwise, choice.then)),
            ):
                if all(map(self._is_same, arms, test.operands)):
                    return f"{name} {test.name.replace('ole', 'olt')}", arms
        return None

    def _is_same(self, first: Term, second: Term) -> bool:
        """Whether two terms of one version are plainly equal, such as two loads of a cell."""
        if isinstance(first, Op) and isinstance(second, Op):
            is_alike = (first.name, first.flags, len(first.operands)) == (
                second.name,
                second.flags,
                len(second.operands),
            )
            return first is second or (
                is_alike and all(map(self._is_same, first.operands, second.operands))
            )
        if first is second or not (isinstance(first, Flow) and isinstance(second, Flow)):
            return is_same(first, second)
        if not (first.site and second.site) or any(
            isinstance(h.term, Flow) for h in self._heads.of(first)
        ):
            return False
        domain = first.site.domain & second.site.domain
        ones, others = (
            [h for h in self._heads.of(t) if not (self._graph(h, domain)).is_empty()]
            for t in (first, second)
        )
        return len(ones) == len(others) and all(
            any(
                (a.term is b.term or (a.move is None and self._is_same(a.term, b.term)))
                and self._graph(a, domain).is_equal(self._graph(b, domain))
                for b in others
            )
            for a in ones
        )

    def _graph(self, head: Source, domain: isl.Set) -> isl.Map:
        own = self._space.identity.intersect_domain(head.where) if head.move is None else head.move
        return own.intersect_domain(domain)

    def _conditional(self, choice: Choice, side: int) -> tuple[str, Sequence[Term]] | None:
        """`c ? s + x : s` is `s + (c ? x : 0)`."""
        for step, idle in ((choice.then, choice.otherwise), (choice.otherwise, choice.then)):
            link = self._link(step, side)
            if link and any(same := [self._is_same(idle, operand) for operand in link[1]]):
                operand = link[1][same[0]]
                arms = (operand, _NEUTRAL) if step is choice.then else (_NEUTRAL, operand)
                return link[0], (idle, Choice(choice.test, *arms, site=choice.site))
        return None

    def _edges_of(
        self, node: Term, side: int, kind: str
    ) -> list[tuple[Term, isl.Map | None, isl.Set]]:
        """Its operands: other steps, each with the map to their points, and leaves."""
        link = self._link(node, side)
        edges: list[tuple[Term, isl.Map | None, isl.Set]] = []
        for operand in link[1] if link else [node]:
            for head in self._heads.of(operand):
                inner = self._link(head.term, side)
                if isinstance(head.term, Flow) or (inner and inner[0] == kind):
                    move = self._graph(head, self._space.everywhere).apply_range(
                        self._heads.narrowing(head.term)
                    )
                    edges.append(
                        (
                            head.term,
                            move.intersect_range(head.term.site.domain) if head.term.site else move,
                            head.where,
                        )
                    )
                elif not _is_neutral(kind, head.term):
                    where = head.where if head.move is None else head.move.domain()
                    edges.append((Flow(partial(tuple, [head]), site=node.site), None, where))
        return edges

    def _leaves(
        self, root: Term, side: int, kind: str, points: isl.Map, cuts: _Cuts
    ) -> list[_Leaf] | None:
        if not (link := self._link(root, side)) or link[0] != kind:
            return (
                []
                if _is_neutral(kind, root)
                else [_Leaf(root, points.apply_range(self._heads.narrowing(root)))]
            )
        points = points.apply_range(self._heads.narrowing(root))
        reach = self._guessed(root, side, kind, points, cuts)
        incoming: dict[Term, list[isl.Map]] = {
            node: [points] if node is root else [] for node in reach
        }
        leaves, is_counted = [], not _is_idempotent(kind)
        for node, own in reach.items():
            for target, move, where in self._edges(node, side, kind):
                tick()
                if move is None:
                    leaves.append(_Leaf(target, own.intersect_range(where)))
                elif not own.apply_range(move).is_empty():
                    if target in cuts:
                        ending = own & cuts[target].apply_range(move.reverse())
                        leaves.append(
                            _Leaf(
                                Flow(
                                    partial(tuple, [Source(target, self._space.everywhere, move)]),
                                    site=node.site,
                                ),
                                ending,
                            )
                        )
                    if (image := _onward(own, move, cuts.get(target))).is_empty():
                        continue
                    if (
                        target not in incoming
                        or not move.intersect_domain(own.range()).is_single_valued()
                        or (
                            is_counted
                            and not self._space.identity.product(move)
                            .intersect_domain(own.wrap())
                            .is_injective()
                        )
                    ):
                        return None
                    incoming[target].append(image)
        for node, images in incoming.items():
            is_shared = is_counted and any(
                not (a & b).is_empty() for a, b in combinations(images, 2)
            )
            if is_shared or not images or not reduce(isl.Map.union, images).is_equal(reach[node]):
                return None
        return [leaf for leaf in leaves if not leaf.left.is_empty()]

    def _guessed(
        self, root: Term, side: int, kind: str, points: isl.Map, cuts: _Cuts
    ) -> dict[Term, isl.Map]:
        """For each step, the map from a sum to the instances that are part of it."""
        reach, pending, visits = {root: points}, [root], dict.fromkeys([root], 0)
        while pending:
            node = pending.pop(0)
            for target, move, _ in self._edges(node, side, kind):
                tick()
                if (
                    move is None
                    or (image := _onward(reach[node], move, cuts.get(target))).is_empty()
                ):
                    continue
                if target in reach:
                    if image.is_subset(reach[target]) or visits[target] > 3 * self._space.size:
                        continue
                    image, visits[target] = (image | reach[target]).coalesce(), visits[target] + 1
                    if target.site and any(
                        target in self._heads.cone(part) for part in parts(target)
                    ):
                        image = (
                            hull_of(image)
                            .intersect_domain(points.domain())
                            .intersect_range(target.site.domain)
                        )
                reach[target] = image
                visits.setdefault(target, 0)
                pending += [] if target in pending else [target]
        for _ in range(_DESCENTS):
            images: dict[Term, isl.Map] = {root: points}
            for node, own in reach.items():
                for target, move, _ in self._edges(node, side, kind):
                    if (
                        move is not None
                        and not (image := _onward(own, move, cuts.get(target))).is_empty()
                    ):
                        images[target] = images[target] | image if target in images else image
            if images.keys() == reach.keys() and all(
                images[node].is_equal(own) for node, own in reach.items()
            ):
                break
            reach = {node: own.coalesce() for node, own in images.items()}
        return reach

    def _paired(
        self, ones: list[_Leaf], others: list[_Leaf], is_idempotent: bool
    ) -> list[tuple[Term, Term, isl.Map]]:
        found, whole = [], {leaf: leaf.left for leaf in (*ones, *others)}
        for one, other in product(ones, others):
            tick()
            ends = (whole[one], whole[other]) if is_idempotent else (one.left, other.left)
            if (pairs := ends[0].reverse().apply_range(ends[1])).is_empty():
                continue
            pairs = self._alike(one.term, other.term, pairs, _DEPTH).detect_equalities()
            within = (
                self._space.identity.product(pairs)
                .intersect_domain(ends[0].wrap())
                .intersect_range(ends[1].wrap())
            )
            if (
                not within.is_empty()
                and (
                    own := within
                    if is_idempotent or coalesced(pairs).is_bijective()
                    else self._bijection(within)
                )
                is not None
            ):
                one.left, other.left = (
                    one.left.subtract(own.domain().unwrap()),
                    other.left.subtract(own.range().unwrap()),
                )
                found.append((one.term, other.term, own.factor_range()))
        return found

    def _bijection(self, pairs: isl.Map) -> isl.Map | None:
        """Where operands repeat, counters are paired as long as no operand is left out."""
        size = self._space.size
        for one, other in sorted(
            product(range(size), repeat=2), key=lambda pair: pair[0] != pair[1]
        ):
            if pairs.is_bijective():
                return pairs
            fewer = pairs.equate(IN, size + one, OUT, size + other)
            if fewer.domain().is_equal(pairs.domain()) and fewer.range().is_equal(pairs.range()):
                pairs = fewer
        fewer = pairs.lexmin().reverse().lexmin().reverse()
        return fewer if fewer.is_bijective() else None

    def _alike(self, first: Term, second: Term, pairs: isl.Map, depth: int) -> isl.Map:
        """A guess of the pairs at which the terms are equal."""
        tick()
        if not depth or pairs.is_empty() or first is second:
            return pairs
        if isinstance(first, Flow) or isinstance(second, Flow):
            found = (
                own
                for one, other in product(self._heads.of(first), self._heads.of(second))
                for own in self._through(one, other, pairs, depth)
            )
            return reduce(isl.Map.union, found, isl.Map.empty(pairs.get_space())).coalesce()
        if (
            type(first) is type(second)
            and isinstance(first, Op | Choice)
            and getattr(first, "name", "") == getattr(second, "name", "")
        ):
            ones, others = list(parts(first)), list(parts(second))
            is_mirrored = getattr(first, "name", "").partition(" ")[0] in COMMUTATIVE
            for order in [others, *([[others[1], others[0], *others[2:]]] if is_mirrored else [])]:
                own = pairs
                for one, other in zip(ones, order, strict=False):
                    own = self._alike(one, other, own, depth)
                if not own.is_empty():
                    break
            return own
        return self._matcher.equal_pairs(first, second, pairs)

    def _through(self, one: Source, other: Source, pairs: isl.Map, depth: int) -> Iterator[isl.Map]:
        moves = [self._graph(head, self._space.everywhere) for head in (one, other)]
        is_moved = one.move is not None or other.move is not None
        own = self._alike(
            one.term,
            other.term,
            pairs.apply_domain(moves[0]).apply_range(moves[1]),
            depth - 1 - 2 * is_moved if depth > 2 else 0,
        )
        yield pairs & moves[0].apply_range(own).apply_range(moves[1].reverse())


def _onward(points: isl.Map, move: isl.Map, cut: isl.Map | None) -> isl.Map:
    image = points.apply_range(move)
    return image if cut is None else image.subtract(cut)


def _is_idempotent(kind: str) -> bool:
    return kind.startswith(("and ", "or ", "least", "greatest"))


def _is_neutral(kind: str, term: Term) -> bool:
    if not isinstance(term, Integer) or term.constant is None:
        return False
    name, _, element = kind.partition(" ")
    neutral: dict[str, list[int | None]] = {
        "mul": [1],
        "and": [-1],
        "fmul": [_ONES.get(element)],
        "fadd": [0, -(1 << term.bits - 1)],
    }
    return term.constant in neutral.get(name, [0] if name in _INTEGRAL else [])
