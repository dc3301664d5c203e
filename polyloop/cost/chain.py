"""Rules in a chain, where the first that decides wins."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from polyloop.cost.options import dashed

Function = Callable[..., object]

Answer = tuple[bool | None, str]
"""What a rule says: swap, keep or undecided (None), and why."""

Objection = tuple[str, str]
"""Why a model holds a swap to be illegal: a remark's name, and the reason."""


@dataclass(frozen=True, eq=False)
class Chain:
    """A model made by `chain`."""

    rules: Mapping[str, Function]
    legality: Function | None = None
    cost: Function | None = None
    defaults: Mapping[str, object] = field(default_factory=dict)
    summary: str = ""

    @property
    def functions(self) -> list[Function]:
        return [*self.rules.values(), *filter(None, (self.legality, self.cost))]

    def using(self, *more: Function, summary: str = "", **defaults: object) -> Chain:
        """The same chain with other defaults, and with `more` rules for `rules` to choose from.

        A rule replaces an earlier one of its name.
        """
        rules = {**self.rules, **_by_name(more)}
        return Chain(rules, self.legality, self.cost, {**self.defaults, **defaults}, summary)


def chain(
    *functions: Function,
    legality: Function | None = None,
    cost: Function | None = None,
    summary: str = "",
    **defaults: object,
) -> Chain:
    """A model that asks each rule in turn about a pair of loops, until one decides.

    A cost may stand for a rule: it favours the cheaper order, and is undecided on a tie.
    `legality(pair)` returns an `Objection` or None, in place of the exact check, which still runs
    before any code is emitted. `cost(pair)` gives `rank` a figure for `pair.order`, or None.
    `defaults` set options, among them `rules`, which lists the rules in use.
    """
    return Chain(_by_name(functions), legality, cost, defaults, summary)


def name_of(function: object) -> str:
    inner = getattr(function, "func", function)
    return str(getattr(inner, "__name__", type(inner).__name__))


def _by_name(functions: tuple[Function, ...]) -> dict[str, Function]:
    named: dict[str, Function] = {}
    for at, function in enumerate(functions, 1):
        name = dashed(name_of(function))
        named[f"{name}-{at}" if name in named else name] = function
    return named
