"""The experiment file."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from polyloop.errors import InputError, not_among
from polyloop.measure.build import complaint, find_compiler
from polyloop.passes.text import parse
from polyloop.search.decisions import check_pattern
from polyloop.settings import Settings, blamed_on, read_settings
from polyloop.sketch.programs.drawing import Mix

Value = bool | int | float | str | tuple[str, ...]
Sizes = dict[str, int]
MOST_GENERATED = 100_000


class ModelEntry(Settings, frozen=True):
    """`model` defaults to the entry's name."""

    model: str | None = None
    set: dict[str, Value] = {}  # noqa: RUF012 (msgspec copies it)
    machine: str | None = None


class PipelineEntry(ModelEntry, frozen=True):
    """`model` and `passes` default to those of `polyloop opt`."""

    passes: str | None = None
    parallel: bool = False
    strategy: str | None = None
    limits: dict[str, int | float] = {}  # noqa: RUF012

    def __repr__(self) -> str:
        """Stored code is found by a digest of this. Later keys stay out of it unless set."""
        return super().__repr__().replace(", strategy=None, limits={}", "")


class Ablation(Settings, frozen=True):
    model: str
    leave_out: str | tuple[str, ...] = ()
    sweep: dict[str, tuple[Value, ...]] = {}  # noqa: RUF012
    machines: tuple[str, ...] = ()


class Spec(Settings, frozen=True):
    title: str = ""
    kernels: str | tuple[str, ...] = ()
    generated: Annotated[int, Meta(ge=0, le=MOST_GENERATED)] = 0
    mix: Mix | Literal["regular"] = Mix()
    split: str | None = None
    sizes: tuple[str, ...] | dict[str, Sizes] = ()
    flags: tuple[str, ...] = ()
    no_alias: bool = False
    reassociate: bool = False
    machine: str | None = None
    compilers: dict[str, str] = {}  # noqa: RUF012
    baselines: dict[str, dict[str, str]] = {}  # noqa: RUF012
    simulate: bool = False
    models: tuple[str, ...] | dict[str, ModelEntry] = ()
    pipelines: dict[str, PipelineEntry] = {}  # noqa: RUF012
    schedules: Annotated[int, Meta(ge=0, le=100_000)] = 0
    visited: Annotated[float, Meta(ge=0, le=1)] = 0.0
    decision: str = ""
    verify: bool = False
    strategies: tuple[str, ...] | dict[str, PipelineEntry] = ()
    evaluations: tuple[Annotated[int, Meta(ge=0)], ...] = (10, 30, 100)
    ablate: tuple[Ablation, ...] = ()
    starts: Literal["source", "all"] = "source"
    samples: Annotated[int, Meta(ge=2, le=1000)] = 5
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 20.0
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    reuse: tuple[str, ...] = ()


def read_spec(path: Path) -> Spec:
    spec = read_settings(path, Spec)
    for name, command in spec.compilers.items():
        _check_command(path, f"compilers.{name}", command)
    for compiler, baselines in spec.baselines.items():
        if compiler not in spec.compilers:
            problem = not_among(compiler, spec.compilers, "compiler")
            raise InputError(f"{path}: baselines.{compiler}: {problem}")
        for name, command in baselines.items():
            _check_command(path, f"baselines.{compiler}.{name}", command)
    if isinstance(spec.mix, Mix):
        with blamed_on(path, "mix"):
            spec.mix.weights()
    if not (spec.kernels or spec.generated):
        raise InputError(f'{path}: kernels: name a folder or a pattern, such as kernels = "*.c"')
    wanted = spec.models, spec.ablate, spec.pipelines, spec.baselines
    if not any([*wanted, spec.schedules, spec.strategies]):
        raise InputError(f"{path}: there is nothing to compare; add `models` or `pipelines`")
    for key in ("pipelines", "schedules", "strategies"):
        if getattr(spec, key) and not spec.compilers:
            raise InputError(f'{path}: {key}: add a table `compilers`, such as gcc = "gcc -O3"')
    for key in ("visited", "decision", "verify"):
        if getattr(spec, key) and not spec.schedules:
            raise InputError(f"{path}: {key}: add `schedules`, the most to time of each kernel")
    if spec.decision and spec.visited:
        raise InputError(f"{path}: visited: the schedules of a `decision` come from no search")
    with blamed_on(path, "decision"):
        for pattern in parse(spec.decision) if spec.decision else ():
            check_pattern(pattern)
    if spec.schedules and spec.simulate:
        raise InputError(f"{path}: simulate: only loop orders are simulated, and not `schedules`")
    return spec


def _check_command(path: Path, key: str, command: str) -> None:
    with blamed_on(path, key):
        try:
            compiler, *flags = shlex.split(command)
        except ValueError:
            raise InputError(f"{command!r} is no command line") from None
        if problem := complaint(find_compiler(compiler), tuple(flags)):
            raise InputError(problem)
