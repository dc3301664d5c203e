"""The public functions. They import the rest only when called."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from polyloop.api import inputs
from polyloop.api.nest import Nest
from polyloop.api.program import Program
from polyloop.auditing.results import Audited, Searched
from polyloop.errors import InputError

if TYPE_CHECKING:
    from polyloop.api.inputs import MachineSpec, Options, Sizes
    from polyloop.auditing.nests import Audit
    from polyloop.cost.loading import Spec
    from polyloop.measure.replay import Opt

NESTS, SECONDS = 1000, 120.0


def installed_opt(name: str | None) -> Opt:
    """By default the newest."""
    from polyloop.measure.replay import find_opt

    names = [*(f"opt-{version}" for version in range(30, 14, -1)), "opt"]
    return find_opt(name or next(filter(shutil.which, names), "opt"))


@dataclass(frozen=True)
class Asking:
    """What an audit is to look at, and how it is to weigh and time loop orders."""

    function: str | None
    model: Spec
    sizes: Sizes
    machine: MachineSpec
    options: Options
    canonical: bool
    time: bool
    progress: bool

    def audit_of(self, program: Program, opt: str | None) -> Audit:
        from polyloop.auditing.nests import Audit

        given = self.model, self.options, self.machine, self.sizes
        inputs.setting(*given).model.cost([])  # Refuses one without costs.
        ranking = partial(
            Nest.rank,
            model=self.model,
            sizes=self.sizes,
            machine=self.machine,
            options=self.options,
        )
        tool = installed_opt(opt)
        return Audit(program, tool, ranking, canonical=self.canonical, function=self.function)


def audited_nests(
    program: Program, opt: str | None, asking: Asking
) -> Iterator[tuple[Nest, Audited]]:
    sizes = inputs.checked_sizes(asking.sizes) if asking.time else None
    return asking.audit_of(program, opt).nests(vectors=True, progress=asking.progress, sizes=sizes)


def audit(
    program: Program,
    opt: str | None = None,
    *,
    function: str | None = None,
    model: Spec = "locality",
    sizes: Sizes = None,
    machine: MachineSpec = None,
    options: Options = None,
    canonical: bool = False,
    time: bool = False,
    progress: bool = False,
) -> list[Audited]:
    """Hold the analyses and interchanges of an installed `opt` against the exact ones.

    It gets the flags that IR was read with. The `model` says which order is better, and with `time`
    each missed one is measured. With `canonical`, a source's IR is not optimized before the pass.
    """
    asking = Asking(function, model, sizes, machine, options, canonical, time, progress)
    return [audited for _, audited in audited_nests(program, opt, asking)]


def find_unsound(
    opt: str | None = None,
    flags: Sequence[str] = (),
    *,
    seed: int = 0,
    nests: int = NESTS,
    seconds: float = SECONDS,
) -> Searched:
    """Audit generated nests until there were that many or the time is up, and shrink the faults."""
    from polyloop.auditing.search import search

    if not (nests > 0 and seconds > 0):
        raise InputError(f"cannot search {nests} nests in {seconds} seconds")
    return search(installed_opt(opt), flags, seed, nests, seconds)
