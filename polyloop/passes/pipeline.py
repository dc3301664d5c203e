"""The passes by name, and running a list of them on a nest."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from polyloop.cost.loading import DEFAULT, load_model
from polyloop.cost.setting import Setting
from polyloop.errors import InputError, Refused
from polyloop.nest.model import Nest
from polyloop.tree.remark import Step
from polyloop.search import greedy as moves
from polyloop.search.default import strategy as search
from polyloop.search.orders.drivers import choose_order
from polyloop.search.threads import choose_threads
from polyloop.search.unrolling import choose_unrolling
from polyloop.transform.checked import remarked
from polyloop.transform.distribute import distribute
from polyloop.transform.fuse import fuse
from polyloop.transform.interchange import interchange, reorder
from polyloop.transform.jam import unroll_and_jam
from polyloop.transform.pack import pack
from polyloop.transform.parallelize import parallelize
from polyloop.transform.reschedule import reschedule
from polyloop.transform.reverse import reverse
from polyloop.transform.scalarize import scalarize
from polyloop.transform.shift import shift
from polyloop.transform.skew import skew
from polyloop.transform.tile import is_size, tile
from polyloop.transform.unify_exits import unify_exits
from polyloop.transform.unroll import unroll
from polyloop.transform.widen import widen


@dataclass(frozen=True)
class Pass:
    """`given` takes the nest and the arguments. `chosen` stands for the bare name.

    The parameters of `given` that are annotated `int` are numbers, and the others name loops,
    unless they are in `words`.
    """

    given: Callable[..., Nest] | None
    chosen: Callable[[Nest, Setting], Nest]
    words: tuple[str, ...] = ()


def _interchange(nest: Nest, setting: Setting) -> Nest:
    return choose_order(nest, _with_order_model(setting))


def _with_order_model(setting: Setting) -> Setting:
    return replace(setting, model=load_model()) if setting.model.kind == "unroll" else setting


def _scoring(choose: Callable[[Nest, Setting], Nest]) -> Callable[[Nest, Setting], Nest]:
    """A choice that needs a cost. A model of another kind leaves it to the default one."""

    def scored(nest: Nest, setting: Setting) -> Nest:
        if setting.model.is_cost:
            return choose(nest, setting)
        message = f"the model {setting.model.name} gives no costs, so {DEFAULT} decides"
        noted = remarked(nest, "model", "FellBack", message, applied=False)
        return choose(noted, replace(setting, model=load_model()))

    return scored


def _planned(name: str, *allowed: str) -> Callable[[Nest, Setting], Nest]:
    return _scoring(partial(search.improve, name=name, allowed=(name, *allowed)))


def _greedy(name: str) -> Callable[[Nest, Setting], Nest]:
    return _scoring(partial(moves.while_cheaper, name=name))


def _always(transform: Callable[[Nest], Nest]) -> Callable[[Nest, Setting], Nest]:
    return lambda nest, _: transform(nest)


PASSES = {
    "interchange": Pass(interchange, _interchange),
    "permute": Pass(reorder, _interchange),
    "unify-exits": Pass(unify_exits, _always(unify_exits)),
    "unroll": Pass(unroll, choose_unrolling, words=("remainder",)),
    "unroll-and-jam": Pass(unroll_and_jam, _planned("unroll-and-jam"), words=("remainder",)),
    "widen": Pass(widen, _always(widen)),
    "tile": Pass(tile, _planned("tile")),
    "optimize": Pass(None, _scoring(search.optimize)),
    "fuse": Pass(fuse, _greedy("fuse")),
    "distribute": Pass(distribute, _greedy("distribute")),
    "skew": Pass(skew, _planned("skew", "unroll-and-jam")),
    "shift": Pass(shift, _greedy("shift"), words=("statement",)),
    "reverse": Pass(reverse, _greedy("reverse")),
    "reschedule": Pass(reschedule, _always(reschedule)),
    "scalarize": Pass(scalarize, _always(scalarize)),
    "pack": Pass(pack, _planned("pack"), words=("array",)),
    "parallel": Pass(parallelize, _scoring(choose_threads)),
}


def default_pipeline(setting: Setting) -> list[Step]:
    """Only the default model has an opinion on more than the order of the loops."""
    model = setting.model
    first = (
        "optimize"
        if model.name == DEFAULT
        else "unroll"
        if model.kind == "unroll"
        else "interchange"
    )
    return [Step(first), *[Step("parallel")] * setting.parallel]


def _parameters(step: Step) -> list[inspect.Parameter]:
    """The parameter that takes each argument."""
    if step.name not in PASSES:
        close = get_close_matches(step.name, PASSES, n=1)
        advice = f"did you mean {close[0]}? " if close else ""
        raise InputError(
            f"no pass is named {step.name}\n  help: {advice}the passes are {', '.join(PASSES)}"
        )
    given, count = PASSES[step.name].given, len(step.arguments)
    if count == 0:
        return []
    own = list(inspect.signature(given).parameters.values())[1:] if given else []
    own = [p for p in own if p.kind != p.KEYWORD_ONLY]
    many = bool(own) and own[-1].kind == inspect.Parameter.VAR_POSITIONAL
    if count < max(1, sum(p.default is p.empty for p in own)) or (count > len(own) and not many):
        forms = [p.name if p.default is p.empty else f"[{p.name}]" for p in own]
        usage = str(Step(step.name, tuple(forms))).replace(")", "...)" if many else ")")
        raise InputError(f"cannot read {step}\n  help: write {usage}")
    return (own + own[-1:] * count)[:count]


def _values(step: Step) -> list[Any]:
    values: list[Any] = []
    for parameter, text in zip(_parameters(step), step.arguments, strict=True):
        try:
            values.append(int(text) if parameter.annotation.startswith("int") else text)
        except ValueError:
            raise InputError(
                f"in {step}, the {parameter.name} must be a whole number, not {text}"
            ) from None
    return values


def loops_named(step: Step) -> list[str]:
    """The loops that the step names. Raises `InputError` if it is not a valid step."""
    pairs = zip(_parameters(step), _values(step), strict=True)
    words = [v for p, v in pairs if isinstance(v, str) and p.name not in PASSES[step.name].words]
    return [word for word in words if step.name != "tile" or not is_size(word)]


def run_given(nest: Nest, step: Step) -> Nest:
    """Run a step that needs no model. Raises `Refused`."""
    values, given = _values(step), PASSES[step.name].given
    assert given
    return given(nest, *values)


def run_step(nest: Nest, step: Step, setting: Setting) -> Nest:
    """A bare pass skips what it cannot do, with a remark; one with arguments raises `Refused`."""
    if _values(step):
        return run_given(nest, step)
    try:
        return PASSES[step.name].chosen(nest, setting)
    except Refused as refusal:
        return remarked(nest, step.name, "NotApplied", refusal.message, applied=False)


def run(nest: Nest, steps: Sequence[Step], setting: Setting) -> Nest:
    for step in steps:
        nest = run_step(nest, step, setting)
    return nest
