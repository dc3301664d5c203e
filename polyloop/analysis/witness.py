"""A concrete pair of iterations that shows why a schedule is illegal."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import islpy as isl

from polyloop.analysis.directions import differences, vectors
from polyloop.analysis.legality import Miscount, Violation
from polyloop.errors import Refused
from polyloop.nest import schedule, sets
from polyloop.nest.model import Nest, Statement


@dataclass(frozen=True)
class Witness:
    """With these `parameters`, iteration `source` and the later iteration `sink` both touch `cell`.

    Unless `exact`, whether they really do depends on data. `before` and `after` are the pair's
    direction vector in the source and in the refused schedule.
    """

    kind: str
    cell: str
    source: dict[str, int]
    sink: dict[str, int]
    parameters: dict[str, int]
    exact: bool
    before: tuple[str, ...]
    after: tuple[str, ...]

    def __str__(self) -> str:
        first = "read" if self.kind == "anti" else "write"
        second = "read" if self.kind == "flow" else "write"
        verb = "{}s" if self.exact else "may {}"
        sizes = f"with {_listed(self.parameters)}, " if self.parameters else ""
        text = (
            f"{sizes}iteration ({_listed(self.source)}) {verb.format(first)} {self.cell}, "
            f"and iteration ({_listed(self.sink)}) {verb.format(second)} it later"
        )
        if self.before != self.after and len(self.before) == len(self.after):
            text += f"\ndirection ({', '.join(self.before)}) would become ({', '.join(self.after)})"
        return text


class Illegal(Refused):
    """A transformation would reverse a dependence. `witness` shows one such pair of iterations."""

    def __init__(
        self, action: str, nest: Nest, violation: Violation, advise: Callable[[Violation], str]
    ) -> None:
        super().__init__()
        self._action, self.nest, self._advise = action, nest, advise
        self.violation = violation

    @cached_property
    def witness(self) -> Witness:
        return witness(self.nest, self.violation)

    def __reduce__(self) -> tuple[object, ...]:
        """For process pools. isl's objects stay behind, and the words and the witness travel."""
        return _Told, (self.message, self.witness, self.where)

    @property
    def message(self) -> str:
        dependence = self.violation.link.dependence
        name = dependence.array.shown
        lines = [f"cannot {self._action}: a dependence on {name} would be reversed"]
        for statement in dict.fromkeys((dependence.source, dependence.sink)):
            if text := statement.origin.text:
                lines.append(f"{statement.origin.line:5} | {text.splitlines()[0]}")
        lines += [f"  {line}" for line in str(self.witness).splitlines()]
        advice = self._advise(self.violation)
        return "\n".join([*lines, f"  help: {advice}"] if advice else lines)


class _Told(Illegal):
    def __init__(self, message: str, witness: Witness, where: str = "") -> None:
        Refused.__init__(self)
        self._message, self.witness, self.where = message, witness, where

    @property
    def message(self) -> str:
        return self._message


class Miscounted(_Told):
    """A schedule would drop an instance, or run one too often. The witness is that instance."""

    def __init__(self, action: str, miscount: Miscount) -> None:
        parameters, values = _small_pair(isl.Map.from_domain(miscount.instances))
        iteration, _ = _iteration(miscount.statement, values)
        kind = "repeated" if miscount.is_repeated else "dropped"
        fate = "run too often" if miscount.is_repeated else "never run"
        sizes = f"with {_listed(parameters)}, " if parameters else ""
        instance = f"iteration ({_listed(iteration)}) of {miscount.statement.name}"
        message = f"cannot {action}: {sizes}{instance} would {fate}"
        super().__init__(message, Witness(kind, "", iteration, iteration, parameters, True, (), ()))


def _listed(values: dict[str, int]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def _small_pair(pairs: isl.Map) -> tuple[dict[str, int], list[int]]:
    """Parameters and counters: the first with no negative one, if there are such."""
    points = pairs.wrap().flatten()
    count = points.dim(sets.PARAM)
    flat = points.move_dims(sets.SET, 0, sets.PARAM, 0, count)
    natural = flat & isl.Set.nat_universe(flat.get_space())
    point = (flat if natural.is_empty() else natural.lexmin()).sample_point()
    values = sets.coordinates(point, sets.SET)
    parameters = {str(pairs.get_dim_name(sets.PARAM, at)): values[at] for at in range(count)}
    return parameters, values[count:]


def _iteration(statement: Statement, values: list[int]) -> tuple[dict[str, int], isl.Set]:
    point = statement.domain
    for at, value in enumerate(values):
        point = point.fix_val(sets.SET, at, sets.val(value))
    return dict(zip((c.name for c in statement.counters), values, strict=True)), point


def witness(nest: Nest, violation: Violation) -> Witness:
    link, pairs = violation.link, violation.pairs
    dependence = link.dependence
    (parameters, values), split = _small_pair(pairs), pairs.dim(sets.IN)
    source, first = _iteration(dependence.source, values[:split])
    sink, second = _iteration(dependence.sink, values[split:])
    first, second = (point.intersect_params(sets.fixing(parameters)) for point in (first, second))
    shared = (
        (first.apply(a.relation) & second.apply(b.relation), a, b) for a, b in dependence.accesses
    )
    cells, a, b = next(found for found in shared if not found[0].is_empty())
    own = sets.coordinates(cells.sample_point(), sets.SET)[
        cells.dim(sets.SET) - len(a.subscripts) :
    ]
    known = zip(own, a.subscripts, b.subscripts, strict=True)
    cell = dependence.array.pattern.format(*(at if i or j else "?" for at, i, j in known))

    pair = isl.Map.from_domain_and_range(first, second)
    original = {
        p.statement: p for p in schedule.placements(nest, schedule.source_order(nest.statements))
    }
    names = dependence.source.name, dependence.sink.name
    before, after = (
        next(vectors(differences(pair, *names, bands)))
        for bands in (
            original[dependence.source].shared(original[dependence.sink]),
            link.source.shared(link.sink),
        )
    )
    relevant = set(sets.names(dependence.relation)) - sets.known_values(nest).keys()
    shown = {name: value for name, value in sorted(parameters.items()) if name in relevant}
    return Witness(dependence.kind, cell, source, sink, shown, a.exact and b.exact, before, after)
