"""The schedules that the default search looks at, where a model's mistakes matter most."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from polyloop.cost.setting import Setting
from polyloop.errors import Refused
from polyloop.nest import schedule
from polyloop.nest.budget import budget
from polyloop.nest.model import Nest
from polyloop.passes.draft import Draft
from polyloop.search.default.plan import plans
from polyloop.search.default.statements import is_reworked
from polyloop.transform.checked import rescheduled


def visited(nest: Nest, setting: Setting, seed: int) -> Iterator[Nest]:
    """Its choice, and then at random the others that were offered to it."""
    offered: dict[Draft, None] = {}
    with suppress(Refused):
        yield next(plans(nest, replace(setting, watcher=offered.setdefault)))
    for draft in Random(seed).sample(list(offered), len(offered)):
        found = None
        with suppress(Refused), budget():
            found = draft.built and _finished(nest, draft.built, setting)
        yield from [found] if found else []


def _finished(source: Nest, part: Nest, setting: Setting) -> Nest:
    """The whole nest, with new loops in the form that the search would give them."""
    whole = rescheduled(schedule.rejoined(part), part.whole, "combine the parts")
    draft = Draft(whole, setting)
    for name in ("scalarize", "fringes", "widen") if is_reworked(source, whole) else ():
        draft = draft.then(name) or draft
    return draft.start
