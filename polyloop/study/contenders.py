"""The models and pipelines that an experiment file names, with its ablations written out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from msgspec import structs

from polyloop.cost.loading import DEFAULT, MODELS, load_model
from polyloop.cost.models import Model
from polyloop.cost.options import dashed
from polyloop.cost.search_limits import search_limits
from polyloop.errors import InputError, not_among
from polyloop.locality import machine as machines
from polyloop.locality.host import host
from polyloop.locality.machine import Machine
from polyloop.passes.pipeline import loops_named
from polyloop.passes.text import parse, written
from polyloop.search.strategy import load_strategy
from polyloop.settings import blamed_on
from polyloop.study.spec import Ablation, ModelEntry, PipelineEntry, Spec


@dataclass(frozen=True)
class Contender:
    """`base` names the model of which this one is an ablation."""

    name: str
    model: Model
    machine: Machine
    base: str = ""
    entry: PipelineEntry = PipelineEntry()  # noqa: RUF009 (it is frozen)
    """For a pipeline, as the experiment file has it; `passes` and `strategy` have their paths."""
    passes: str | None = None
    strategy: str | None = None
    evaluations: int | None = None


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
    for name, key, entry, budget in _pipelines(spec):
        passes, strategy = entry.passes, entry.strategy
        if passes is not None:
            with blamed_on(path, f"{key}.passes"):
                steps = [replace(step, name=_beside(path, step.name)) for step in parse(passes)]
                for step in steps:
                    loops_named(step)  # Refuses an unknown pass or wrong arguments.
                passes = written(steps)
        with blamed_on(path, f"{key}.strategy"):
            load_strategy(strategy := strategy and _beside(path, strategy))
        with blamed_on(path, f"{key}.limits"):
            search_limits(entry.limits)
        contender = _load(name, DEFAULT, entry, path, key, machine)
        found.append(
            replace(contender, entry=entry, passes=passes, strategy=strategy, evaluations=budget)
        )
    return found


def _pipelines(spec: Spec) -> Iterator[tuple[str, str, PipelineEntry, int | None]]:
    """Each one's name and key. A strategy is a pipeline for each number of evaluations."""
    yield from ((name, f"pipelines.{name}", entry, None) for name, entry in spec.pipelines.items())
    named = spec.strategies
    entries = named if isinstance(named, dict) else dict.fromkeys(named, PipelineEntry())
    for (name, entry), budget in product(entries.items(), spec.evaluations):
        limits = {**entry.limits, "evaluations": budget}
        own = structs.replace(entry, strategy=entry.strategy or name, limits=limits)
        yield f"{name}, {budget}", f"strategies.{name}", own, budget


def contenders(spec: Spec, path: Path, machine: Machine) -> tuple[list[Contender], list[Contender]]:
    """The models and the pipelines. An unroll model chooses no order, so its code is timed."""
    models, pipelines = load_models(spec, path, machine), load_pipelines(spec, path, machine)
    unrolling = [contender for contender in models if contender.model.kind == "unroll"]
    if unrolling and not spec.compilers:
        problem = f"{unrolling[0].name} chooses unroll factors, which only timing can judge"
        raise InputError(f"{path}: {problem}; add a table `compilers`")
    for contender in unrolling:
        options = {key: str(value) for key, value in contender.model.options.items()}
        entry = PipelineEntry(model=contender.model.name, set=dict(options))
        pipelines.append(replace(contender, base="", entry=entry))
    return [contender for contender in models if contender not in unrolling], pipelines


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
