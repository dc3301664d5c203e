"""Find a model by its name or file, and give each of its options a value."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from polyloop.cost.chain import Chain, Function, chain, name_of
from polyloop.cost.models import Kind, Model
from polyloop.cost.options import declared, parameters, resolved
from polyloop.errors import InputError
from polyloop.plugins import blaming

DEFAULT = "locality"
GROUP = "polyloop.models"
MIN_GAIN = 0.05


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


def _find(spec: str) -> object:
    if points := entry_points(group=GROUP, name=spec):
        with blaming(f"loading model {spec}"):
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
    with blaming(f"loading model {spec}"):
        # Not through the loader: its bytecode cache misses an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return vars(module)
