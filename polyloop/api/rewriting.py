"""A pipeline over all the nests of a file."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from polyloop.api.nest import Nest
from polyloop.api.shell import Shell, parts_of, regrouped
from polyloop.api.site import lowered, working_on
from polyloop.cost.setting import Setting
from polyloop.errors import InputError, Internal, NoSuchLoop, Refused, Unknown
from polyloop.languages.graphs import NestLoops
from polyloop.languages.known import language_of
from polyloop.languages.language import Misprinted, Replacements
from polyloop.lift.find import find_nests
from polyloop.nest.budget import OverBudget
from polyloop.passes import pipeline
from polyloop.plugins import is_built_in
from polyloop.search.default.plan import fell_back
from polyloop.transform.checked import remarked
from polyloop.tree.program import GENERATED, Program
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import Block, Loop, Scop


def rewritten(
    program: Program, sources: Sequence[Nest], steps: Sequence[Step], setting: Setting
) -> tuple[bytes, tuple[Nest, ...]]:
    """The new file, and each nest as it now is."""
    steps, graph_steps = _by_level(program, steps, setting)
    unused = [step for step in steps if pipeline.loops_named(step) or step.at]
    known = {name for nest in sources for name in nest.loops}
    parts, replacements = [], dict[Loop | Scop, Block]()
    for source in sources:
        own = source._for_parts(steps) if isinstance(source, Shell) else steps
        for nest in parts_of([source]):
            if nest.modelled:
                nest, block, used = _run(nest, own, setting, known)
                replacements |= {nest._source.region: block} if nest.changed else {}
                done = [step for step, given in zip(steps, own, strict=True) if given in used]
                unused = [step for step in unused if step not in done]
            elif (loop := nest._source.loops()[0][0]).obstacle != GENERATED:
                nest._refuse_if_named(steps, [loop], str(nest.reason))
            parts.append(nest)
    if unused:
        raise _no_such_loops(program, regrouped(sources, parts), unused[0])
    while True:
        try:
            return _written(program, regrouped(sources, parts), replacements, graph_steps)
        except Misprinted as fault:
            if fault.region not in replacements:
                raise
            del replacements[fault.region]
            given = zip(parts_of(sources), parts, strict=True)
            parts = [
                _left_alone(old, fault) if old._source.region is fault.region else new
                for old, new in given
            ]


def _written(
    program: Program, nests: tuple[Nest, ...], replacements: Replacements, steps: Sequence[Step]
) -> tuple[bytes, tuple[Nest, ...]]:
    """With the new code in the file, after the `steps` on its control-flow graphs."""
    language = language_of(program)
    if not steps or not language.graphs:
        return language.spliced(program, replacements) if replacements else program.source, nests
    loops = [
        NestLoops(n.function, list(zip(n.loops, (s for s, _ in n._source.loops()), strict=True)))
        for n in nests
    ]
    code, notes = language.graphs.rewired(program, replacements, loops, steps)
    pairs = zip(nests, notes, strict=True)
    return code, tuple(replace(n, _notes=tuple(own)) for n, own in pairs)


def _left_alone(nest: Nest, cause: Unknown) -> Nest:
    name = cause.remark if isinstance(cause, Internal) else "NotApplied"
    remarks = (*nest._model.remarks, Remark("emit", name, cause.message))
    return replace(nest, _inner=replace(nest._model, remarks=remarks))


def _by_level(
    program: Program, steps: Sequence[Step], setting: Setting
) -> tuple[list[Step], list[Step]]:
    """The steps for each nest's model, and those for the control-flow graphs that result.

    The model is the same whatever a loop's form, so nothing is lost by rotating last.
    """
    language = language_of(program)
    own = language.graphs.passes if language.graphs else ()
    if "rotate" not in own and any(step.name == "rotate" for step in steps):
        raise InputError(f"{program.path}: rotate is for LLVM IR; no pass needs it on C")
    if setting.parallel and not language.has_threads:
        problem = f"OpenMP threads can be added only to C, not to {language.title}"
        raise InputError(f"{program.path}: {problem}")
    graph_steps = [step for step in steps if step.name in own and not step.at]
    return [step for step in steps if step not in graph_steps], graph_steps


def _run(
    nest: Nest, steps: Sequence[Step], setting: Setting, known: set[str]
) -> tuple[Nest, Block, list[Step]]:
    """The new nest, its code, and the steps that named it and applied. `known` are all loops."""
    inner, used = nest._model, []
    try:
        with working_on(nest._site):
            for step in steps:
                is_named = bool(step.arguments or step.at)
                used += [step] * is_named
                try:
                    _require_loops(nest, step, known)
                    inner = nest._step(setting, inner, step)
                except NoSuchLoop as absent:
                    used = used[: len(used) - is_named]
                    remark = Remark(step.name, "NotApplied", f"{step} does not apply: {absent}")
                    inner = replace(inner, remarks=(*inner.remarks, remark))
        with working_on(nest._site):
            block = lowered(inner) if inner.changed else ()
            if inner.changed:
                site = nest._source
                language_of(site.program).require_expressible(site.program, site.region, block)
    except Internal as fault:
        return _left_alone(nest, fault), (), used
    except Unknown as unknown:
        if isinstance(unknown, OverBudget) and Step("optimize") not in steps:
            with suppress(Refused):
                return _run(_coarser(nest), steps, setting, known)
        if used:
            raise
        if Step("optimize") in steps and inner.recipe != nest._model.recipe and not setting.failed:
            message = f"the cheapest plan could not be carried out: {unknown.message}"
            result, block, _ = _run(nest, steps, replace(setting, failed=inner.recipe), known)
            told = remarked(result._model, "optimize", "NextBest", message, applied=False)
            return replace(result, _inner=told), block, used
        if Step("optimize") in steps:
            plainer = [Step("interchange") if step.name == "optimize" else step for step in steps]
            reason = f"its plan could not be carried out: {unknown.message}"
            return _run(
                replace(nest, _inner=fell_back(nest._model, reason)), plainer, setting, known
            )
        return _left_alone(nest, unknown), (), used
    if not inner.remarks:
        inner = replace(inner, remarks=(Remark("optimize", "NotApplied", "nothing to change"),))
    return replace(nest, _inner=inner), block, used


def _coarser(nest: Nest) -> Nest:
    """With its early exits left to run time. Those of strided loops make intricate domains."""
    site = nest._source
    if nest._model.boundary.jumps and not site.around.is_coarse and not nest.recipe:
        around = replace(site.around, is_coarse=True)
        for found in find_nests(around):
            if found.region is site.region and found.nest and not found.nest.site.fixed:
                return replace(nest, _site=replace(site, around=around), _inner=found.nest)
    raise Unknown("it has no simpler model")


def _require_loops(nest: Nest, step: Step, known: set[str]) -> None:
    """A user's pass need not test for itself whether the loops are those of another nest."""
    found = pipeline.pass_named(step.name)
    absent = [name for name in found.loops(step) if name in known and name not in nest.loops]
    if absent and not is_built_in(found.function):
        raise NoSuchLoop(f"no loop is named {absent[0]}; the loops are {', '.join(nest.loops)}")


def _no_such_loops(program: Program, nests: Sequence[Nest], step: Step) -> InputError:
    where = nests[0]._source.where if nests else f"{program.path}:1:1"
    listed = "; ".join(f"{', '.join(nest.loops)} (line {nest.line})" for nest in nests[:12])
    advice = f"the nests have the loops {listed}" if nests else "there are no loops here"
    return InputError(f"{where}: no nest has the loops that {step} names\n  help: {advice}")
