"""The public face of one loop nest."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING

from polyloop.analysis.witness import Illegal
from polyloop.api import inputs
from polyloop.api.facts import NestFacts
from polyloop.errors import InputError, Unknown
from polyloop.languages.known import language_of, reread
from polyloop.nest.budget import ISL_LOCK
from polyloop.plugins import Face
from polyloop.rewriting.location import lowered, working_on
from polyloop.rewriting.placed import Placed
from polyloop.rewriting.shell import opened_for
from polyloop.rewriting.unit import Address
from polyloop.tree.remark import Remark, Step

if TYPE_CHECKING:
    from polyloop.api.compare import Timing
    from polyloop.api.inputs import Limits, MachineSpec, Options, Sizes
    from polyloop.cost.loading import Spec
    from polyloop.measure.verdict import Verdict


@dataclass(frozen=True, repr=False)
class Nest(NestFacts):
    """A loop nest. Transformations return a new one.

    If it is not `modelled`, `reason` says why, and analyses and transformations raise `Unknown`.
    """

    def optimize(
        self,
        passes: str | None = None,
        *,
        model: Spec = "locality",
        sizes: Sizes = None,
        machine: MachineSpec = None,
        options: Options = None,
        parallel: bool = False,
        strategy: str | Callable[..., Nest] | None = None,
        limits: Limits = None,
    ) -> Nest:
        """Run a pipeline such as `"interchange,unroll(j,4)"`, or the default one."""
        from polyloop.passes.text import parse
        from polyloop.search.steps import default_pipeline

        setting = inputs.setting(model, options, machine, sizes, parallel, limits, strategy)
        steps = default_pipeline(setting) if passes is None else parse(passes)
        return Nest(opened_for(steps, self._placed).run(steps, face_of, setting))

    @property
    def recipe(self) -> str:
        """The pass text that rebuilds it from the source, and touches no other nest of the file."""
        return self._placed.recipe

    def apply(self, passes: str) -> Nest:
        """Run pass text, such as a move or a recipe. Raises `Illegal` or `Unknown`."""
        from polyloop.passes.text import parse
        from polyloop.search.steps import needs_model

        nest = self
        for step in parse(passes) if passes.strip() else ():
            nest = nest.optimize(str(step)) if needs_model(step) else nest._run(step)
        return nest

    def moves(self) -> list[str]:
        """The legal next steps that are worth trying, as pass text."""
        return [str(step) for step in self._placed.moves(face_of)]

    def sample(self, count: int, seed: int = 0) -> list[Nest]:
        """Other legal schedules, each of which can be emitted; fewer if no more are found."""
        from polyloop.rewriting.emitted import drawn, emittable

        if isinstance(count, bool) or not isinstance(count, Integral) or count < 0:
            raise InputError(f"cannot draw {count!r} schedules; give a whole number")
        return list(map(Nest, islice(emittable(drawn(self._placed, seed, face_of)), int(count))))

    def _run(self, step: Step) -> Nest:
        return Nest(opened_for([step], self._placed).run([step], face_of))

    def _pass(self, name: str, *arguments: object) -> Nest:
        return self._run(Step(name, tuple(str(v) for v in arguments if v is not None)))

    def interchange(self, outer: str, inner: str) -> Nest:
        """Exchange two loops. Raises `Illegal`, with a witness, if that reverses a dependence."""
        return self._pass("interchange", outer, inner)

    def permute(self, *loops: str) -> Nest:
        """Put these loops in this order, outermost first."""
        return self._pass("permute", *loops)

    def unify_exits(self) -> Nest:
        """Leave every loop by its own test alone, with one hub after the nest."""
        return self._pass("unify-exits")

    def unroll(self, loop: str, factor: int | None = None, remainder: str = "epilogue") -> Nest:
        """Unroll by a factor, or fully. The remainder is an `epilogue` or a `prologue`."""
        return self._pass("unroll", loop, *(() if factor is None else (factor, remainder)))

    def unroll_and_jam(self, loop: str, factor: int, remainder: str = "epilogue") -> Nest:
        return self._pass("unroll-and-jam", loop, factor, remainder)

    def widen(self) -> Nest:
        """Make counters and subscripts 64 bits wide."""
        return self._pass("widen")

    def tile(self, *loops_and_sizes: str | int) -> Nest:
        """For example `tile("i", "j", 32)`. Two sizes for each loop give two levels."""
        return self._pass("tile", *loops_and_sizes)

    def fuse(self, first: str, second: str | None = None) -> Nest:
        return self._pass("fuse", first, second)

    def distribute(self, loop: str) -> Nest:
        return self._pass("distribute", loop)

    def skew(self, loop: str, by: str, factor: int = 1) -> Nest:
        return self._pass("skew", loop, by, factor)

    def shift(self, loop: str, amount: int, statement: str | None = None) -> Nest:
        return self._pass("shift", loop, amount, statement)

    def reverse(self, loop: str) -> Nest:
        return self._pass("reverse", loop)

    def reschedule(self) -> Nest:
        """Take a whole new schedule from isl's scheduler."""
        return self._pass("reschedule")

    def with_schedule(self, schedule: object) -> Nest:
        """Take an isl map from instances to times, or a schedule tree, or the text of either."""
        from polyloop.nest.times import as_map

        with ISL_LOCK:
            return self._pass("schedule", as_map(schedule))

    def code(self) -> bytes:
        """The whole file, in its own language, with this nest rewritten."""
        return self._placed.code

    def to_c(self) -> str:
        """The whole C file with this nest rewritten; for LLVM IR, just the nest, for reading."""
        program = self._source.program
        if language_of(program).as_c(program.source) is not None:
            return language_of(program).as_c(self.code()) or ""
        with working_on(self._site):
            return language_of(program).excerpt(lowered(self._model))

    def verify(self, *, sizes: Sizes = None, compiler: str | None = None) -> Verdict:
        """Build and run the function before and after. Raises `Differs` unless they agree."""
        from polyloop.api.compare import require_same

        after = reread(self._source.program, self.code())
        return require_same(self._source, after, inputs.checked_sizes(sizes), compiler)

    def measure(
        self, *, sizes: Sizes = None, compiler: str | None = None, samples: int = 5
    ) -> Timing:
        """Time the function with this nest rewritten. Raises `Differs` if that is not verified."""
        from polyloop.api.compare import timed

        after = reread(self._source.program, self.code())
        return timed(self._source, after, inputs.checked_sizes(sizes), compiler, samples)

    def to_svg(self, passes: str = "", *, sizes: Sizes = None) -> str:
        """A corner of the iteration space, with dependences, the order of execution and tiles.

        It is drawn after the `passes`; if one is illegal, with its witness marked.
        """
        from polyloop.draw import svg

        place = f"{self.function}, line {self.line}" if self._site else ""
        try:
            nest = self.apply(passes)._model
        except Illegal as illegal:
            return svg.document([svg.refusal(illegal)])
        with working_on(self._site):
            return svg.document([svg.picture(nest, inputs.checked_sizes(sizes), place)])

    def _repr_svg_(self) -> str | None:
        with suppress(Unknown):
            return self.to_svg()
        return None

    def __reduce__(self) -> tuple[object, ...]:
        """isl's objects cannot be pickled, so it travels as its source and its recipe."""
        own = self._placed
        origin = Address.of(own.location) if own.location else own.given
        return _restored, (origin, own.recipe, own.inner.remarks if own.inner else ())


def face_of(placed: Placed) -> Face:
    """Users' passes and strategies see public nests."""
    return Face(
        lambda inner: Nest(replace(placed, inner=inner)),
        lambda value: value._placed.inner if isinstance(value, Nest) else None,
    )


def from_isl(
    domain: object, reads: object = "{}", writes: object = "{}", schedule: object = None
) -> Nest:
    """A nest from isl text or objects. It has no code, so it cannot be emitted.

    Without a schedule, statements run in the order written and share the loops they name alike.
    """
    from polyloop.lift.from_isl import from_isl

    with working_on(None):
        given = str(domain), str(reads), str(writes), None if schedule is None else str(schedule)
        return Nest(Placed(None, from_isl(*given), given=given))


def _restored(
    origin: Address | tuple[str | None, ...], recipe: str, remarks: tuple[Remark, ...]
) -> Nest:
    own = _source_nest(origin).apply(recipe)._placed
    return Nest(replace(own, inner=own.inner and replace(own.inner, remarks=remarks)))


@lru_cache(maxsize=16)
def _source_nest(origin: Address | tuple[str | None, ...]) -> Nest:
    return Nest(origin.find()) if isinstance(origin, Address) else from_isl(*origin)
