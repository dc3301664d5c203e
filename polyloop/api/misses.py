"""A nest's cache misses: predicted, simulated, as formulas, and against size."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.api import inputs
from polyloop.api.files import write_atomically
from polyloop.api.table import Table
from polyloop.errors import InputError
from polyloop.locality.machine import Machine
from polyloop.locality.misses import caches, traffic
from polyloop.locality.sizes import Size, describe, resolve
from polyloop.nest.model import Nest
from polyloop.rewriting.location import Location, working_on

if TYPE_CHECKING:
    from polyloop.locality.formulas import Formulas
    from polyloop.search.orders.regimes import Regime

# A level is uncertain if one way more or less changes its misses by more than this factor.
_STEADY = 1.25
_PLOTTED_ORDERS = 24


@dataclass(frozen=True, repr=False)
class MissReport:
    """The misses in one run of a nest that starts with empty caches.

    `arrays` and `simulated_arrays` are by level and then by array. `uncertain` gives the range of
    each level in which a footprint is close to the capacity.
    """

    arrays: Mapping[str, Mapping[str, int]]
    simulated_arrays: Mapping[str, Mapping[str, int]] | None
    uncertain: Mapping[str, tuple[int, int]]
    notes: tuple[str, ...]
    sizes: Mapping[str, Size]
    machine: Machine
    _nest: Nest = field(compare=False)
    _site: Location | None = field(compare=False)

    @property
    def predicted(self) -> dict[str, int]:
        return _totals(self.arrays)

    @property
    def simulated(self) -> dict[str, int] | None:
        return None if self.simulated_arrays is None else _totals(self.simulated_arrays)

    @property
    def _values(self) -> dict[str, int]:
        return {name: size.value for name, size in self.sizes.items()}

    def _table(self) -> Table[str]:
        columns = {}
        for level, counts in self.arrays.items():
            columns[level] = counts
            if self.simulated_arrays is not None:
                columns[f"{level} simulated"] = self.simulated_arrays[level]
        names = list(next(iter(self.arrays.values())))
        cells = {
            heading: {name: f"{counts.get(name, 0):,}" for name in names}
            | {"(all)": f"{sum(counts.values()):,}"}
            for heading, counts in columns.items()
        }
        return Table([*names, "(all)"], {"array": str} | {h: c.get for h, c in cells.items()})

    def __repr__(self) -> str:
        sizes = describe(self.sizes)
        return "\n".join([repr(self._table()), *([f"sizes: {sizes}"] * bool(sizes)), *self.notes])

    def _repr_html_(self) -> str:
        lines = [text for text in (describe(self.sizes), *self.notes) if text]
        return self._table()._repr_html_() + Table(lines, {"notes": str}, "")._repr_html_()

    def formulas(self) -> Formulas:
        """`footprints` by loop and `misses` by level, as sympy expressions in the sizes."""
        from polyloop.locality.formulas import formulas

        with working_on(self._site):
            return formulas(self._nest, self.machine, self._values)

    def regimes(self, vary: Sequence[str] = ()) -> list[Regime]:
        """Which order the locality model finds best as the sizes in `vary` grow, and until when."""
        from polyloop.search.orders.regimes import regimes

        setting = inputs.setting("locality", None, self.machine, self._values)
        with working_on(self._site):
            return regimes(self._nest, setting, vary)

    def plot(self, path: str | os.PathLike[str], vary: Sequence[str] = ()) -> None:
        """Draw each legal order's misses per access against size, as SVG, PDF or PNG."""
        from polyloop.cost.permutations import legal_orders
        from polyloop.search.orders.regimes import scaled_sizes

        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in ("svg", "pdf", "png"):
            raise InputError(f"{path}: the name of a plot must end in .svg, .pdf or .png")
        with working_on(self._site):
            varied, sweep = scaled_sizes(self._nest, self._values, vary, per_doubling=6)
            orders = legal_orders(self._nest)
        if len(sweep) < 2:
            raise InputError("the nest has no size to plot against; name one with --vary")
        if len(orders) > _PLOTTED_ORDERS:
            raise InputError(
                f"{len(orders)} orders are over the limit of {_PLOTTED_ORDERS} to plot"
            )
        curves: dict[str, dict[str, list[float]]] = {c.name: {} for c in self.machine.cache}
        for values in sweep:
            with working_on(self._site):
                for names, nest in orders.items():
                    found = traffic(nest, values)
                    for level, cache in caches(self.machine).items():
                        rate = sum(found.by_array(cache).values()) / (found.accesses or 1)
                        curves[level].setdefault(" ".join(names), []).append(rate)
        label = varied[0] + f", with {', '.join(varied[1:])} in proportion" * (len(varied) > 1)
        sizes = [values[varied[0]] for values in sweep]
        write_atomically(Path(path), _drawn(curves, sizes, label, kind))


def report(
    nest: Nest, site: Location | None, machine: Machine, given: Mapping[str, int], simulate: bool
) -> MissReport:
    arrays, uncertain, notes = {}, {}, []
    with working_on(site):
        sizes = resolve(nest, given)
        found = traffic(nest, {name: size.value for name, size in sizes.items()})
        for level, cache in caches(machine).items():
            arrays[level] = {name: round(count) for name, count in found.by_array(cache).items()}
            roomy, tight = (cache._replace(ways=max(1, cache.ways + more)) for more in (1, -1))
            low, high = (round(sum(found.by_array(other).values())) for other in (roomy, tight))
            if high > _STEADY * low:
                uncertain[level] = low, high
                notes.append(
                    f"{level} is uncertain, {low:,} to {high:,}: a footprint is close to what its"
                    " sets hold, so the arrays' addresses matter"
                )
    addresses = (address for shape in found.shapes.values() for address in shape.in_memory)
    guessed = {a.array.shown for a in addresses if not all(s.affine for s in a.subscripts)}
    notes += [f"{name} is uncertain: a subscript is not affine" for name in sorted(guessed)]
    simulated = None
    if simulate:
        from polyloop.measure.simulate import NotSimulated
        from polyloop.measure.simulate import simulate as run

        try:
            simulated = run(nest, machine, given).misses
        except NotSimulated as refusal:
            notes.append(str(refusal))
    return MissReport(arrays, simulated, uncertain, tuple(notes), sizes, machine, nest, site)


def _totals(misses: Mapping[str, Mapping[str, int]]) -> dict[str, int]:
    return {level: sum(counts.values()) for level, counts in misses.items()}


def _drawn(
    curves: Mapping[str, Mapping[str, list[float]]], sizes: list[int], label: str, kind: str
) -> bytes:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError("plotting needs matplotlib: pip install 'polyloop[study]'") from None

    figure = Figure(figsize=(3.5 * len(curves) + 1.5, 3.8), layout="constrained")
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    for axes, (level, orders) in zip(panels, curves.items(), strict=True):
        for at, (order, rates) in enumerate(orders.items()):
            axes.loglog(sizes, rates, ("-", "--", ":")[at % 3], label=order)
        axes.set_title(level, parse_math=False)
    panels[0].set_ylabel("predicted misses per access")
    figure.supxlabel(label, parse_math=False, fontsize="medium")
    lines, names = panels[0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside right upper", ncols=1 + (len(names) > 12))
    figure.savefig(image := io.BytesIO(), format=kind)
    return image.getvalue()
