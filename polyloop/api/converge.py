"""Whether repeated interchange settles, and the search for a nest on which it does not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from polyloop.api import inputs
from polyloop.api.convergence import Convergence, Runs
from polyloop.api.nest import Nest
from polyloop.api.program import Program, read
from polyloop.cost.forms import written
from polyloop.errors import InputError, Unknown
from polyloop.languages.known import language_of
from polyloop.nest import schedule
from polyloop.rewriting.location import working_on
from polyloop.rewriting.unit import Unit
from polyloop.sketch.c import to_c
from polyloop.tree.program import GENERATED

if TYPE_CHECKING:
    from polyloop.api.inputs import MachineSpec, Options, Sizes
    from polyloop.convergence.runs import Landscape
    from polyloop.cost.loading import Spec
    from polyloop.cost.models import Model
    from polyloop.cost.setting import Setting
    from polyloop.sketch.nests import Sketch

SEARCHED_NESTS = 1000


def converge(
    nest: Nest,
    model: Spec = "locality",
    *,
    options: Options = None,
    sizes: Sizes = None,
    machine: MachineSpec = None,
    opt: str | None = None,
) -> Convergence:
    """Repeat the interchange pass, from the nest's order and from every other legal one.

    `opt` names an LLVM `opt` on which to replay the nest.
    """
    setting = inputs.setting(model, options, machine, sizes)
    if GENERATED in (nest.reason or ""):
        site = nest._source
        program = unmarked(
            Program(
                Unit(
                    site.program,
                    site.around.no_alias,
                    site.around.reassociate,
                    touches=site.around.touches,
                )
            )
        )
        nest = program.nest(nest.function, nest.line)
    found = check(nest, setting)
    return (
        replace(found, opt=opt, _replayed=replayed([nest], opt, setting.model)[0]) if opt else found
    )


def check(nest: Nest, setting: Setting) -> Convergence:
    from polyloop.convergence.runs import explore, follow

    with working_on(nest._site):
        trajectory = follow(nest._model, setting)
    landscape: Landscape | Unknown
    try:
        with working_on(nest._site):
            landscape = explore(nest._model, setting)
    except Unknown as unknown:
        landscape = unknown
    return Convergence(setting.model.name, trajectory, landscape)


def unmarked(program: Program) -> Program:
    """Without the marks that make `opt` skip its own output, as they prove nothing."""
    tree = program._tree
    source = language_of(tree).unmarked(tree.source)
    return program if source == tree.source else Program(program._unit.reread(source))


def replayed(nests: Sequence[Nest], opt: str, model: Model) -> list[Runs | str]:
    """What a real `opt` does to these nests of one file, or why it does nothing.

    An LLVM model's options become its flags. IR is replayed in the form that the models see.
    """
    from polyloop.measure.replay import Target, find_opt, replay

    tool, targets, is_ready = find_opt(opt), [], True
    for nest in nests:
        if nest.changed:
            raise InputError(
                f"{opt} replays a nest as its file has it, but this one is transformed"
            )
        placement = schedule.deepest(nest._model)
        loops = [band.counter for band in placement.bands] if placement else []
        is_ready &= not placement or written(nest._model, placement) is not None
        names, lines = tuple(c.name for c in loops), tuple(c.origin.line for c in loops)
        # The lines of a file of IR are not those of its debug information.
        targets.append(Target(nest.function, names, () if nest._model.site.written else lines))
    if not nests:
        return []
    flags = tool.flags(model.options if "version" in model.options else {})
    program = nests[0]._source.program
    is_ready &= bool(nests[0]._model.site.written)
    found = replay(tool, program.source if is_ready else tool.canonical(program), targets, flags)
    return [runs if isinstance(runs, str) else list(map(list, runs)) for runs in found]


def find_cycle(
    model: Spec,
    *,
    options: Options = None,
    seed: int = 0,
    nests: int = SEARCHED_NESTS,
    sizes: Sizes = None,
    machine: MachineSpec = None,
) -> Nest | None:
    """A nest that the model swaps for ever through legal orders, or None if `nests` show none.

    No single simplification of the result keeps the cycle. Its `to_c()` is a whole C file.
    """
    from polyloop.sketch.regular import generate, is_regular
    from polyloop.sketch.shrinking import shrunk

    setting = inputs.setting(model, options, machine, sizes)

    def first(some: Iterable[Sketch]) -> Sketch | None:
        return next((sketch for sketch in some if _cycles(sketch, setting)), None)

    found = first(generate(seed, at, varied=at % 3 == 1, even=at % 3 != 1) for at in range(nests))
    if found is None:
        return None
    return _nest_of(
        shrunk(found, lambda some: first(filter(is_regular, some)), (64,), element="float")
    )


def _nest_of(sketch: Sketch) -> Nest:
    return read("cycle.c", source=to_c(sketch)).nest()


def _cycles(sketch: Sketch, setting: Setting) -> bool:
    from polyloop.convergence.runs import follow

    try:
        nest = _nest_of(sketch)._model
        with working_on(None):
            trajectory = follow(nest, setting)
    except Unknown:
        return False
    except InputError as error:
        raise InputError(f"{error}\non this generated nest:\n{to_c(sketch).rstrip()}") from error
    return not trajectory.converges and trajectory.is_sound
