"""Finding a model, and calling it so that whatever goes wrong names it."""

from __future__ import annotations

import inspect
import math
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Real
from pathlib import Path
from typing import Literal, SupportsFloat

import islpy as isl

from polyloop.decide.chain import Answer, Chain, Function, Objection, chain, name_of
from polyloop.decide.options import dashed, declared, parameters, resolved
from polyloop.decide.order import Order
from polyloop.decide.pair import Pair
from polyloop.errors import InputError, Unknown

DEFAULT = "locality"
GROUP = "polyloop.models"
MIN_GAIN = 0.05

Kind = Literal["cost", "rule", "unroll"]
# A function's kind follows from the name or the type of its first parameter.
_KINDS: dict[str, Kind] = {"order": "cost", "pair": "rule", "loop": "unroll", "loopbody": "unroll"}
_RULE_HINT = "to write a rule, call the first parameter `pair`"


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

    @property
    def is_cost(self) -> bool:
        return self.kind == "cost"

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
        given = {name: self.options[name] for name in declared(function) if name in self._given}
        with _blaming(self._part(function)):
            return function(view, **given)

    def score(self, order: Order) -> Score:
        assert not isinstance(self.definition, Chain)
        return self._score(self.definition, self.call(self.definition, order))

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
                wanted += f"; {_RULE_HINT}"
            raise self._nonsense(function, value, wanted)
        return Score(total, numbers if isinstance(value, Mapping) else {})

    def _part(self, function: Function) -> str:
        if len(self.chain.functions) == 1:
            return f"model {self.name}"
        return f"`{name_of(function)}` in model {self.name}"

    def _nonsense(self, function: Function, value: object, wanted: str) -> InputError:
        return InputError(f"{self._part(function)} returned {value!r:.80}; {wanted}")


Spec = str | Function | Chain | Sequence[Function] | Model


def load_model(spec: Spec = DEFAULT, options: Mapping[str, object] | None = None) -> Model:
    """The model for an installed name, `file.py:name`, a function, a chain or a list of rules."""
    if isinstance(spec, Model):
        given = {name: spec.options[name] for name in spec._given}
        return _configured(spec.name, spec.definition, {**given, **options}) if options else spec
    found = _find(spec) if isinstance(spec, str) else spec
    if isinstance(found, list | tuple):
        found = chain(*found)
    default = "+".join(found.rules) if isinstance(found, Chain) else name_of(found)
    return _configured(spec if isinstance(spec, str) else default, found, options or {})


def installed() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def kind_of(function: Function, default: Kind = "cost") -> Kind:
    first = parameters(function)[0]
    annotation = getattr(first.annotation, "__name__", str(first.annotation)).rpartition(".")[2]
    return _KINDS.get(annotation.lower()) or _KINDS.get(first.name.lstrip("_"), default)


def _configured(name: str, found: object, given: Mapping[str, object]) -> Model:
    known: dict[str, inspect.Parameter] = {}
    for function in found.functions if isinstance(found, Chain) else [found]:
        with _blaming(f"model {name}"):
            usable = callable(function) and parameters(function)
        if not usable or not callable(function):
            wanted = "a function of an `order` or a `pair`, or a chain of them"
            raise InputError(f"model {name} must be {wanted}, but has {function!r:.80}")
        known = declared(function) | known
    assert isinstance(found, Chain) or callable(found)
    model = Model(name, found, {})
    known = _driver_options(model) | known
    given = {**model.chain.defaults, **given}
    names = frozenset(key.replace("-", "_") for key in given)
    model = Model(name, found, resolved(name, known, given), names)
    if not model.chain.rules:
        raise InputError("the chain has no rules")
    for rule in model.rules:
        if rule not in model.chain.rules:
            valid = ", ".join(model.chain.rules)
            raise InputError(f"model {name} has no rule {rule}; its rules are {valid}")
    if model.is_cost and not 0 <= model.min_gain < 1:
        raise InputError(f"option min-gain of model {name} is a share: at least 0, and below 1")
    if model.is_cost and model.options["driver"] not in ("best", "pairwise"):
        raise InputError(f"option driver of model {name} takes best or pairwise")
    return model


def _driver_options(model: Model) -> dict[str, inspect.Parameter]:
    """What every model of a kind accepts. A function may declare one to give it another default."""
    defaults: dict[Kind, dict[str, object]] = {
        "cost": {"min_gain": MIN_GAIN, "driver": "best"},
        "rule": {"rules": ",".join(model.chain.rules)},
    }
    return {
        name: inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value)
        for name, value in defaults.get(model.kind, {}).items()
    }


def _find(spec: str) -> object:
    if points := entry_points(group=GROUP, name=spec):
        with _blaming(f"loading model {spec}"):
            return points[spec].load()
    file, colon, name = spec.rpartition(":")
    if spec.endswith(".py"):
        raise InputError(f"name the model's function too: {spec}:NAME")
    if not colon:
        valid = ", ".join(installed())
        raise InputError(f"no model is named {spec}; use one of {valid}, or FILE.py:NAME")
    namespace = _run_file(Path(file).expanduser(), spec)
    if name not in namespace:
        homes = namespace["__name__"], Chain.__module__
        own = [
            key
            for key, v in namespace.items()
            if getattr(v, "__module__", "") in homes and v is not chain
        ]
        raise InputError(f"{file} has no model named {name}; it defines {', '.join(own) or 'none'}")
    return namespace[name]


def _run_file(path: Path, spec: str) -> dict[str, object]:
    """Run the file as Python runs a script, which may import the modules beside it."""
    found = spec_from_file_location(f"polyloop_model_{path.stem}", path)
    if not path.is_file() or found is None:
        raise InputError(f"cannot load model {spec}: {path} is not a Python file that exists")
    module = sys.modules[found.name] = module_from_spec(found)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    with _blaming(f"loading model {spec}"):
        # Not through the loader: its bytecode cache misses an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return vars(module)


@contextmanager
def _blaming(culprit: str) -> Iterator[None]:
    """Run a model's code. What it prints stays out of the JSON or C on standard output."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Unknown, isl.Error):
        raise
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from error
    except (Exception, SystemExit) as error:
        message = f"{culprit} raised {type(error).__name__}{_place(error)}: {error}"
        if isinstance(error, AttributeError) and isinstance(error.obj, Order):
            message += f"\n  help: {_RULE_HINT}" * hasattr(Pair, str(error.name))
        raise InputError(message) from error


def _place(error: BaseException) -> str:
    """The last line that ran in the model's own file."""
    ours = "polyloop", *sys.stdlib_module_names
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in ours
    ]
    return f" at {lines[0][0]}:{dict(lines)[lines[0][0]]}" if lines else ""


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
