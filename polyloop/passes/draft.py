"""A schedule in the making, which the default search extends by running passes on it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from polyloop.cost.order import Order
from polyloop.cost.setting import Setting
from polyloop.errors import NoSuchLoop, Refused
from polyloop.nest.budget import TimedOut, budget
from polyloop.nest.model import Band, Counter, Nest
from polyloop.nest.schedule import Placement, main_part
from polyloop.passes.pipeline import pass_named
from polyloop.transform.names import exact
from polyloop.transform.strips import TooLarge
from polyloop.tree.remark import Step

Argument = Band | Counter | str | int
"""A counter stands for its loop around the draft's statement, wherever that loop is by then."""


@dataclass(frozen=True)
class Obstacle:
    """A refused move. `imagined` gives the nest as it would have been, if the pass can sketch."""

    name: str
    start: Nest
    refusal: Refused
    imagined: Callable[[], Nest] | None


@dataclass(frozen=True, eq=False)
class Draft:
    """`start` is legal, and the `deferred` moves are still to be made on it.

    `statement` is the one that is being planned for, if any. Only `allowed` passes may run, or
    with None, all. `moves` names those that did. All drafts of a search share its `obstacles`.
    """

    start: Nest
    setting: Setting
    statement: str = ""
    allowed: Collection[str] | None = None
    obstacles: list[Obstacle] = field(default_factory=list)
    moves: tuple[str, ...] = ()
    deferred: tuple[tuple[str, tuple[Argument, ...]], ...] = ()
    _next: dict[object, Draft | None] = field(default_factory=dict, init=False)

    @cached_property
    def placement(self) -> Placement:
        return main_part(self.start, self.statement)

    @cached_property
    def order(self) -> Order:
        """What a model sees of the statement in `start`."""
        return self.setting.view(self.start, self.placement)

    def allows(self, name: str) -> bool:
        return self.allowed is None or name in self.allowed

    def about(self, statement: str) -> Draft:
        """The same, as the start of the plans for a statement."""
        fresh = replace(self, statement=statement, moves=())
        return self._next.setdefault(statement, fresh) or fresh

    def then(self, name: str, *arguments: Argument) -> Draft | None:
        """After one more pass. None if that is not allowed, is refused, or changes nothing."""
        if (key := (name, arguments)) not in self._next:
            nest = self._run(self.start, name, arguments) if self.allows(name) else None
            is_new = nest and (nest.recipe, nest.schedule) != (
                self.start.recipe,
                self.start.schedule,
            )
            after = replace(self, start=nest, moves=(*self.moves, name)) if nest else None
            self._next[key] = after if is_new else None
        return self._next[key]

    def lastly(self, name: str, *arguments: Argument) -> Draft:
        """With a pass that is to follow all others, and is only sketched until then."""
        return replace(
            self, moves=(*self.moves, name), deferred=(*self.deferred, (name, arguments))
        )

    @cached_property
    def sketch(self) -> Nest | None:
        """Roughly the result, for a model to look at. None if a deferred move has lost its loop."""
        nest = self.start
        try:
            for name, arguments in self.deferred:
                nest = self._sketched(nest, name, arguments)
        except NoSuchLoop:
            return None
        return nest

    @cached_property
    def built(self) -> Nest | None:
        """The result, or None if a deferred move is refused."""
        nest: Nest | None = self.start
        for name, arguments in self.deferred:
            nest = nest and self._run(nest, name, arguments)
        return nest

    def _run(self, nest: Nest, name: str, arguments: tuple[Argument, ...]) -> Nest | None:
        found = pass_named(name)
        try:
            with budget():
                given = self._in(nest, arguments)
                words = (exact(nest, a) if isinstance(a, Band) else str(a) for a in given)
                return found.run(nest, Step(name, tuple(words)), self.setting.face)
        except TimedOut:
            raise
        except Refused as refusal:
            can_sketch = hasattr(found.function, "sketch")
            imagined = partial(self._sketched, nest, name, arguments) if can_sketch else None
            self.obstacles.append(Obstacle(name, nest, refusal, imagined))
        except (NoSuchLoop, TooLarge):
            pass
        return None

    def _sketched(self, nest: Nest, name: str, arguments: tuple[Argument, ...]) -> Nest:
        sketch: Callable[..., Nest] = vars(pass_named(name).function)["sketch"]
        return sketch(nest, *self._in(nest, arguments))

    def _in(self, nest: Nest, arguments: tuple[Argument, ...]) -> list[Band | str | int]:
        is_present = self.statement in nest.by_name
        bands = main_part(nest, self.statement).bands if is_present else ()
        loops = {band.counter: band for band in bands}
        if any(isinstance(a, Counter) and a not in loops for a in arguments):
            raise NoSuchLoop("an earlier move has taken the loop away")
        return [loops[a] if isinstance(a, Counter) else a for a in arguments]
