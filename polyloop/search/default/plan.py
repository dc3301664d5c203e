"""The default search: from the moves that passes offer, to a list of schedules by their cost.

whole nest       fuse outermost loops
outermost loop   choose an order; or split it, or tile it across its steps
statement        move a loop innermost, vectorize and pack, jam, tile     (statements.py)
result           vectors for the other loops, and the size guard          (sizing.py)
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from polyloop import limits
from polyloop.analysis.loops import is_innermost
from polyloop.cost.setting import Setting
from polyloop.errors import Internal, Refused
from polyloop.nest import schedule, sets
from polyloop.nest.budget import OverBudget, TimedOut, apart, budget
from polyloop.nest.model import Band, Nest
from polyloop.nest.tiling import NoTiles
from polyloop.passes.draft import Draft, Obstacle
from polyloop.search.default import account
from polyloop.search.default.judge import Judge, at_large_sizes, at_small_sizes
from polyloop.search.default.sizing import guarded
from polyloop.search.default.statements import HOT, is_reworked, may_gain_by_order, planned
from polyloop.search.default.tiled import USUAL_SIZES, as_tiled
from polyloop.search.greedy import unprofitable
from polyloop.search.orders.cheapest import Costs
from polyloop.search.orders.drivers import choose_order, driver
from polyloop.search.scorer import Rounded
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import EMITTING, GROUPING, SHAPING
from polyloop.transform.untile import recovered
from polyloop.tree.remark import Step

# If no code can be made for the best schedule, so many others are listed before the plain orders.
_RUNNERS_UP = 2


def plans(nest: Nest, setting: Setting, only_fused: bool = False) -> Iterator[Nest]:
    """The schedules that beat the source, best first, and then the source with the reason.

    Each is finished only when it is asked for. With `only_fused`, there are none unless it pays to
    fuse outermost loops.
    """
    found = _results(nest, setting, only_fused)
    while True:
        with apart(), budget(limits.STEPS_IN_A_SEARCH):
            result = next(found, None)
        if result is None:
            return
        yield result


def _results(nest: Nest, setting: Setting, only_fused: bool) -> Iterator[Nest]:
    """A nest that its author tiled is searched without those tiles, and judged against them."""
    try:
        with budget():
            tiling = recovered(nest)
    except NoTiles:
        yield from _as_written(nest, setting, only_fused)
        return
    except (Internal, TimedOut):
        raise
    except Refused as refusal:
        for result in _as_written(nest, setting, only_fused):
            told = remarked(result, "untile", "Refused", refusal.message, False)
            yield result if result.changed else told
        return
    plain = replace(tiling.plain, recipe=(Step("untile"),))
    # The author's tiles may suit the machine better than the model knows.
    wary = replace(setting.limits, min_gain=min(2 * setting.limits.min_gain, 0.9))
    large = at_large_sizes(plain, replace(setting, limits=wary))
    source = min((as_tiled(tiling, setting, size) for size in USUAL_SIZES), key=large.cost)
    for result in _Search(plain, large, source=source).results(only_fused):
        if result.changed:
            yield result
        elif not all(sets.as_constant(tiles.size) for tiles in tiling.loops):
            yield replace(nest, remarks=(*nest.remarks, *result.remarks))
            return
    yield from _as_written(nest, setting, only_fused)


def _as_written(nest: Nest, setting: Setting, only_fused: bool) -> Iterator[Nest]:
    if all(len(placement.bands) <= limits.RANKED_DEPTH for placement in schedule.placements(nest)):
        yield from _Search(nest, at_large_sizes(nest, setting)).results(only_fused, setting)
    elif not only_fused:
        reason = f"the nest is over {limits.RANKED_DEPTH} loops deep"
        message = f"only the order of the loops is chosen, because {reason}"
        yield choose_order(remarked(nest, "optimize", "FellBack", message, False), setting)


def improve(nest: Nest, setting: Setting, name: str, allowed: Collection[str]) -> Nest:
    """The stages for statements with only some passes, for the bare pass of that name."""
    search = _Search(nest, setting, allowed)
    result = _each_part(nest, lambda part: search.planned(search.draft(part), nest))
    if result is nest:
        return unprofitable(nest, name)
    return account.rewritten(search.judge, result, search.for_compilers(result))


def _each_part(nest: Nest, improve: Callable[[Nest], Nest]) -> Nest:
    # Splitting a statement renews the other parts too, so each is found by how many follow it.
    result, left = nest, len(nest.schedule)
    while left:
        band, left = result.schedule[-left], left - 1
        if isinstance(band, Band):
            part = schedule.part(result, band)
            if (better := improve(part)) is not part:
                result, left = schedule.rejoined(better), len(better.around[1])
    return result if result is nest else rescheduled(result, result.schedule, "combine the parts")


class _Search:
    def __init__(
        self,
        nest: Nest,
        setting: Setting,
        allowed: Collection[str] | None = None,
        source: Nest | None = None,
    ) -> None:
        """It starts from the `nest`. Results must beat that, or the `source` if there is one."""
        self.judge = Judge(source or nest, setting)
        self._root = Draft(nest, setting, allowed=allowed)
        self._source, self._setting, self._limits = nest, setting, setting.limits
        self._orders, self._seen = Costs(setting, refused=[]), list[Nest]()

    def results(self, only_fused: bool, given: Setting | None = None) -> Iterator[Nest]:
        """With the setting as it was `given`, before any guess, small sizes are tried too."""
        judge, source = self.judge, self._source
        fused = (self._in_vectors(d.start) for d in judge.offers(GROUPING, [self._root]))
        starts = [form for form in fused if self._saves(form, source, self._limits.min_gain)]
        if only_fused and not starts:
            return
        least = 0 if judge.source is source else self._limits.min_gain
        told = {judge.source.recipe}
        for form in self._ranked([*starts, source]):
            if form.recipe not in told and self._saves(form, judge.source, least):
                told.add(form.recipe)
                yield from self._finished(form)
        if given and not only_fused and judge.has_hidden_gain():
            yield from self._for_small_sizes(given)
        refused = (Obstacle("permute", *entry) for entry in self._orders.refused or ())
        yield account.left_alone(judge, [*refused, *self._root.obstacles])

    def _for_small_sizes(self, given: Setting) -> Iterator[Nest]:
        """Vectors alone, if they gain while the arrays fit the caches and lose nothing beyond."""
        source = self._source
        if small := at_small_sizes(source, given):
            search = _Search(source, small, ["vectorize"])
            form = _each_part(source, lambda part: search.planned(search.draft(part), source))
            gains = form is not source and search._saves(form, source, self._limits.min_gain)
            if gains and self._saves(form, source, 0):
                yield from search._finished(form)

    def _ranked(self, starts: list[Nest]) -> Iterator[Nest]:
        """The best form of each start, the runners-up for single parts, and the plain orders."""
        best = [_each_part(start, partial(self._cheapest, whole=start)) for start in starts]
        yield from sorted(best, key=self._key)
        if best == [self._source]:
            return
        others = [form for form in self._seen if all(form.recipe != b.recipe for b in best)]
        for form in sorted(others, key=self._key)[:_RUNNERS_UP]:
            yield rescheduled(form, form.schedule, "combine the parts")
        yield _each_part(self._source, self._ordered)

    def _cheapest(self, part: Nest, whole: Nest) -> Nest:
        """Of forms that tie, the plainer."""
        best, self.judge.left = part, self._limits.work
        try:
            with budget():
                for form in self._forms(part, whole):
                    self._seen += [schedule.rejoined(form)] if form is not part else []
                    best = min(best, form, key=self._key)
        except OverBudget as over:
            self.judge.stopped = over.message
        return best

    def _forms(self, part: Nest, whole: Nest) -> Iterator[Nest]:
        if any(band.tile for band in schedule.bands(part.schedule)):
            return
        judge, limit = self.judge, self._limits
        depth = max(len(placement.bands) for placement in schedule.placements(part))
        root = self.draft(part)
        ordered, plan = part, (first := self.planned(root, whole))
        # Scoring every order of a deep nest takes long, so it is a last resort.
        is_settled = depth > limit.reach and is_reworked(part, plan)
        is_settled |= depth > limit.reach + 1 and plan is not part
        if not is_settled and (plan is part or may_gain_by_order(root, judge, judge.cost(plan))):
            ordered = self._ordered(part)
        yield ordered
        plan = plan if ordered is part or is_reworked(part, plan) else ordered
        yield plan
        least = max(judge.least_saving, abs(judge.cost(whole)) * limit.min_gain * HOT)
        if abs(judge.cost(part)) <= least:
            return
        if ordered is not part and judge.cost(ordered) < judge.cost(first):
            # Statements that share loops gain from an order that none of them would choose alone.
            yield self.planned(self.draft(ordered), whole, part)
        for shaped in judge.offers(SHAPING, [root]):
            form = self._in_vectors(shaped.start)
            if not self._saves(form, part, limit.min_gain):
                # It may still have cleared the way for other moves.
                form = self._in_vectors(self.planned(shaped, whole, part))
            yield from [form] if self._saves(form, plan, limit.step_gain) else []

    def planned(self, draft: Draft, whole: Nest, part: Nest | None = None) -> Nest:
        """The draft stands for a `part` of the whole, or is that part."""
        elsewhere = abs(self.judge.cost(whole)) - abs(self.judge.cost(part or draft.start))
        return planned(draft, self.judge, max(0.0, elsewhere))

    def _ordered(self, part: Nest) -> Nest:
        ordered, decisions = driver(self._setting, emitting=True, costs=self._orders)(part)
        if ordered.recipe == part.recipe or not self._saves(ordered, part, self._limits.step_gain):
            return part
        remarks = (decision.in_short() for decision in decisions if decision.applied)
        return replace(
            ordered, remarks=(*part.remarks, *remarks, *ordered.remarks[len(part.remarks) :])
        )

    def _in_vectors(self, nest: Nest) -> Nest:
        """Compilers do not always find the vectors that a model expects, so these win a tie."""
        forms = [draft.start for draft in self.judge.offers(EMITTING, [self.draft(nest)])]
        return min([*forms, nest], key=self._key) if forms else nest

    def _finished(self, form: Nest) -> Iterator[Nest]:
        """Nothing, if it cannot repay its guard."""
        judge, judge.left = self.judge, self._limits.work
        if judge.cost(judge.source) - judge.cost(form) > judge.least_saving:
            form = self._in_vectors(form)
        if result := guarded(judge, form, self.for_compilers(form)):
            yield account.rewritten(judge, form, result)

    def for_compilers(self, form: Nest) -> Nest:
        """The same schedule, with its reworked innermost loops as compilers vectorize them best."""
        if not is_reworked(self._source, form):
            return form
        has_new_statements = len(form.statements) > len(self._source.statements)
        reworked = {
            band: None
            for placement in schedule.placements(form)
            if has_new_statements or any(band.tile or band.vectors for band in placement.bands)
            for band in filter(is_innermost, placement.bands)
        }
        is_all = reworked.keys() == set(filter(is_innermost, schedule.bands(form.schedule)))
        draft = Draft(form, self._setting)
        for name, *loops in (["scalarize", *(() if is_all else reworked)], ["fringes"], ["widen"]):
            draft = draft.then(str(name), *loops) or draft
        return replace(draft.start, remarks=form.remarks)

    def draft(self, nest: Nest) -> Draft:
        return replace(self._root, start=nest)

    def _key(self, form: Nest) -> Rounded:
        return Rounded(self.judge.cost(form))

    def _saves(self, form: Nest, other: Nest, share: float) -> bool:
        before = self.judge.cost(other)
        return self._key(form) < before - abs(before) * share
