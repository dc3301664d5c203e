"""The driver for costs: the cheapest whole legal order of each innermost loop.

Each outermost loop is scored by itself, as it stands, and the cost of a nest is the sum. A move
must lower that sum, and the driver stops only when no move is left. So it ends, and a second run
changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from math import inf
from operator import add

from polyloop import limits
from polyloop.cost.models import Score
from polyloop.cost.pair import refusal_name
from polyloop.cost.permutations import Permutation, Permutations, innermost_leaves, layout, parts
from polyloop.cost.setting import Setting
from polyloop.errors import Refused
from polyloop.nest import schedule
from polyloop.nest.model import Leaf, Nest
from polyloop.search.orders.decision import INTERCHANGED, NOT_PROFITABLE, Decision
from polyloop.transform.names import locate


@dataclass(frozen=True)
class Costs:
    """Scores under one setting. Candidates share many outermost loops, so those are kept."""

    setting: Setting
    refused: list[tuple[Nest, Refused, Callable[[], Nest]]] | None = None
    """With a list here, illegal orders are not scored but noted: the nest, why, and the order."""
    _scores: dict[object, Score] = field(default_factory=dict)

    def of(self, choices: Permutations, order: Permutation) -> Score:
        """The cost of all that is now inside the outermost loop, wherever the order puts it."""
        inside = set(schedule.leaves(choices.placement.bands[:1]))
        after = parts(choices.imagined(order))
        found = (part for part in after if next(schedule.leaves(part.schedule)) in inside)
        return reduce(add, map(self._of_part, found))

    def _of_part(self, part: Nest) -> Score:
        statements = (part.by_name[leaf.statement] for leaf in schedule.leaves(part.schedule))
        key = layout(part), *statements
        if key not in self._scores:
            self._scores[key] = self.setting.model.cost(self.setting.orders(part))
        return self._scores[key]


def cheapest(nest: Nest, costs: Costs) -> tuple[Nest, list[Decision]]:
    moves: list[Decision] = []
    moved: set[Leaf] = set()
    while True:
        stays: list[Decision] = []
        for leaf in innermost_leaves(nest):
            choices = Permutations(nest, locate(nest, leaf), costs.setting.view)
            if len(choices.movable) < 2:
                continue
            comparison = _Comparison(choices, costs)
            if (best := comparison.best_move()) is not None:
                moves.append(comparison.move(best))
                moved.add(leaf)
                nest = choices.imagined(best)
                break
            stays += comparison.reasons_to_stay(leaf in moved)
        else:
            return nest, moves + stays


class _Comparison:
    """Every order of the loops around one leaf, against the present one."""

    def __init__(self, choices: Permutations, costs: Costs) -> None:
        self._choices, self._model = choices, costs.setting.model
        depth = len(choices.movable)
        self._depth = depth if depth <= limits.RANKED_DEPTH else limits.REORDERED_DEPTH
        self._scores: dict[Permutation, Score] = {}
        for order in choices.every(self._depth):
            if costs.refused is not None and (refusal := choices.refusal(order)):
                costs.refused.append((choices.nest, refusal, partial(choices.imagined, order)))
            else:
                self._scores[order] = costs.of(choices, order)
        self._now = self._scores.pop(choices.present)
        # A share of this body's cost alone, which is the same however the file is cut into nests.
        own = self._model.score(choices.view(choices.present)).total
        self._needed = self._model.min_gain * abs(own) if abs(own) < inf else 0.0

    def _cheapest(self, legal: bool) -> Permutation | None:
        """Of those that tie, the one that takes the fewest swaps."""
        found = {
            o: s for o, s in self._scores.items() if (self._choices.refusal(o) is None) == legal
        }
        least = min(found.values(), key=lambda score: score.total, default=None)
        return next((order for order, score in found.items() if least and score.ties(least)), None)

    def _saves(self, order: Permutation, amount: float) -> bool:
        score = self._scores[order]
        return not score.ties(self._now) and self._now.total - score.total > amount

    def best_move(self) -> Permutation | None:
        best = self._cheapest(legal=True)
        return best if best is not None and self._saves(best, self._needed) else None

    def move(self, order: Permutation) -> Decision:
        reason = f"the cost falls from {self._now.total:.4g} to {self._scores[order].total:.4g}"
        return self._decision(INTERCHANGED, order, reason)

    def reasons_to_stay(self, has_moved: bool) -> Iterator[Decision]:
        choices, now = self._choices, f"{self._now.total:.4g}"
        legal, illegal = self._cheapest(legal=True), self._cheapest(legal=False)
        if len(choices.movable) > self._depth:
            reason = f"only the {self._depth} innermost loops are reordered"
            yield self._decision("UnsupportedLoopNestDepth", choices.present, reason)
        if illegal is not None and self._saves(illegal, 0):
            refusal = choices.checked(illegal)
            assert isinstance(refusal, Refused)
            then = f"{self._scores[illegal].total:.4g}"
            reason = f"the cost would fall from {now} to {then}, but {refusal}"
            yield self._decision(refusal_name(refusal), illegal, reason)
        elif not has_moved and (other := legal or illegal) is not None:
            score = self._scores[other]
            if score.ties(self._now):
                reason = f"both cost {now}"
            elif score.total > self._now.total:
                reason = f"the cost would rise from {now} to {score.total:.4g}"
            else:
                gain = f"a gain below min-gain={self._model.min_gain:g}"
                reason = f"the cost would fall only from {now} to {score.total:.4g}, {gain}"
            yield self._decision(NOT_PROFITABLE, other, reason)

    def _decision(self, name: str, order: Permutation, reason: str) -> Decision:
        choices, rule = self._choices, self._model.name
        line = choices.placement.bands[-1].counter.origin.line
        before, after = choices.names(choices.present), choices.names(order)
        other = self._scores.get(order, self._now)
        terms = f"{self._now} as it was, and {other} in that order" if other.terms else ""
        return Decision(name, before, after, rule, f"[{rule}] {reason}", line, terms=terms)
