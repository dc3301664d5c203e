"""A bare `unroll`: each innermost loop is shown to a model, which answers with a factor."""

from __future__ import annotations

from polyloop.analysis.loops import is_innermost
from polyloop.cost.loading import load_model
from polyloop.cost.loop_body import LoopBody
from polyloop.cost.models import Model
from polyloop.cost.setting import Setting
from polyloop.errors import InputError
from polyloop.nest import schedule
from polyloop.nest.model import Nest
from polyloop.passes.pipeline import run_given
from polyloop.transform.checked import remarked
from polyloop.transform.names import exact
from polyloop.transform.strips import TooLarge
from polyloop.tree.remark import Step

DEFAULT = "size-budget"


def _factor(model: Model, loop: LoopBody) -> tuple[int, str]:
    assert callable(model.definition)
    match answer := model.call(model.definition, loop):
        case int(factor) | (int(factor), str()) if factor >= 1 and not isinstance(factor, bool):
            return factor, f": {answer[1]}" if isinstance(answer, tuple) else ""
    wanted = "an unroll model returns a factor of at least 1, or a factor and a reason"
    raise InputError(f"model {model.name} returned {answer!r:.80}; {wanted}")


def choose_unrolling(nest: Nest, setting: Setting) -> Nest:
    model = setting.model if setting.model.kind == "unroll" else load_model(DEFAULT)
    inner = [
        b
        for b in schedule.bands(nest.schedule)
        if is_innermost(b) and not any(schedule.bands(b.body))
    ]
    for path in reversed([schedule.path_of(nest, band) for band in inner]):
        band = schedule.band_at(nest, path)
        factor, reason = _factor(model, LoopBody(nest, band))
        message = f"[{model.name}] chose a factor of {factor} for {band.counter.name}{reason}"
        nest = remarked(
            nest,
            "unroll",
            "FactorChosen" if factor > 1 else "NotUnrolled",
            message,
            applied=factor > 1,
        )
        try:
            if factor > 1:
                nest = run_given(nest, Step("unroll", (exact(nest, band), str(factor))))
        except TooLarge as error:
            nest = remarked(nest, "unroll", "NotUnrolled", str(error), applied=False)
    return (
        nest
        if inner
        else remarked(nest, "unroll", "NotUnrolled", "no loop is left to unroll", applied=False)
    )
