"""The installed models."""

from __future__ import annotations

from dataclasses import dataclass, field

from polyloop.api.table import Table
from polyloop.cost.options import dashed
from polyloop.errors import InputError


@dataclass(frozen=True)
class Installed:
    """`kind` is `cost`, `rule` or `unroll`, and `options` holds the defaults.

    For a model that fails to load, `kind` is `broken` and `summary` says why.
    """

    name: str
    kind: str
    summary: str
    options: dict[str, object] = field(default_factory=dict)


def installed_models() -> Table[Installed]:
    """The models in the entry-point group `polyloop.models`."""
    from polyloop.cost.loading import MODELS

    columns = {"model": lambda m: m.name, "kind": lambda m: m.kind, "summary": lambda m: m.summary}
    return Table(map(_loaded, MODELS.installed()), columns)


def described(spec: str) -> Installed:
    from polyloop.cost.loading import load_model

    model = load_model(spec)
    options = {dashed(name): value for name, value in sorted(model.options.items())}
    return Installed(spec, model.kind, model.summary, options)


def _loaded(name: str) -> Installed:
    try:
        return described(name)
    except InputError as error:
        return Installed(name, "broken", str(error))
