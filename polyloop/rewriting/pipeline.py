"""A pipeline over all the nests of a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from polyloop.cost.setting import Setting
from polyloop.errors import InputError, Internal, NoSuchLoop, Refused, Unknown
from polyloop.languages.graphs import NestLoops
from polyloop.languages.known import language_of
from polyloop.languages.language import Misprinted, Replacements
from polyloop.nest import model
from polyloop.nest.budget import OverBudget
from polyloop.passes import pipeline
from polyloop.plugins import is_built_in
from polyloop.rewriting.location import JOINING, working_on
from polyloop.rewriting.lowering import carried_out
from polyloop.rewriting.neighbours import is_named, one_by_one, with_joined
from polyloop.rewriting.placed import Faces, Placed, parts_of, regrouped
from polyloop.rewriting.shell import opened, opened_for
from polyloop.rewriting.unit import Unit
from polyloop.search.default.plan import plans
from polyloop.search.steps import ranked, run_step
from polyloop.search.strategy import is_plain
from polyloop.tree.program import GENERATED, Program
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import Block, Loop, Scop

_NOTHING = (Remark("optimize", "NotApplied", "nothing to change"),)

Rewritten = tuple[bytes, tuple[Placed, ...]]
"""The new file, and each nest as it now is."""
Searched = dict[model.Nest, Iterator[model.Nest]]
"""The results of a first step, best first, for the nests on which it has been run already."""


def rewritten(
    unit: Unit, function: str | None, steps: Sequence[Step], setting: Setting, faces: Faces
) -> Rewritten:
    """Neighbours are joined, and the nests inside one are taken one by one, where a step asks for
    that or the default search gains by it."""
    joins = any(step.name in JOINING and not step.at for step in steps)
    nests = (unit.joined() if joins else unit).nests(function)
    nests = [opened_for(steps, nest) for nest in nests]
    is_default = Step("optimize") in steps[:1] and not setting.strategy and setting.model.is_cost
    if joins or unit.is_joined or not (is_default or any(s.name == "join" for s in steps)):
        return _each(unit, nests, steps, setting, faces, {})
    searched: Searched = {}

    def gains(nest: Placed, only_fused: bool = False) -> bool:
        if unit.focus.passed_over(nest):
            return False
        found = plans(nest.model, _setting_for(nest, unit, setting, faces), only_fused)
        with suppress(Refused), working_on(nest.location):
            best = next(found, None)
            if best and (best.changed or not only_fused) and is_plain(setting):
                searched[nest.model] = chain([best], found)
            return bool(best and best.changed)
        return False

    def inside_if_better(nest: Placed) -> Placed:
        """Threads gain most on the outermost loops."""
        if not is_default or setting.parallel or not nest.inner or unit.focus.passed_over(nest):
            return nest
        shell, before = opened(nest), {part.inner for part in nest.parts}
        new = [part for part in shell.parts if part.inner not in before] if shell else []
        return shell if shell and any(map(gains, new)) else nest

    is_wanted = partial(gains, only_fused=True) if is_default else partial(is_named, steps)
    runs = [
        run if run.source.is_joined else inside_if_better(run)
        for run in with_joined(nests, unit.joined(), is_wanted)
    ]
    code, results = _each(unit, runs, steps, setting, faces, searched)
    return code, tuple(one_by_one(results, nests))


def _setting_for(nest: Placed, unit: Unit, setting: Setting, faces: Faces) -> Setting:
    return replace(setting, face=faces(nest), sizes=unit.focus.sizes(nest, setting.sizes))


def _each(
    unit: Unit,
    sources: Sequence[Placed],
    steps: Sequence[Step],
    setting: Setting,
    faces: Faces,
    searched: Searched,
) -> Rewritten:
    program = unit.program
    steps, graph_steps = _by_level(program, steps, setting)
    unused = [step for step in steps if pipeline.loops_named(step) or step.at]
    names_loops = bool(unused)
    # `inside` has done its work on the nest that it names.
    unused = [
        s
        for s in unused
        if s.name != "inside" or not any(n.source.starts_at(s.at) for n in sources)
    ]
    known = {name for nest in sources for name in nest.loops}
    parts, replacements = [], dict[Loop | Scop, Block]()
    for source in sources:
        own = source.for_parts(steps)
        for nest in source.parts:
            if nest.inner and not names_loops and (remark := unit.focus.passed_over(nest)):
                nest = replace(nest, inner=replace(nest.inner, remarks=(remark,)))
            elif nest.inner:
                given, found = _setting_for(nest, unit, setting, faces), searched.get(nest.inner)
                nest, block, used = _run(nest, own, given, known, found)
                replacements |= {nest.source.region: block} if nest.changed else {}
                done = [step for step, mine in zip(steps, own, strict=True) if mine in used]
                unused = [step for step in unused if step not in done]
            elif (loop := nest.source.loops()[0][0]).obstacle != GENERATED:
                nest.refuse_if_named(steps, [loop], str(nest.reason))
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
            pairs = zip(parts_of(sources), parts, strict=True)
            parts = [
                _left_alone(old, fault) if old.source.region is fault.region else new
                for old, new in pairs
            ]


def _written(
    program: Program, nests: tuple[Placed, ...], replacements: Replacements, steps: Sequence[Step]
) -> Rewritten:
    """With the new code in the file, after the `steps` on its control-flow graphs."""
    language = language_of(program)
    if not steps or not language.graphs:
        return language.spliced(program, replacements) if replacements else program.source, nests
    loops = [
        NestLoops(
            n.source.around.function.name,
            list(zip(n.loops, (s for s, _ in n.source.loops()), strict=True)),
        )
        for n in nests
    ]
    code, notes = language.graphs.rewired(program, replacements, loops, steps)
    pairs = zip(nests, notes, strict=True)
    return code, tuple(
        replace(n, notes=tuple(own) if own or n.remarks else _NOTHING) for n, own in pairs
    )


def _left_alone(nest: Placed, cause: Unknown) -> Placed:
    name = cause.remark if isinstance(cause, Internal) else "NotApplied"
    remarks = (*nest.model.remarks, Remark("emit", name, cause.message))
    return replace(nest, inner=replace(nest.model, remarks=remarks))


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
    nest: Placed,
    steps: Sequence[Step],
    setting: Setting,
    known: set[str],
    searched: Iterator[model.Nest] | None = None,
) -> tuple[Placed, Block, list[Step]]:
    """The new nest, its code, and the steps that named it and applied. `known` are all loops."""
    used, site, notes = list[Step](), nest.source, list[Remark]()

    def results(inner: model.Nest, steps: Sequence[Step]) -> Iterator[model.Nest]:
        """A search gives several, best first."""
        for at, step in enumerate(steps):
            is_named = bool(step.arguments or step.at)
            used.extend([step] if is_named else [])
            try:
                _require_loops(nest, step, known)
                if (own := nest.own(step)) == Step("optimize"):
                    is_first = inner is nest.model
                    for found in (is_first and searched) or ranked(inner, own, setting):
                        yield from results(found, steps[at + 1 :])
                    return
                inner = run_step(inner, own, setting)
            except NoSuchLoop as absent:
                del used[len(used) - is_named :]
                remark = Remark(step.name, "NotApplied", f"{step} does not apply: {absent}")
                inner = replace(inner, remarks=(*inner.remarks, remark))
        yield inner

    found, failure = results(nest.model, steps), Unknown("nothing was found")
    while True:
        try:
            with working_on(nest.location):
                inner = next(found, None)
            if inner is None:
                return _left_alone(nest, failure), (), used
            with working_on(nest.location):
                inner, block = carried_out(inner) if inner.changed else (inner, ())
                if inner.changed:
                    language_of(site.program).require_expressible(site.program, site.region, block)
        except Internal as fault:
            return _left_alone(nest, fault), (), used
        except Unknown as unknown:
            if isinstance(unknown, OverBudget) and Step("optimize") not in steps:
                with suppress(Refused):
                    return _run(_coarser(nest), steps, setting, known)
            if used:
                raise
            message = f"the cheapest plan could not be carried out: {unknown.message}"
            failure, notes = unknown, notes or [Remark("optimize", "NextBest", message)]
            continue
        remarks = (*inner.remarks, *notes) or (_NOTHING if steps else ())
        return replace(nest, inner=replace(inner, remarks=remarks)), block, used


def _coarser(nest: Placed) -> Placed:
    """With its early exits left to run time. Those of strided loops make intricate domains."""
    if nest.model.boundary.jumps and nest.coarser and not nest.recipe:
        inner = nest.coarser().nest
        if inner and not inner.site.fixed:
            return replace(nest, inner=inner, coarser=None)
    raise Unknown("it has no simpler model")


def _require_loops(nest: Placed, step: Step, known: set[str]) -> None:
    """A user's pass need not test for itself whether the loops are those of another nest."""
    found = pipeline.pass_named(step.name)
    absent = [name for name in found.loops(step) if name in known and name not in nest.loops]
    if absent and not is_built_in(found.function):
        raise NoSuchLoop(f"no loop is named {absent[0]}; the loops are {', '.join(nest.loops)}")


def _no_such_loops(program: Program, nests: Sequence[Placed], step: Step) -> InputError:
    where = nests[0].source.where if nests else f"{program.path}:1:1"
    listed = "; ".join(f"{', '.join(nest.loops)} (line {nest.line})" for nest in nests[:12])
    advice = f"the nests have the loops {listed}" if nests else "there are no loops here"
    return InputError(f"{where}: no nest has the loops that {step} names\n  help: {advice}")
