"""The options that users give, checked and made into a `Setting`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.cost.search_limits import SearchLimits, search_limits
from polyloop.errors import InputError

if TYPE_CHECKING:
    from polyloop.cost.loading import Spec
    from polyloop.cost.setting import Setting
    from polyloop.locality.machine import Machine

    MachineSpec = Machine | str | os.PathLike[str] | None

Sizes = Mapping[str, int] | None
Options = Mapping[str, object] | None
Limits = SearchLimits | Mapping[str, object] | None


def setting(
    model: Spec,
    options: Options,
    machine: MachineSpec,
    sizes: Sizes,
    parallel: bool = False,
    limits: Limits = None,
    strategy: object = None,
) -> Setting:
    from polyloop.cost.loading import load_model
    from polyloop.cost.setting import Setting

    if strategy is not None:
        from polyloop.search.strategy import load_strategy

        load_strategy(strategy)
    given = described(machine), checked_sizes(sizes), parallel, search_limits(limits), strategy
    return Setting(load_model(model, options), *given)


def described(machine: MachineSpec) -> Machine:
    from polyloop.locality.host import host
    from polyloop.locality.machine import load

    if isinstance(machine, str | os.PathLike):
        return load(Path(machine))
    return machine or host()


def checked_sizes(sizes: Sizes) -> dict[str, int]:
    for name, value in (sizes or {}).items():
        if isinstance(value, bool) or not hasattr(value, "__index__") or abs(value) >= 1 << 63:
            raise InputError(f"the size of {name} must be a whole number of 64 bits, not {value!r}")
    return {name: int(value) for name, value in (sizes or {}).items()}
