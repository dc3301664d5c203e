"""Running the steps of a pipeline. For a pass without its arguments, the model decides."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from polyloop.cost.loading import DEFAULT, load_model
from polyloop.cost.setting import Setting
from polyloop.errors import InputError, Refused
from polyloop.nest.model import Nest
from polyloop.passes.pipeline import pass_named
from polyloop.passes.text import parse
from polyloop.search.default.judge import at_large_sizes
from polyloop.search.default.plan import improve, plans
from polyloop.search.greedy import while_cheaper
from polyloop.search.orders.drivers import choose_order
from polyloop.search.strategy import is_plain, run_strategy
from polyloop.search.threads import choose_threads
from polyloop.search.unrolling import choose_unrolling
from polyloop.transform.checked import remarked
from polyloop.tree.remark import Step

Choice = Callable[[Nest, Setting], Nest]


def _ordering(nest: Nest, setting: Setting) -> Nest:
    is_unfit = setting.model.kind == "unroll"
    return choose_order(nest, replace(setting, model=load_model()) if is_unfit else setting)


def _scoring(choose: Callable[..., Nest], **given: object) -> Choice:
    """A choice that needs a cost. A model of another kind leaves it to the default one."""

    def scored(nest: Nest, setting: Setting) -> Nest:
        if not setting.model.is_cost:
            message = f"the model {setting.model.name} gives no costs, so {DEFAULT} decides"
            nest = remarked(nest, "model", "FellBack", message, applied=False)
            setting = replace(setting, model=load_model())
        return choose(nest, setting, **given)

    return scored


def _planned(name: str, *allowed: str) -> Choice:
    return _scoring(improve, name=name, allowed=allowed)


def _threading(nest: Nest, setting: Setting) -> Nest:
    """Code that runs only at large sizes is judged at those."""
    return choose_threads(nest, at_large_sizes(nest, setting) if nest.worthwhile else setting)


def optimize(nest: Nest, *, setting: Setting) -> Nest:
    """The best schedule that the chosen strategy finds."""
    return _scoring(run_strategy)(nest, setting)


_SPECIALISTS: dict[str, Choice] = {
    "optimize": lambda nest, setting: optimize(nest, setting=setting),
    "interchange": _ordering,
    "permute": _ordering,
    "unroll": choose_unrolling,
    "unroll-and-jam": _planned("unroll-and-jam", "jam", "sink"),
    "tile": _planned("tile", "block", "sink"),
    "skew": _planned("skew", "skew", "jam", "sink"),
    "pack": _planned("pack", "pack"),
    "parallel": _scoring(_threading),
    # A shift alone changes no order, so a bare one fuses the loops that need one.
    "fuse": _scoring(while_cheaper, name="fuse", wanted=lambda step: not step.arguments[2:]),
    "shift": _scoring(while_cheaper, name="fuse", label="shift", wanted=lambda s: s.arguments[2:]),
}
"""The passes with a better way to choose their arguments than to try each of their candidates."""


def default_pipeline(setting: Setting) -> list[Step]:
    steps = parse("optimize" if setting.strategy else setting.model.passes)
    return [*steps, *[Step("parallel")] * setting.parallel]


def needs_model(step: Step) -> bool:
    found = pass_named(step.name)
    return not step.arguments and (step.name in _SPECIALISTS or found.needs_arguments)


def ranked(nest: Nest, step: Step, setting: Setting) -> Iterator[Nest]:
    """The result of `run_step`, and for the default search the others in case that has no code."""
    if step == Step("optimize") and is_plain(setting):
        return plans(nest, setting)
    return iter([run_step(nest, step, setting)])


def run_step(nest: Nest, step: Step, setting: Setting) -> Nest:
    """A bare pass skips what it cannot do, with a remark; one with arguments raises `Refused`."""
    found = pass_named(step.name)
    try:
        if not needs_model(step):
            return found.run(nest, step, setting.face)
        if step.name not in _SPECIALISTS and not found.is_searched:
            raise InputError(f"{step.name} needs its arguments\n  help: write {found.usage}")
        return _SPECIALISTS.get(step.name, _scoring(while_cheaper, name=step.name))(nest, setting)
    except Refused as refusal:
        if step.arguments:
            raise
        return remarked(nest, step.name, "NotApplied", refusal.message, applied=False)
