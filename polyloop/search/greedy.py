"""A bare pass that has candidates: make each move that lowers the cost."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from polyloop.cost.setting import Setting
from polyloop.nest.model import Nest
from polyloop.passes.pipeline import pass_named
from polyloop.search.space import attempt
from polyloop.transform.checked import remarked
from polyloop.tree.remark import Remark, Step


def while_cheaper(
    nest: Nest,
    setting: Setting,
    name: str,
    label: str = "",
    wanted: Callable[[Step], object] = lambda _: True,
) -> Nest:
    """`label` is the pass that the remarks name, if it is another."""

    def first_gain(nest: Nest) -> Nest | None:
        before = setting.cost(nest)
        for step in filter(wanted, pass_named(name).candidates(nest, setting.face)):
            moved = attempt(nest, step, setting.face)
            if moved and before - (after := setting.cost(moved)) > abs(before) * gain:
                *others, last = moved.remarks[len(nest.remarks) :] or [Remark("", "Applied", "")]
                costs = f"[{setting.model.name}] the cost falls from {before:.4g} to {after:.4g}"
                own = Remark(label or name, last.name, f"{last.message or step}: {costs}", True)
                return replace(moved, remarks=(*nest.remarks, *others, own))
        return None

    result, gain = nest, setting.limits.step_gain
    while better := first_gain(result):
        result = better
    return unprofitable(nest, label or name) if result is nest else result


def unprofitable(nest: Nest, name: str) -> Nest:
    message = f"the model predicts no gain from {name}"
    return remarked(nest, name, "NotProfitable", message, applied=False)
