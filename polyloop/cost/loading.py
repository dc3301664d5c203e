"""Find a model by its name or file, and give each of its options a value."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence

from polyloop.cost.chain import Chain, Function, chain, name_of
from polyloop.cost.models import Kind, Model
from polyloop.cost.options import declared, parameters, resolved
from polyloop.errors import InputError
from polyloop.plugins import Door, blaming

DEFAULT = "locality"
MODELS = Door("model", "models")
MIN_GAIN = 0.05


Spec = str | Function | Chain | Sequence[Function] | Model


def load_model(spec: Spec = DEFAULT, options: Mapping[str, object] | None = None) -> Model:
    """The model for an installed name, `file.py:name`, a function, a chain or a list of rules."""
    if isinstance(spec, Model):
        given = {name: spec.options[name] for name in spec._given}
        return _configured(spec.name, spec.definition, {**given, **options}) if options else spec
    found = MODELS.load(spec) if isinstance(spec, str) else spec
    if isinstance(found, list | tuple):
        found = chain(*found)
    default = "+".join(found.rules) if isinstance(found, Chain) else name_of(found)
    return _configured(spec if isinstance(spec, str) else default, found, options or {})


def _configured(name: str, found: object, given: Mapping[str, object]) -> Model:
    known: dict[str, inspect.Parameter] = {}
    for function in found.functions if isinstance(found, Chain) else [found]:
        with blaming(f"model {name}"):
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
