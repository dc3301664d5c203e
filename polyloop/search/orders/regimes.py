"""How misses and the best loop order change as a nest's sizes grow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from polyloop.cost.permutations import legal_orders
from polyloop.cost.setting import Setting
from polyloop.errors import InputError
from polyloop.locality.machine import Cache
from polyloop.locality.sizes import is_possible, resolve
from polyloop.nest.model import Nest
from polyloop.search.orders.drivers import rank

if TYPE_CHECKING:
    import sympy

# A smaller size, such as a number of colours, is part of the problem and not of its scale.
_LEAST_VARIED = 16
_DOUBLINGS = 3


@dataclass(frozen=True)
class Regime:
    """`order` is the best from the regime before this one up to `sizes`.

    Where a capacity explains the end, it is best while `footprint` bytes fit in `cache`.
    """

    order: tuple[str, ...]
    sizes: Mapping[str, int]
    footprint: sympy.Expr | None = None
    cache: Cache | None = None

    def __str__(self) -> str:
        order = " ".join(self.order)
        if self.cache is None:
            return f"{order} is best up to {', '.join(f'{n}={v}' for n, v in self.sizes.items())}"
        size, unit = self.cache.bytes / 1024, "KiB"
        if size >= 1024:
            size, unit = size / 1024, "MiB"
        formula = str(self.footprint).replace("**", "^").replace("*", "·")
        return f"{order} is best while {formula} ≤ {size:g} {unit} ({self.cache.name})"


def scaled_sizes(
    nest: Nest, given: Mapping[str, int], vary: Sequence[str], per_doubling: int
) -> tuple[list[str], list[dict[str, int]]]:
    """The parameters that grow together, and all values from an eighth to eight times theirs.

    Sizes that overrun an array are left out.
    """
    typical = {name: size.value for name, size in resolve(nest, given).items()}
    varied = [name for name in vary if name in typical]
    if vary and not varied:
        raise InputError(f"cannot vary {vary[0]}; the nest has {', '.join(typical) or 'no sizes'}")
    varied = varied or [name for name, value in typical.items() if value >= _LEAST_VARIED]
    found: list[dict[str, int]] = []
    for step in range(-_DOUBLINGS * per_doubling, _DOUBLINGS * per_doubling + 1):
        factor = 2 ** (step / per_doubling)
        values = typical | {name: max(1, round(typical[name] * factor)) for name in varied}
        if values not in found and (not step or is_possible(nest, values)):
            found.append(values)
    return varied, found


def regimes(nest: Nest, setting: Setting, vary: Sequence[str] = ()) -> list[Regime]:
    """From small sizes to large. An order gives way only to one that gains the model's minimum."""
    varied, sweep = scaled_sizes(nest, setting.sizes, vary, per_doubling=2)
    found: list[Regime] = []
    for at, values in enumerate(sweep):
        ranked = rank(nest, replace(setting, sizes=values))
        costs = {entry.order: entry.cost or 0.0 for entry in ranked if entry.legal}
        if len(ranked) < 2:
            break
        best, reached = ranked[0].order, {name: values[name] for name in varied}
        if found and costs[best] >= costs[found[-1].order] * (1 - setting.model.min_gain):
            best = found.pop().order
        elif found:
            small, large = sweep[max(0, at - 2)], sweep[min(len(sweep) - 1, at + 1)]
            found[-1] = _explained(found[-1], nest, setting, small, large)
        found.append(Regime(best, reached))
    return found


def _explained(
    regime: Regime, nest: Nest, setting: Setting, small: dict[str, int], large: dict[str, int]
) -> Regime:
    """Look for a footprint that outgrows a cache between two sizes, innermost loop first."""
    from polyloop.locality.formulas import formulas, leading, symbol

    ordered = legal_orders(nest)[regime.order]
    footprints = list(formulas(ordered, setting.machine, small).footprints.values())
    for footprint in reversed(footprints):
        low, high = (footprint.subs({symbol(n): v for n, v in s.items()}) for s in (small, large))
        for cache in setting.machine.cache:
            if low <= cache.bytes < high:
                return replace(regime, footprint=leading(footprint), cache=cache)
    return regime
