"""What a study needs measured, and the keys under which the store keeps it.

A key digests all that a measurement depends on, so a change invalidates just what it touches.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from polyloop.locality.machine import Machine
from polyloop.study.contenders import Contender
from polyloop.study.kernels import Kernel, digest
from polyloop.study.records import Batch
from polyloop.study.spec import Spec
from polyloop.study.store import Generated, Store
from polyloop.study.subject import Subject
from polyloop.study.work import (
    CONTROL,
    Build,
    Check,
    Contest,
    SimulationTask,
    Work,
    processor,
    version_of,
)

Kind = Literal["source", "control", "baseline", "order", "pipeline"]


@dataclass(frozen=True)
class Entrant:
    """One name in a contest. Entrants with the same code and command share their `build`.

    In place of a build, there may be the reason why the variant could not be generated.
    """

    kind: Kind
    name: str
    build: Build | str


@dataclass(frozen=True)
class Case:
    """A kernel at one size. `contests` are by compiler, and `simulations` by order.

    `budgets` has each pipeline's evaluations.
    """

    subject: Subject
    size: str
    orders: Generated
    checks: tuple[Check, ...]
    contests: dict[str, tuple[Contest, tuple[Entrant, ...]]]
    budgets: Mapping[str, int | None]
    simulations: dict[str, SimulationTask]

    @property
    def kernel(self) -> Kernel:
        return self.subject.kernel


def plan_kernel(
    subject: Subject,
    machine: Machine,
    pipelines: Sequence[Contender],
    store: Store,
    frozen: bool,
    has_orders: bool,
) -> Iterator[Case]:
    """With `frozen`, code that an earlier run generated is taken as it is."""
    kernel, spec = subject.kernel, subject.spec
    identity = _identity(subject)
    orders: Generated = {}
    if has_orders and (spec.compilers or spec.simulate):
        orders = (frozen and store.variants(identity)) or subject.generate()
        store.save_variants(identity, orders)
    for size, sizes in kernel.sizes.items():
        variants: list[tuple[Kind, str, bytes | str]]
        variants = [("order", name, code) for name, code in orders.items()]
        for pipeline in pipelines:
            key = digest(identity, sizes, pipeline.name, pipeline.entry, machine)
            output = (frozen and store.variants(key)) or {
                pipeline.name: subject.optimized(pipeline, sizes)
            }
            store.save_variants(key, output)
            variants.append(("pipeline", pipeline.name, output[pipeline.name]))
        checks = {}
        for kind, _, code in variants:
            if isinstance(code, bytes) and code != kernel.source and spec.compilers:
                # A pipeline's tiles may be larger than any size that `verify` tries unasked.
                extra = sizes if kind == "pipeline" else {}
                checks[code] = Check(digest(identity, code, extra), code, extra, kind == "pipeline")
        contests = {
            compiler: _contest(kernel, spec, size, compiler, variants, checks)
            for compiler in spec.compilers
            # Labelling times the source beside the schedules.
            if variants or spec.baselines.get(compiler) or not spec.schedules
        }
        simulations = {
            name: SimulationTask(digest(identity, code, sizes, machine), name, sizes, machine)
            for name, code in orders.items()
            if spec.simulate and isinstance(code, bytes)
        }
        budgets = {pipeline.name: pipeline.evaluations for pipeline in pipelines}
        yield Case(subject, size, orders, tuple(checks.values()), contests, budgets, simulations)


def _identity(subject: Subject) -> str:
    return digest(subject.kernel.digest, subject.spec.no_alias, subject.spec.reassociate)


def stored_batch(store: Store, contest: Contest) -> Batch | None:
    return store.batch(contest.setting, [build.key for build in contest.builds])


def remaining_work(cases: Sequence[Case], spec: Spec, store: Store) -> Work:
    """What the store lacks for these cases, which are all of one kernel."""
    checks = {check.key: check for case in cases for check in case.checks}
    checked = {key: record for key in checks if (record := store.checked(key))}
    simulations = {task.key: task for case in cases for task in case.simulations.values()}
    contests = [contest for case in cases for contest, _ in case.contests.values()]
    return Work(
        spec,
        cases[0].kernel,
        checked,
        tuple(check for key, check in checks.items() if key not in checked),
        tuple(task for key, task in simulations.items() if not store.simulated(key)),
        tuple(contest for contest in contests if not stored_batch(store, contest)),
    )


def _contest(
    kernel: Kernel,
    spec: Spec,
    size: str,
    compiler: str,
    variants: Sequence[tuple[Kind, str, bytes | str]],
    checks: dict[bytes, Check],
) -> tuple[Contest, tuple[Entrant, ...]]:
    def build(code: bytes, command: str = spec.compilers[compiler], suffix: str = "") -> Build:
        check = checks[code].key if code in checks else None
        key = digest(kernel.digest, code, command, version_of(command), check) + suffix
        return Build(key, code, command, check)

    entrants = [
        Entrant("source", "source", build(kernel.source)),
        Entrant("control", "control", build(kernel.source, suffix=CONTROL)),
    ]
    for name, command in spec.baselines.get(compiler, {}).items():
        entrants.append(Entrant("baseline", name, build(kernel.source, command)))
    for kind, name, code in variants:
        entrants.append(Entrant(kind, name, build(code) if isinstance(code, bytes) else code))
    builds = {e.build.key: e.build for e in entrants if isinstance(e.build, Build)}
    sizes = kernel.sizes[size]
    setting = digest(kernel.digest, sizes, spec.samples, spec.seed, spec.timeout, processor())
    return Contest(setting, sizes, tuple(builds.values())), tuple(entrants)
