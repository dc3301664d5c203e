"""The models and pipelines that an experiment file names, with its ablations written out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from polyloop.cost.loading import DEFAULT, MODELS, load_model
from polyloop.cost.models import Model
from polyloop.cost.options import dashed
from polyloop.cost.search_limits import SearchLimits, search_limits
from polyloop.errors import InputError, not_among
from polyloop.locality import machine as machines
from polyloop.locality.host import host
from polyloop.locality.machine import Machine
from polyloop.passes.pipeline import loops_named
from polyloop.passes.text import parse, written
from polyloop.search.strategy import load_strategy
from polyloop.settings import blamed_on
from polyloop.study.spec import Ablation, ModelEntry, Spec


@dataclass(frozen=True)
class Contender:
    """`base` names the model of which this one is an ablation."""

    name: str
    model: Model
    machine: Machine
    base: str = ""
    passes: str | None = None
    strategy: str | None = None
    limits: SearchLimits = SearchLimits()  # noqa: RUF009 (it is frozen)


def study_machine(spec: Spec, path: Path) -> Machine:
    with blamed_on(path, "machine"):
        return machines.load(path.parent / spec.machine) if spec.machine else host()


def load_models(spec: Spec, path: Path, machine: Machine) -> list[Contender]:
    """A model that is ablated takes part whole as well."""
    entries = spec.models if isinstance(spec.models, dict) else dict.fromkeys(spec.models)
    found = {
        name: _load(name, name, entry or ModelEntry(), path, f"models.{name}", machine)
        for name, entry in entries.items()
    }
    for index, ablation in enumerate(spec.ablate):
        key, name = f"ablate[{index}]", ablation.model
        if name not in found:
            found[name] = _load(name, name, ModelEntry(), path, f"{key}.model", machine)
        if not (variants := list(_ablated(found[name], ablation, path, key))):
            raise InputError(f"{path}: {key}: add `leave_out`, `sweep` or `machines`")
        found |= {variant.name: variant for variant in variants}
    return list(found.values())


def load_pipelines(spec: Spec, path: Path, machine: Machine) -> list[Contender]:
    found = []
    for name, entry in spec.pipelines.items():
        key, passes, strategy = f"pipelines.{name}", entry.passes, entry.strategy
        if passes is not None:
            with blamed_on(path, f"{key}.passes"):
                steps = [replace(step, name=_beside(path, step.name)) for step in parse(passes)]
                for step in steps:
                    loops_named(step)  # Refuses an unknown pass or wrong arguments.
                passes = written(steps)
        with blamed_on(path, f"{key}.strategy"):
            load_strategy(strategy := strategy and _beside(path, strategy))
        with blamed_on(path, f"{key}.limits"):
            limits = search_limits(entry.limits)
        contender = _load(name, DEFAULT, entry, path, key, machine)
        found.append(replace(contender, passes=passes, strategy=strategy, limits=limits))
    return found


def _beside(path: Path, spec: str) -> str:
    """A user's file is named from where the experiment file is."""
    return str(path.parent / Path(spec).expanduser()) if ".py" in spec else spec


def _load(
    name: str, default: str, entry: ModelEntry, path: Path, key: str, machine: Machine
) -> Contender:
    with blamed_on(path, key):
        source = _beside(path, entry.model or default)
        if ".py" not in source and source not in MODELS.installed():
            raise InputError(not_among(source, MODELS.installed(), "model"))
        if entry.machine:
            machine = machines.load(path.parent / entry.machine)
        return Contender(name, load_model(source, entry.set), machine)


def _ablated(whole: Contender, ablation: Ablation, path: Path, key: str) -> Iterator[Contender]:
    def variant(change: str, options: Mapping[str, object]) -> Contender:
        model = load_model(whole.model, options)
        return Contender(f"{whole.name} {change}", model, whole.machine, base=whole.name)

    switches = {dashed(k): v for k, v in whole.model.options.items() if isinstance(v, str | bool)}
    left_out = ablation.leave_out
    for option in [left_out] if isinstance(left_out, str) else left_out:
        with blamed_on(path, f"{key}.leave_out"):
            match switches.get(dashed(option)):
                case None:
                    raise InputError(not_among(option, switches, "switch or list"))
                case str(listed):
                    parts = [part.strip() for part in listed.split(",")]
                    for part in parts:
                        rest = ",".join(other for other in parts if other != part)
                        yield variant(f"without {part}", {option: rest})
                case _:
                    yield variant(f"without {option}", {option: False})
    for option, values in ablation.sweep.items():
        with blamed_on(path, f"{key}.sweep.{option}"):
            for value in values:
                text = ",".join(value) if isinstance(value, tuple) else value
                yield variant(f"{option}={text}", {option: value})
    for file in ablation.machines:
        with blamed_on(path, f"{key}.machines"):
            machine = machines.load(path.parent / file)
        yield replace(variant(f"for {file}", {}), machine=machine)
