"""Random choices that lean toward what has paid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from random import Random
from typing import TypeVar

_T = TypeVar("_T", bound=Hashable)
Choices = set[tuple[str, Hashable]]
"""The questions that were asked for one sketch, each with an answer that it got."""

_FLOOR = 0.04
"""An answer that never pays keeps this share of its weight, since it may pay beside others."""

_AIM = 0.25
"""The share of sketches that are to pay. Beyond it, steering would only make them plainer."""


class Steering:
    """Each answer's weight is scaled by how often it paid, against the question's best answer.

    The scale is raised to a power, which grows while too few sketches pay.
    """

    def __init__(self) -> None:
        self._tried = Counter[tuple[str, Hashable]]()
        self._paid = Counter[tuple[str, Hashable]]()
        self._prior, self._power = 1.0, 1.0

    def learn(self, outcomes: Collection[tuple[Choices, bool]]) -> None:
        for choices, paid in outcomes:
            self._tried.update(choices)
            self._paid.update(choices if paid else ())
        self._prior = (self._paid.total() + 1) / (self._tried.total() + 1)
        is_short = sum(paid for _, paid in outcomes) < _AIM * len(outcomes)
        self._power = min(self._power + 0.25, 1.5) if is_short else max(self._power - 0.25, 0)

    def weights(self, question: str, answers: Mapping[_T, float]) -> list[float]:
        keys = [(question, answer) for answer in answers]
        rates = [(self._paid[key] + 0.5) / (self._tried[key] + 0.5 / self._prior) for key in keys]
        best, usual = max(rates), answers.values()
        scales = (max((rate / best) ** self._power, _FLOOR) for rate in rates)
        return [weight * scale for weight, scale in zip(usual, scales, strict=True)]


class Dice:
    """The choices for one sketch. Those that are `asked` are steered, and remembered."""

    def __init__(self, seed: int, number: int, steering: Steering | None = None) -> None:
        self.random, self._steering = Random(f"{seed}/{number}"), steering or Steering()
        self.choices: Choices = set()

    def ask(self, question: str, answers: Mapping[_T, float]) -> _T:
        [answer] = self.random.choices(list(answers), self._steering.weights(question, answers))
        self.choices.add((question, answer))
        return answer

    def whether(self, question: str, chance: float) -> bool:
        return self.ask(question, {True: chance, False: 1 - chance})
