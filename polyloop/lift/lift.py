"""From a loop of the tree to a `Nest`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import islpy as isl

from polyloop import limits
from polyloop.lift import assume, values
from polyloop.lift.affine import Context, Converter, NotAffine, Note, can_fail
from polyloop.lift.choices import Choices, Unmodelled
from polyloop.lift.control import Control, check_count, check_size, early_exits
from polyloop.lift.execute import Draft, Execution
from polyloop.lift.known import Known
from polyloop.lift.locals import obstacle_to_moving
from polyloop.lift.memory import Memory
from polyloop.lift.runs import with_long_runs_merged
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.tiles.untiling import Untiling, untiled
from polyloop.lift.variables import Variables
from polyloop.nest import schedule, sets
from polyloop.nest.model import Boundary, Counter, Exit, Final, Nest, Site, Statement
from polyloop.tree.errors import errors_in
from polyloop.tree.expr import AddressOf, Binary, Expr, Symbol, Var, substitute, symbols
from polyloop.tree.stmt import (
    Declare,
    Jump,
    Label,
    Loop,
    Origin,
    Scop,
    assigned,
    impure_calls,
    mentioned,
    parts_in,
    statements,
)
from polyloop.tree.summary import CELL, Summary
from polyloop.tree.threads import Construct
from polyloop.tree.types import INT, ArrayOf, Other, Pointer, Record


def lift(
    region: Loop | Scop,
    known: Known,
    outer: Nest | None = None,
    choices: Choices | None = None,
    tiles: Untiling | None = None,
) -> Nest:
    """Statements keep the names that they have in an `outer` nest. Raises `Unmodelled`."""
    check_size(region)
    if known.around.function.is_serial(region.origin):
        known = replace(known, around=known.around.without_threads)
    function, origin = known.around.function, region.origin
    control = Control(tiles.relaxed.region if tiles else region, known.around)
    constructs = tuple(
        c
        for c in function.constructs
        if c.origin.start < origin.end and origin.start < c.origin.end
    )
    choices = choices or Choices(apart={c.origin.start for c in constructs})
    choices.as_data.update(early_exits(region) if known.around.is_coarse else ())
    choices.varying.update(map(Var, tiles.relaxed.carried if tiles else ()))
    nest, _ = _settled(region, control, known, choices, outer, tiles)
    summaries = tuple(own for own in control.summaries.values() if own.declared is None)
    fixed = known.around.why_fixed(region) or nest.site.fixed
    if summaries and not known.around.whole_program:
        fixed = fixed or f"calls {summaries[0]}, a body that only --whole-program vouches for"
    if known.around.uses_per_thread((region,)):
        constructs += (Construct(("threadprivate",), origin),)
    if not fixed:
        constructs = tuple(c for c in constructs if not (c.is_hint and c.goes_with(origin)))
    site = replace(nest.site, fixed=fixed, constructs=constructs, summaries=summaries)
    if not (tiles or fixed):
        again = partial(lift, region, known, nest, None)
        site = replace(site, untiled=partial(untiled, region, known.around, again))
    if (lister := function.lister) and not tiles:
        permissions = known.around.no_alias, known.around.reassociate
        site = replace(site, written=lambda names: lister(names, *permissions))
    is_shared = constructs and not function.is_serial(origin)
    scratch = frozenset(() if is_shared else _scratch(origin, known.around))
    return replace(nest, site=site, boundary=replace(nest.boundary, scratch=scratch))


def _scratch(origin: Origin, around: Surroundings) -> Iterator[Symbol]:
    for symbol, first, last in around.function.confined:
        is_seen = symbol.name in around.hidden or (
            isinstance(symbol.type, Pointer) and symbol not in around.function.fresh
        )
        if origin.start <= first <= last < origin.end and not is_seen:
            yield symbol


def summarized(around: Surroundings, file: str) -> Summary:
    """Raises `Unmodelled`. A function with a summary returns, and hands out no address."""
    function = around.function
    region = Scop(function.body, function.origin)
    around = replace(around, function=replace(function, body=(region,)))
    loops = (stmt for stmt in statements(function.body) if isinstance(stmt, Loop))
    is_threaded = function.constructs or around.uses_per_thread(function.body)
    is_hidden = function.obstacles or function.unseen
    if is_hidden or is_threaded or any(loop.obstacle for loop in loops):
        raise Unmodelled("has code that is not understood", function.origin)
    control = Control(region, around)
    nest, memory = _settled(region, control, Known(around), Choices(), None)
    given = dict(nest.boundary.snapshots)
    numbers = ((p.name, substitute(p.value, given)) for p in nest.parameters)
    names = {
        name: v.symbol
        for name, v in numbers
        if isinstance(v, Var) and v.symbol in function.parameters
    }
    is_sure = not (nest.assumptions.pinned or nest.assumptions.limits)
    holds = nest.assumptions.holds.gist(nest.types) if is_sure else sets.NOWHERE
    effects = [replace(e, place=substitute(e.place, given)) for e in memory.effects(holds, names)]
    outside = (
        s for e in effects for s in symbols(e.place) if s.storage not in ("global", "static")
    )
    calls = [call for call in impure_calls(control.body) if not call.obstacle]
    if calls or control.stop in control.leaving or not set(outside) <= {CELL, *function.parameters}:
        raise Unmodelled("has effects that no summary can tell", function.origin)
    inner = (around.summary(call.name) for call in impure_calls(control.body))
    errors = errors_in(control.body).union(*(own.errors for own in inner if own))
    return Summary(function.name, file, function.parameters, tuple(effects), errors)


def _settled(
    region: Loop | Scop,
    control: Control,
    known: Known,
    choices: Choices,
    outer: Nest | None,
    tiles: Untiling | None = None,
) -> tuple[Nest, Memory]:
    # Choices may mention the snapshots, so all attempts share them.
    snapshots: dict[Symbol, Symbol] = {}
    while True:
        count = choices.count()
        found = _Attempt(region, control, known, choices, snapshots).nest(outer, tiles)
        if found and choices.count() == count:
            return found


class _Attempt:
    """One try at lifting, which is void if it adds to the choices."""

    def __init__(
        self,
        region: Loop | Scop,
        control: Control,
        before: Known,
        choices: Choices,
        snapshots: dict[Symbol, Symbol],
    ) -> None:
        around, constants = before.around, before.constants
        self._region, self._control, self._around, self._known = region, control, around, before
        self._choices, self._count = choices, choices.count()
        self._changed = assigned(control.body)
        calls = impure_calls(control.body)
        writes = not all(call.reads_only or call.obstacle for call in calls)
        addressed = {part.place for part in parts_in(control.body) if isinstance(part, AddressOf)}

        def can_track(symbol: Symbol) -> bool:
            # A closed form has no address.
            has_address = Var(symbol) in addressed and symbol in self._changed
            is_seen = writes or (calls and symbol in self._changed)
            return not (has_address or (is_seen and around.is_reachable(symbol)))

        def changes(symbol: Symbol) -> bool:
            if isinstance(symbol.type, ArrayOf):
                return False
            changed = symbol in self._changed or Var(symbol) in choices.varying
            return changed or not can_track(symbol)

        known = {s: int(c.value) for s, c in constants.items() if s not in self._changed}
        self._converter = Converter(choices, changes, known, loads_are_invariant=not writes)
        literal = {s: c for s, c in constants.items() if c.name is None}
        self._variables = Variables(control.body, self._converter, literal, can_track, snapshots)
        for stmt in (s for s in statements(control.body) if isinstance(s, Declare)):
            if type(stmt.symbol.type) is Other and around.function.rules.is_text:
                reason = f"declares `{stmt.symbol.name}`, whose type is not modelled"
                raise Unmodelled(reason, stmt.origin)

    def _void(self) -> bool:
        return self._choices.count() > self._count

    @cached_property
    def _always_live(self) -> frozenset[Symbol]:
        origin, function = self._region.origin, self._around.function
        own = range(origin.start - origin.lead, origin.end)
        hidden = {name for at, name in function.hidden if at not in own}
        outer = (s for s in self._changed if s not in self._variables.declared)
        unseen = any(at not in own for at in function.unseen)
        found = (
            s
            for s in outer
            if s.name in hidden
            or self._around.is_reachable(s)
            or (unseen and s.storage != "temporary")
        )
        return frozenset({*found, self._control.result})

    @property
    def _has_stages(self) -> bool:
        is_run = isinstance(self._region, Scop) and not self._region.marked
        return is_run and any(_scratch(self._region.origin, self._around))

    def _live_at(self, label: Label) -> frozenset[Symbol]:
        return self._around.liveness.at[label] | self._always_live

    def _context(self) -> isl.Set:
        """The facts that need no assumption, and that no other build could make untrue."""
        context, converter = sets.EVERYWHERE, self._converter
        used = set(mentioned(self._control.body))
        for fact in () if self._around.function.rules.is_text else self._known.facts:
            own = set(symbols(fact))
            if own <= used and not can_fail(fact) and not any(map(self._around.is_reachable, own)):
                site = Context(context, self._region.origin)
                holds = converter.attempt(partial(converter.unconditionally, fact, site))
                context = context if holds is None else context & holds
        return sets.coalesced(context)

    def _given(self, placing: set[str]) -> isl.Set:
        """The other facts, as far as they bear on the parameters that are `placing` stores.

        The guard tests them again, which costs nothing once the compiler has seen that they hold.
        """
        converter, given = self._converter, sets.EVERYWHERE
        site, notes = Context(sets.EVERYWHERE, self._region.origin), len(converter.notes)

        def in_own_terms(fact: Expr) -> isl.Set:
            count = len(converter.parameters)
            holds = converter.unconditionally(fact, site)
            if len(converter.parameters) > count or placing.isdisjoint(sets.names(holds)):
                raise NotAffine
            return holds

        for fact in self._known.facts if placing and self._around.function.rules.is_text else ():
            holds = converter.attempt(partial(in_own_terms, fact))
            given = given if holds is None else sets.coalesced(given & holds)
        del converter.notes[notes:]
        return given.params()

    def nest(self, outer: Nest | None, tiles: Untiling | None) -> tuple[Nest, Memory] | None:
        converter, around = self._converter, self._around
        context = self._context()
        run = Execution(self._control, converter, self._variables, self._live_at, context)
        live = (
            around.liveness.behind[self._region].union(
                self._always_live, *map(self._live_at, self._control.leaving)
            )
            - self._variables.declared
        )
        finals = self._finals(run, live)
        if self._void():
            return None
        if not self._choices.apart:
            run.drafts = with_long_runs_merged(
                run.drafts, self._variables.is_stored, lambda s: s in live or around.is_reachable(s)
            )
        check_count(len(run.drafts), limits.NEST_STATEMENTS, self._region)
        self._changed += [run.flags.selector, *run.private]
        sized = tiles.merge(run, converter, finals) if tiles else sets.EVERYWHERE.params()
        relatives = self._known.relatives(self._control.body)
        relatives = {s: value for s, value in relatives.items() if converter.is_invariant(Var(s))}
        memory = Memory(run, converter, around, relatives)
        for value in converter.parameters:
            if not self._variables.declared.isdisjoint(symbols(value)):
                self._choices.varying.add(value)
        if self._void():
            return None
        parameters = assume.with_safety(converter)
        types = assume.type_ranges(parameters) & context.params()
        # Whether a stage reads only what the one before wrote depends on the sizes of both.
        sizes = {p.name for p in parameters} if self._has_stages else set()
        given, stops = self._given(memory.placing | sizes), self._control.stop
        ending = (path.where for path in run.paths if path.target is stops)
        converter.notes += [Note("stop", where, self._region.origin) for where in ending]
        holds, reasons = assume.assumptions(converter, run.drafts, types & sized, given)
        if tiles:
            holds, reasons = holds & sized, (*reasons, "its tiles cover its loops")
        tested = memory.separate(holds, {p.name for p in parameters})
        if self._void():
            return None

        drafts = [
            draft for draft in run.drafts if not draft.where.intersect_params(types).is_empty()
        ]
        names = self._names(drafts, outer.statements if outer else ())
        found = tuple(
            self._statement(draft, next(names), at, memory, run) for at, draft in enumerate(drafts)
        )
        origin, exits = self._region.origin, self._exits(run)
        snapshots = dict(sorted(self._variables.snapshots.items(), key=lambda pair: pair[0].name))
        returns = self._control.result in self._changed
        nest = Nest(
            found,
            tuple(parameters),
            types,
            replace(
                tested,
                reasons=reasons,
                pinned=frozenset(converter.pinned),
                pins=around.function.pins_in(origin),
                given=given,
                equalities=tuple(Binary("==", Var(s), v, INT) for s, v in relatives.items()),
            ),
            Boundary(
                finals=finals,
                exits=exits,
                selector=run.flags.selector if any(way.code for way in exits) else None,
                ends=run.ends,
                jumps=run.early_exits,
                snapshots=tuple((copy, Var(symbol)) for symbol, copy in snapshots.items()),
                locals=(self._control.result,) if returns else (),
                live=live,
            ),
            Site(
                counters=run.counters,
                reassociate=around.reassociate,
                allocates=around.function.rules.allocates,
                has_errno=around.function.rules.allocates and around.function.rules.is_text,
                fixed=self._stopping(exits, holds & types)
                or (None if run.for_ever.intersect_params(types).is_empty() else "may never end")
                or memory.fixed
                or obstacle_to_moving(found, finals, self._variables.declared),
            ),
            schedule.source_order(found),
        )
        return nest, memory

    def _stopping(self, exits: tuple[Exit, ...], admitted: isl.Set) -> str | None:
        for way in (way for way in exits if way.leave == Jump(self._control.stop)):
            if way.code or not way.where.intersect_params(admitted).is_empty():
                return "may end the program"
        return None

    def _names(self, drafts: list[Draft], known: Sequence[Statement]) -> Iterator[str]:
        unused = list(known)
        for at, draft in enumerate(drafts, len(known)):
            same = next((s for s in unused if s.origin == draft.body.origin), None)
            unused = [statement for statement in unused if statement is not same]
            yield sets.fresh(same.name if same else f"S{at}", self._converter.taken)

    def _from_zero(self, counter: Counter, index: isl.PwAff) -> isl.PwAff:
        """A loop's index is that of the cells, so that its tiles and strips start where they do."""
        if not (first := self._around.function.rules.first_index) or counter.count is None:
            return index
        start = sets.as_constant(sets.variable(counter.key).sub(counter.count))
        return index if start is not None and start < first else sets.shifted(index, -first)

    def _statement(
        self, draft: Draft, name: str, position: int, memory: Memory, run: Execution
    ) -> Statement:
        domain = sets.domain_of(draft.where, name, draft.counters)
        indices = [sets.dimension(domain, at) for at in range(len(draft.counters))]
        source = tuple(
            (counter, self._from_zero(counter, index) if counter.step > 0 else index.neg())
            for counter, index in zip(draft.counters, indices, strict=True)
        )
        bindings = {s: form for s, form in draft.forms.items() if s not in self._choices.stored}
        accesses = memory.accesses(draft, name)
        body = draft.code
        own = run.private.keys() - bindings.keys() - self._around.function.escaping
        own = {symbol for symbol in own if not isinstance(symbol.type, ArrayOf | Record)}
        own |= draft.temporaries
        reached = {access.array.root for access in accesses}
        return Statement(
            name,
            draft.counters,
            domain,
            accesses,
            source,
            position,
            body,
            draft.guards,
            bindings,
            draft.body.origin,
            tuple(s for s in mentioned(body) if s in own and Var(s) not in reached),
        )

    def _finals(self, run: Execution, live: frozenset[Symbol]) -> tuple[Final, ...]:
        flagged = (label for label in self._control.leaving if label in self._choices.flagged)
        behind = self._around.liveness.behind[self._region]
        # An exit that depends on data can be taken whichever affine path would have been.
        anyway = self._always_live.union(*map(self._live_at, flagged))
        ends: list[tuple[isl.Set, values.Values, frozenset[Symbol]]]
        ends = [(run.reach, self._variables.values, behind)]
        ends += [(path.where, path.values, self._live_at(path.target)) for path in run.paths]
        # A path after which a variable is dead may as well leave it unchanged.
        merged = values.merged(
            [
                (where, {s: v if s in read | anyway else () for s, v in found.items()})
                for where, found, read in ends
            ]
        )
        finals, unsure = [], run.flags.unguarded()
        for symbol in (s for s in self._variables.values if s in live):
            value = merged[symbol]
            if value is None or symbol in unsure:
                self._choices.stored.add(symbol)
            elif value and not self._variables.is_stored(symbol):
                finals.append(Final(symbol, values.covered(value), values.as_expression(value)))
        return tuple(finals)

    def _exits(self, run: Execution) -> tuple[Exit, ...]:
        exits = []
        for label, leave in self._control.leaving.items():
            where = sets.union(path.where for path in run.paths if path.target is label)
            code = run.flags.codes[label] if label in self._choices.flagged else None
            if code or not where.is_empty():
                exits.append(Exit(leave, code, where))
        return tuple(exits)
