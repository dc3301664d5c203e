"""A configured model, and the checks on what it returns."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal, SupportsFloat

from polyloop.cost.chain import Answer, Chain, Function, Objection, chain, name_of
from polyloop.cost.options import dashed, declared, parameters
from polyloop.cost.order import Order
from polyloop.cost.pair import Pair
from polyloop.cost.scheduled import Scheduled
from polyloop.errors import InputError
from polyloop.plugins import blaming

RULE_HINT = "to write a rule, call the first parameter `pair`"
Kind = Literal["cost", "rule", "unroll"]
# A function's kind follows from the name or the type of its first parameter.
_KINDS: dict[str, Kind] = {"order": "cost", "pair": "rule", "loop": "unroll", "loopbody": "unroll"}
_KINDS["scheduled"] = "cost"


@dataclass(frozen=True)
class Score:
    """`terms` add up to `total`. They are empty if the model gave a plain number."""

    total: float
    terms: Mapping[str, float]

    def __add__(self, other: Score) -> Score:
        terms = {**self.terms, **{k: self.terms.get(k, 0) + v for k, v in other.terms.items()}}
        return Score(self.total + other.total, terms)

    def __str__(self) -> str:
        terms = ", ".join(f"{name} {value:.4g}" for name, value in self.terms.items() if value)
        return f"{self.total:.4g} ({terms})" if terms else f"{self.total:.4g}"

    def ties(self, other: Score) -> bool:
        """Equal but for rounding, as when the same terms are added in another order."""
        return math.isclose(self.total, other.total, rel_tol=1e-9)


@dataclass(frozen=True, eq=False)
class Model:
    """A cost, a chain of rules or a choice of unroll factor, with a value for each option."""

    name: str
    definition: Function | Chain
    options: Mapping[str, object]
    _given: frozenset[str] = frozenset()

    @cached_property
    def kind(self) -> Kind:
        return "rule" if isinstance(self.definition, Chain) else kind_of(self.definition)

    @cached_property
    def _sees_schedules(self) -> bool:
        return not isinstance(self.definition, Chain) and _is_whole(self.definition)

    @property
    def is_cost(self) -> bool:
        return self.kind == "cost"

    @property
    def passes(self) -> str:
        """What plain `opt` does under it. A function may say so in an attribute of this name."""
        usual = "unroll" if self.kind == "unroll" else "interchange"
        return str(getattr(self.definition, "passes", usual))

    @property
    def summary(self) -> str:
        definition = self.definition
        text = definition.summary if isinstance(definition, Chain) else inspect.getdoc(definition)
        return " ".join((text or "").split("\n\n")[0].split())

    @cached_property
    def chain(self) -> Chain:
        return self.definition if isinstance(self.definition, Chain) else chain(self.definition)

    @property
    def rules(self) -> list[str]:
        """The names of the rules in use, in the order in which they are asked."""
        listed = str(self.options.get("rules", ",".join(self.chain.rules)))
        return [dashed(name.strip()) for name in listed.split(",") if name.strip()]

    @property
    def legality(self) -> Function | None:
        """The model's own legality rule, unless the user asks for exact dependences."""
        return None if self.options.get("dependences") == "exact" else self.chain.legality

    @property
    def min_gain(self) -> float:
        """The share of its cost that a new order must save."""
        return float(str(self.options["min_gain"]))

    def call(self, function: Function, view: object) -> object:
        """Run one of the model's functions on an `Order` or a `Pair`, with its options."""
        # Two rules may have an option of one name, and each keeps its default unless it is set.
        own = declared(function) if self._given else ()
        given = {name: self.options[name] for name in own if name in self._given}
        is_whole = self._sees_schedules if function is self.definition else _is_whole(function)
        if isinstance(view, Order) and is_whole:
            view = Scheduled((view,))
        with blaming(self._part(function), _advice):
            return function(view, **given)

    def score(self, order: Order) -> Score:
        assert not isinstance(self.definition, Chain)
        return self._score(self.definition, self.call(self.definition, order))

    def cost(self, orders: Sequence[Order]) -> Score:
        """Of a nest with these bodies: the sum of theirs, unless the model sees whole schedules."""
        function = self.definition
        if not self.is_cost or isinstance(function, Chain):
            raise InputError(f"model {self.name} gives no costs; it is a {self.kind} model")
        if orders and self._sees_schedules:
            return self._score(function, self.call(function, Scheduled(tuple(orders))))
        return sum(map(self.score, orders), Score(0.0, {}))

    def estimate(self, pair: Pair) -> Score | None:
        """What a chain takes `pair.order` to cost, if it has such a figure."""
        cost = self.chain.cost
        if cost is None or (value := self.call(cost, pair)) is None:
            return None
        return self._score(cost, value)

    def ask(self, rule: str, pair: Pair) -> Answer:
        function = self.chain.rules[rule]
        if kind_of(function, self.kind) == "cost":
            now, then = (
                self._score(function, self.call(function, o)) for o in (pair.order, pair.swapped)
            )
            verdict = None if now.ties(then) else then.total < now.total
            return verdict, f"the cost is {now}, and {then} after the swap"
        match value := self.call(function, pair):
            case (answer, str(reason)) if _is_answer(answer):
                pass
            case answer if _is_answer(answer):
                reason = ""
            case _:
                wanted = "a rule returns True, False or None, or one of them and a reason"
                raise self._nonsense(function, value, wanted)
        return None if answer is None else bool(answer), reason

    def objection(self, pair: Pair) -> Objection | None:
        """Why the model holds that the pair cannot be swapped."""
        if (legality := self.legality) is None:
            return pair.objection
        match value := self.call(legality, pair):
            case None:
                return None
            case (str(name), str(reason)):
                return name, reason
        raise self._nonsense(legality, value, "it must return None, or a remark name and a reason")

    def _score(self, function: Function, value: object) -> Score:
        terms = value if isinstance(value, Mapping) else {"": value}
        numbers = {str(name): _number(term) for name, term in terms.items()}
        if not numbers or math.isnan(total := sum(numbers.values())) or total == -math.inf:
            wanted = "a cost returns a number, or a mapping of names to numbers"
            if _is_answer(value) or isinstance(value, tuple):
                wanted += f"; {RULE_HINT}"
            raise self._nonsense(function, value, wanted)
        return Score(total, numbers if isinstance(value, Mapping) else {})

    def _part(self, function: Function) -> str:
        if len(self.chain.functions) == 1:
            return f"model {self.name}"
        return f"`{name_of(function)}` in model {self.name}"

    def _nonsense(self, function: Function, value: object, wanted: str) -> InputError:
        return InputError(f"{self._part(function)} returned {value!r:.80}; {wanted}")


def kind_of(function: Function, default: Kind = "cost") -> Kind:
    return _KINDS.get(_sees(function), default)


def _is_whole(function: Function) -> bool:
    return _sees(function) == "scheduled"


def _sees(function: Function) -> str:
    first = parameters(function)[0]
    annotation = getattr(first.annotation, "__name__", str(first.annotation)).rpartition(".")[2]
    return annotation.lower() if annotation.lower() in _KINDS else first.name.lstrip("_")


def _is_answer(value: object) -> bool:
    """NumPy's and SymPy's truth values count too."""
    return value is None or type(value).__name__.lower().startswith("bool")


def _number(value: object) -> float:
    """NaN for anything but a real number."""
    if _is_answer(value) or not isinstance(value, Real | SupportsFloat):
        return math.nan
    try:
        return float(value)
    except (TypeError, OverflowError):
        return math.nan


def _advice(error: BaseException) -> str:
    is_of_order = isinstance(error, AttributeError) and isinstance(error.obj, Order)
    return RULE_HINT if is_of_order and hasattr(Pair, str(getattr(error, "name", ""))) else ""
