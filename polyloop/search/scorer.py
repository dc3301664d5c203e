"""The function that a strategy minimizes."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from math import inf, isclose

from polyloop.cost.setting import Setting
from polyloop.errors import Refused
from polyloop.nest.budget import budget
from polyloop.nest.model import Nest
from polyloop.nest.outline import fingerprint


class Spent(BaseException):
    """No evaluation is left. It passes through a strategy's own handlers, and ends it."""


class Scorer:
    """Gives a legal schedule its score, lower being better: a model's cost, or a measured time.

    Each new schedule but the first takes one of `left` evaluations, and a refusal scores infinity.
    `guide` has a model that may be asked for free.
    """

    def __init__(
        self, guide: Setting, left: int, judge: Callable[[Nest], float] | None = None
    ) -> None:
        self.guide, self.left, self._judge = guide, left, judge or self.estimate
        self._known: dict[Hashable, float] = {}
        self.history: list[tuple[float, Nest]] = []

    def __call__(self, nest: Nest) -> float:
        if (key := self._key(nest)) not in self._known:
            if self.history and self.left <= 0:
                raise Spent
            self.left -= bool(self.history)
            try:
                self._known[key] = self._judge(nest)
            except Refused:
                self._known[key] = inf
            self.history.append((self._known[key], nest))
        return self._known[key]

    def is_new(self, nest: Nest) -> bool:
        return self._key(nest) not in self._known

    def estimate(self, nest: Nest) -> float:
        try:
            with budget():
                return self.guide.cost(nest)
        except Refused:
            return inf

    def best(self, count: int = 1) -> list[Nest]:
        """Of scores that differ only by rounding, the earlier is the better."""
        ranked = sorted(self.history, key=lambda entry: Rounded(entry[0]))
        return [nest for _, nest in ranked[:count]]

    @staticmethod
    def _key(nest: Nest) -> Hashable:
        with budget():
            return fingerprint(nest)


class Rounded(float):
    """A key for sorting, so that a change of unit cannot break a tie."""

    def __lt__(self, other: float) -> bool:
        return float(self) < other and not isclose(self, other, rel_tol=1e-9)
