"""The nest that a study reorders: its legal orders as code, and what a model makes of it."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

from polyloop import limits
from polyloop.api import program as api
from polyloop.api.nest import Nest as PublicNest
from polyloop.convergence.runs import explore, follow
from polyloop.cost.setting import Setting
from polyloop.errors import PolyloopError, Refused, Unknown
from polyloop.locality.machine import Machine
from polyloop.locality.misses import caches, traffic
from polyloop.locality.sizes import resolve
from polyloop.nest import schedule
from polyloop.nest.budget import budget
from polyloop.nest.model import Nest
from polyloop.rewriting.placed import Placed
from polyloop.rewriting.unit import Unit
from polyloop.search.orders.drivers import choose_order, rank
from polyloop.study.contenders import Contender
from polyloop.study.kernels import Kernel
from polyloop.study.spec import Sizes, Spec
from polyloop.study.store import Generated
from polyloop.transform.interchange import permute


@dataclass(frozen=True)
class Prediction:
    """A model's choice, or the `problem` that kept it from choosing. `costs` are by legal order.

    Of sampled schedules, it has the costs by recipe, and chooses only `among` those with a time.
    """

    order: str | None
    problem: str = ""
    costs: Mapping[str, float] = field(default_factory=dict)
    converges: bool | None = None
    seconds: float | None = None

    @property
    def tied(self) -> bool | None:
        least = min(self.costs.values(), default=0)
        return sum(math.isclose(c, least) for c in self.costs.values()) > 1 if self.costs else None

    def among(self, recipes: Iterable[str]) -> Prediction:
        if not (costs := {r: self.costs[r] for r in recipes if r in self.costs}):
            return Prediction(None, self.problem)
        return Prediction(min(costs, key=costs.__getitem__), "", costs, None, self.seconds)


@dataclass(frozen=True)
class Subject:
    """The deepest nest of the kernel's function. An order is named like `i k j`."""

    kernel: Kernel
    spec: Spec

    @cached_property
    def _public(self) -> api.Program:
        return api.Program(Unit(self.kernel.read(), self.spec.no_alias, self.spec.reassociate))

    @cached_property
    def nest(self) -> PublicNest:
        """Raises `Unknown` if the function has no modelled nest with work in it."""
        nests = self._public.nests(self.kernel.function)
        found = max(nests, key=lambda nest: (nest.modelled, len(nest.order)), default=None)
        if found is None or not found.modelled or not schedule.deepest_order(found._model):
            reason = next((nest.reason for nest in nests if nest.reason), None)
            raise Unknown(reason or "the function has no loop with work in it")
        return found

    @cached_property
    def whole(self) -> PublicNest:
        """The same with the loops before and after it, if they can be one nest."""
        nest = self.nest
        for joined in self._public.joined().nests(self.kernel.function):
            is_plain = joined.modelled and joined._placed.parts == (joined._placed,)
            if is_plain and joined._source.is_run and joined._source.holds(nest._source.start):
                return joined
        return nest

    @cached_property
    def orders(self) -> dict[str, Nest]:
        """The nest in each legal order of its deepest statement's loops, the source's first."""
        nest = self.nest._model
        placement = schedule.deepest(nest)
        assert placement
        if len(placement.order) > limits.RANKED_DEPTH:
            raise Unknown(f"the nest is over the limit of {limits.RANKED_DEPTH} loops")
        if len(set(placement.order)) < len(placement.order):
            raise Unknown("two nested loops have one name; rename a counter")
        orders = {}
        for permutation in permutations(range(len(placement.bands))):
            with suppress(Refused), budget():
                permuted = permute(nest, placement, permutation)
                orders[" ".join(placement.order[depth] for depth in permutation)] = permuted
        return orders

    def generate(self) -> Generated:
        """The kernel's file in each legal order. It is empty if the nest is not modelled."""
        try:
            first, *others = self.orders
        except Unknown:
            return {}
        return {first: self.kernel.source} | {name: self._code(name) for name in others}

    def predict(self, contender: Contender, sizes: Sizes) -> Prediction:
        setting = Setting(contender.model, contender.machine, sizes)
        try:
            nest = next(iter(self.orders.values()))
            start = time.process_time()
            with budget():
                chosen = choose_order(nest, setting)
            seconds = time.process_time() - start
            ranked = []
            with suppress(Unknown), budget():  # The choice stands even if ranking takes too long.
                ranked = [entry for entry in rank(nest, setting) if entry.legal]
        except PolyloopError as error:
            return Prediction(None, str(error))
        costs = {" ".join(entry.order): entry.cost for entry in ranked if entry.cost is not None}
        order = " ".join(schedule.deepest_order(chosen))
        return Prediction(order, "", costs, self._converges(nest, setting), seconds)

    def optimized(self, pipeline: Contender, sizes: Sizes) -> bytes | str:
        """What `polyloop opt` makes of the function, or why it refuses."""
        try:
            return self._public.optimize(
                pipeline.passes,
                function=self.kernel.function,
                model=pipeline.model,
                sizes=sizes,
                machine=pipeline.machine,
                parallel=pipeline.entry.parallel,
                strategy=pipeline.strategy,
                limits=pipeline.entry.limits,
            ).code
        except PolyloopError as error:
            return str(error)

    def predicted_misses(self, order: str, sizes: Sizes, machine: Machine) -> dict[str, float]:
        """By cache level. It is empty if the analysis does not finish."""
        nest = self.orders[order]
        with suppress(Refused), budget():
            found = traffic(nest, {name: s.value for name, s in resolve(nest, sizes).items()})
            return {name: sum(found.by_array(c).values()) for name, c in caches(machine).items()}
        return {}

    def _converges(self, nest: Nest, setting: Setting) -> bool | None:
        try:
            with budget():
                if self.spec.starts == "all":
                    return not explore(nest, setting).cycles
                return follow(nest, setting).converges
        except PolyloopError:
            return None

    def _code(self, order: str) -> bytes | str:
        try:
            return Placed(self.nest._source, self.orders[order]).code
        except Refused as refusal:
            return str(refusal)
