"""Facts about the function around a nest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from polyloop.lift.declared import Declared
from polyloop.lift.sources import Lineage
from polyloop.tree.expr import AddressOf, Symbol, Var, addresses_in
from polyloop.tree.liveness import Liveness
from polyloop.tree.program import Function
from polyloop.tree.slices import Slice
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Loop,
    Opaque,
    Scop,
    expressions,
    mentioned,
    parts_in,
    statements,
)
from polyloop.tree.summary import Summary
from polyloop.tree.threads import Construct
from polyloop.tree.types import Float, Int


@dataclass(frozen=True)
class Surroundings:
    """What the nests of one function share, with the user's permissions.

    `summary` tells what the function of that name touches, where the files that are known do.
    """

    function: Function
    no_alias: bool = False
    reassociate: bool = False
    summary: Callable[[str], Summary | None] = field(default=lambda name: None)
    whole_program: bool = False
    touches: Declared = field(default_factory=dict)
    is_coarse: bool = False
    """Whether early exits are taken to depend on data, which keeps the domains simple."""

    def effects(self, name: str) -> Summary | None:
        """Of the function of that name, as the user declared them or else as its body has them."""
        if name in self.touches:
            return Summary(name, "", (), (), declared=tuple(self.touches[name]))
        return self.summary(name)

    @cached_property
    def liveness(self) -> Liveness:
        return Liveness(self.function.body)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.function.body)

    @cached_property
    def hidden(self) -> set[str]:
        return {name for _, name in self.function.hidden}

    @cached_property
    def globals(self) -> list[Symbol]:
        """Those that the function names, or a callee whose body stands in it."""
        inlined = (s for s in mentioned(self.function.body) if s.storage == "global")
        return list(dict.fromkeys((*self.function.globals, *inlined)))

    @cached_property
    def _namesakes(self) -> set[Symbol]:
        function, found = self.function, set()
        named: dict[str, Symbol] = {}
        for symbol in (*function.parameters, *mentioned(function.body)):
            is_named = symbol.storage != "temporary" or not function.rules.is_text
            if is_named and (other := named.setdefault(symbol.name, symbol)) is not symbol:
                found |= {symbol, other}
        return found

    @cached_property
    def _unsteady(self) -> set[Symbol]:
        function, declarations = self.function, set()
        found = self._namesakes | function.escaping
        for stmt in statements(function.body):
            match stmt:
                case Declare(symbol):
                    declarations.add((symbol, stmt.origin.start))
                case Assign(Var(symbol)) if (symbol, stmt.origin.start) not in declarations:
                    found.add(symbol)
                case Opaque():
                    found |= stmt.assigns
        return found

    @cached_property
    def shown(self) -> set[Symbol]:
        """The variables whose memory, or that of whose target, other code may get to see."""
        found = {s for s in mentioned(self.function.body) if s.name in self.hidden}
        for stmt in statements(self.function.body):
            found |= stmt.mentions if isinstance(stmt, Opaque) else set()
            found.update(s for expr in expressions(stmt) for s in addresses_in(expr))
        taken = {part.place for part in parts_in(self.function.body) if isinstance(part, AddressOf)}
        return {s for s in found if not isinstance(s.type, Int | Float) or Var(s) in taken}

    def is_steady(self, symbol: Symbol) -> bool:
        """Whether the variable keeps its first value, and its name means it everywhere."""
        shared = symbol.storage in ("global", "static") and not symbol.const
        return not (shared or symbol.name in self.hidden or symbol in self._unsteady)

    def can_name(self, symbol: Symbol) -> bool:
        """Whether new code may name it where the old code does not. `default(none)` forbids it."""
        is_strict = any(construct.strict for construct in self.function.constructs)
        return not (is_strict or symbol in self._namesakes)

    def why_fixed(self, region: Loop | Scop) -> str | None:
        """As `Site.fixed`, by the source alone. New code must not part a pragma from its code."""
        start, end = region.origin.start, region.origin.end
        for construct in sorted(self.function.constructs, key=lambda c: c.origin.start):
            is_sliced = isinstance(region, Slice) and construct is region.construct
            if is_sliced or (construct.goes_with(region.origin) and self._can_go(construct)):
                continue
            if start in construct.loops:
                return f"is governed by {construct}"
            if start + isinstance(region, Loop) <= construct.origin.start < end:
                return f"holds a {construct}"
        return next((reason for at, reason in self.function.unwritable if start <= at < end), None)

    def _can_go(self, construct: Construct) -> bool:
        """Whether new code may leave it out, since this build starts no threads for it."""
        is_idle = not construct.is_on or construct.words == ("simd",)
        return is_idle and self.needs_no_lanes(construct)

    def needs_no_lanes(self, construct: Construct) -> bool:
        """Whether its loop does the same without lanes, in whichever build it has them."""
        if "simd" not in construct.words:
            return True
        loops = (s for s in statements(self.function.body) if isinstance(s, Loop))
        loop = next((s for s in loops if s.origin.start in construct.loops), None)
        if not loop or construct.said("linear"):
            return False
        for symbol in mentioned([loop]):
            is_read = symbol in self.liveness.behind[loop] or self.is_reachable(symbol)
            if is_read and symbol.name in construct.said("private"):
                return False
            is_reordered = construct.has_lanes and symbol.name in construct.said("reduction")
            if is_reordered and not (isinstance(symbol.type, Int) or self.reassociate):
                return False
        return True

    @cached_property
    def without_threads(self) -> Surroundings:
        """For code that is built only without OpenMP, where just `simd` may still count."""
        function = self.function
        idle = {c.at for c in function.constructs if "simd" not in c.words}
        plain = replace(
            function,
            hidden=tuple(pair for pair in function.hidden if pair[0] not in idle),
            unseen=tuple(at for at in function.unseen if at not in idle),
        )
        return replace(self, function=plain)

    def uses_per_thread(self, code: Block) -> bool:
        lasting = (s for s in mentioned(code) if s.storage in ("global", "static"))
        return any(symbol.name in self.function.per_thread for symbol in lasting)

    def is_reachable(self, symbol: Symbol) -> bool:
        """Whether a pointer or another function could reach the variable."""
        return symbol.storage in ("global", "static") or symbol in self.function.escaping
