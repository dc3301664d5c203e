"""What the default search says of a nest: what it gains, or what stood in the way of a gain."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from polyloop.cost.loading import DEFAULT
from polyloop.locality.sizes import resolve
from polyloop.nest import sets
from polyloop.nest.model import Nest
from polyloop.passes.draft import Obstacle
from polyloop.search.default.judge import Judge, ratio
from polyloop.search.scorer import Rounded
from polyloop.transform.vectorize import may_be_cut_short
from polyloop.tree.remark import Remark

# The passes that can at best save all the misses.
_FOR_MEMORY = ("block", "time-tile", "fuse-tiles")


def rewritten(judge: Judge, form: Nest, result: Nest) -> Nest:
    """`result` is the finished `form`."""
    sizes = judge.stated_sizes(form)
    message = f"about {_times(judge, judge.gain(form, sizes))}{_predicted(judge, sizes)}"
    details = (
        f"the cost falls from {_cost(judge, judge.source, sizes)} to {_cost(judge, form, sizes)}"
    )
    return _told(judge, result, Remark("optimize", "Optimized", message, True, details=details))


def left_alone(judge: Judge, obstacles: list[Obstacle]) -> Nest:
    """The source, with the refused move that would have gained most."""
    source, sizes, least = judge.source, judge.setting.sizes, judge.setting.limits.min_gain
    gains = {obstacle: _gain(judge, obstacle) for obstacle in obstacles}
    best = max(gains, key=lambda obstacle: Rounded(gains[obstacle]), default=None)
    details = f"the cost is {_cost(judge, source, sizes)}"
    if best and gains[best] * (1 - least) > 1:
        first, *rest = best.refusal.message.splitlines()
        told = re.fullmatch(r"cannot (.+?): (.+)", first)
        action, cause = told.groups() if told else (best.name, first)
        bound = "up to" if best.imagined is None else "about"
        message = f"it would be {bound} {_times(judge, gains[best])} to {action}, but {cause}"
        advice = [line for line in rest if line.lstrip().startswith("help:")]
        details = "\n".join([details, *(line for line in rest if line not in advice)])
        remark = Remark("optimize", "Refused", "\n".join([message, *advice]), details=details)
        return _told(judge, source, remark)
    if abs(judge.cost(source)) < judge.least_saving:
        message = "it is too short for new code to pay"
    elif any(map(may_be_cut_short, source.statements)):
        message = (
            "no order is faster, and a loop whose end depends on data gets no vectors, jams "
            "or tiles"
        )
    elif any(statement.guards for statement in source.statements):
        message = (
            f"no schedule that was tried saves {least:.0%}, "
            "and loops under a test on data get no jams or tiles"
        )
    else:
        message = f"no schedule that was tried saves {least:.0%}"
    message += _predicted(judge, sizes)
    return _told(judge, source, Remark("optimize", "NotProfitable", message, details=details))


def _gain(judge: Judge, obstacle: Obstacle) -> float:
    """Of the whole nest, if the move could be made."""
    setting, sizes = judge.setting, judge.setting.sizes
    if obstacle.imagined:
        after = judge.at(obstacle.imagined(), sizes)
    elif obstacle.name in _FOR_MEMORY:
        after = setting.cost_in_cache(obstacle.start)
    else:
        return 1.0
    around = (replace(obstacle.start, schedule=tree) for tree in obstacle.start.around if tree)
    return ratio(judge.at(judge.source, sizes), after + sum(judge.at(n, sizes) for n in around))


def _times(judge: Judge, gain: float) -> str:
    """The unit of another model need not be time."""
    factor = f"{float(f'{gain:.2g}'):g}" if gain >= 1.1 else f"{gain:.2f}"
    name = judge.setting.model.name
    return f"{factor} times as {'fast' if name == DEFAULT else f'good by {name}'}"


def _predicted(judge: Judge, sizes: Mapping[str, int]) -> str:
    bounds = _in_bounds(judge.source)
    own = [(n, s.value) for n, s in resolve(judge.source, sizes).items() if s.is_shown]
    own = [(name, value) for name, value in own if name in bounds]
    idle = {parameter.name for parameter in judge.source.parameters if parameter.typical == 0}
    own = [(name, value) for name, value in own if value or name not in idle]
    listed = ", ".join(f"{name}={value}" for name, value in own)
    return f", predicted for {listed}" if own else ", as predicted"


def _in_bounds(nest: Nest) -> set[str]:
    """The parameters that bound a loop, unlike the lengths of rows and the offsets in them."""
    domains = (statement.domain for statement in nest.statements)
    return {name for own in domains for name in sets.names(own.gist_params(own.params()))}


def _cost(judge: Judge, nest: Nest, sizes: Mapping[str, int]) -> str:
    setting = replace(judge.setting, sizes=sizes)
    return f"{setting.model.cost(setting.orders(nest))}"


def _told(judge: Judge, nest: Nest, remark: Remark) -> Nest:
    early = Remark("optimize", "FellBack", f"this is the best so far: {judge.stopped}")
    remark = replace(remark, details=f"[{judge.setting.model.name}] {remark.details}")
    return replace(nest, remarks=(*nest.remarks, *([early] if judge.stopped else []), remark))
