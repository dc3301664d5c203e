"""Whether two versions of a program compute the same, found by building and running both."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from polyloop.errors import InputError
from polyloop.languages.known import builder_of
from polyloop.languages.language import NOT_COMPILED
from polyloop.languages.signature import Signature
from polyloop.measure.build import find_compiler
from polyloop.measure.comparison import Terms
from polyloop.measure.image import size_parameters
from polyloop.measure.signature import (
    edited,
    find_function,
    have_same_parameters,
    same_surroundings,
    signature_of,
)
from polyloop.measure.verdict import Verdict
from polyloop.measure.versions import both_started
from polyloop.progress import reporting
from polyloop.tree.program import KERNEL, Program

TIMEOUT = 5.0
PATIENCE = 12
EFFORT = 250_000_000  # For each kind of venture, in the nanoseconds that `Runner` estimates.


def verify(
    first: Program,
    second: Program,
    function: str | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    compiler: str | None = None,
    no_alias: bool = False,
    reassociate: bool = False,
    timeout: float = TIMEOUT,
    progress: bool = False,
    explore: bool = True,
) -> Verdict:
    """Run both versions of `function` on the same inputs, under ASan and UBSan.

    By default, every function that an edit can have affected is compared. `sizes` adds an input.
    `timeout` is the seconds that the first version gets for an input; for its smallest input it
    gets `PATIENCE` times as long. With `progress`, a long run reports on standard error.
    Without `explore`, only the inputs that every function gets are tried.
    """
    signatures = _signatures(first, second, function)
    check_sizes(signatures, sizes or {})
    compiler = find_compiler(compiler, first, second)
    changed = edited(first, second)
    full = full_terms(first, second, no_alias, reassociate, timeout)
    full = replace(full, sizes=sizes or {}, effort=full.effort * explore)
    verdicts: dict[str, Verdict] = {}
    with (
        reporting(progress) as report,
        both_started(first, second, signatures, compiler, report) as versions,
    ):
        for signature in signatures:
            is_extra = function is None and bool(changed) and signature.name not in changed
            comparison = versions.comparison(signature, brief(full) if is_extra else full)
            verdict = versions.verdict(comparison, optimized=explore and not is_extra)
            if verdict.outcome == "different":
                return verdict
            verdicts[signature.name] = verdict
    coverage, notes = versions.coverage, versions.notes
    verdict = _combined(verdicts, {function} if function else changed, notes)
    if verdict and (idle := coverage.idle_rewrite()):
        message = f"the rewritten loops of {idle.function} at {second.path}:{idle.line} never ran"
        advice = "give sizes, or a `main` with an input, on which they do"
        verdict = replace(verdict, outcome="inconclusive", message=f"{message}; {advice}")
    return replace(verdict, branches=coverage.branches, unreached=coverage.unreached())


def full_terms(
    first: Program, second: Program, no_alias: bool, reassociate: bool, timeout: float = TIMEOUT
) -> Terms:
    iterations = min(builder_of(program).iterations for program in (first, second))
    return Terms({}, no_alias, reassociate, timeout, PATIENCE * timeout, EFFORT, iterations)


def brief(full: Terms) -> Terms:
    """For a function that only calls an edited one."""
    timeout = full.timeout / 5
    return replace(
        full, timeout=timeout, first_timeout=timeout, effort=full.effort // 5, iterations=0
    )


def check_sizes(signatures: Iterable[Signature], sizes: Mapping[str, int]) -> None:
    known = {name: kind for s in signatures for name, kind in size_parameters(s).items()}
    for name, value in sizes.items():
        if name not in known:
            choices = ", ".join(known) or "none"
            raise InputError(f"there is no size named {name}; the integer inputs are: {choices}")
        if known[name].wrap(value) != value:
            raise InputError(f"{name}={value} does not fit the type {known[name].name}")


def check_same_parameters(first: Program, second: Program, name: str) -> None:
    other = find_function(second, name)
    if not have_same_parameters(first, second, name):
        raise InputError(
            f"{second.where(other.origin)}: {name} has other parameter or result types than in "
            f"{first.path}, so the two cannot run on the same input"
        )


def _signatures(first: Program, second: Program, function: str | None) -> list[Signature]:
    """The functions to compare, with `main` last because its output names no cell."""
    if function is not None:
        check_same_parameters(first, second, function)
        return [signature_of(first, function, second)]
    changed = edited(first, second)
    narrow = bool(changed) and same_surroundings(first, second)
    others = {f.name for f in second.functions}
    called = {name for f in first.functions for name in f.callees - {f.name}}
    signatures = []
    # A kernel is right only behind its guard, so it is compared through its caller.
    names = (f.name for f in first.functions if not f.name.startswith((NOT_COMPILED, KERNEL)))
    for name in sorted(names, key=lambda name: name == "main"):
        if name not in others and name in called:
            continue  # A helper that was inlined is compared through its callers.
        check_same_parameters(first, second, name)
        signature = signature_of(first, name, second)
        if name in changed or not narrow or signature.callees & changed:
            signatures.append(signature)
    if not signatures:
        raise InputError(f"{first.path} and {second.path} have no function in common")
    return signatures


def _combined(verdicts: Mapping[str, Verdict], required: set[str], notes: list[str]) -> Verdict:
    """Every function in `required` must be the same, and at least one function."""
    same = [verdict for verdict in verdicts.values() if verdict]
    open_ = [name for name, verdict in verdicts.items() if not verdict]
    blocking = [name for name in open_ if name in required or not same]
    notes += [verdicts[name].message for name in open_ if name not in blocking]
    notes += [note for verdict in verdicts.values() for note in verdict.notes]
    shown = [verdicts[name] for name in blocking] or same
    return Verdict(
        "inconclusive" if blocking else "same",
        "; ".join(verdict.message for verdict in shown),
        tuple(notes),
        sum(verdict.compared for verdict in verdicts.values()),
        sum(verdict.discarded for verdict in verdicts.values()),
        suspicious=any(verdict.suspicious for verdict in verdicts.values()),
    )
