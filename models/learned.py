"""Gradient-boosted trees over a schedule's features. `experiments/learned.py` trains them."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from polyloop import InputError, Scheduled

from .locality import locality

TREES = {
    False: Path(__file__).with_name("trees.txt"),
    True: Path(__file__).with_name("trees_with_terms.txt"),
}
_LEVELS = 3


def learned(scheduled: Scheduled, *, terms: bool = True, trees: str = "") -> float:
    """Trees that were trained on measured schedules, with or without the terms of `locality`."""
    total: Counter[str] = Counter()
    for order in scheduled.orders if terms else ():
        total.update(locality(order))
    base, row = inputs(scheduled.features, total if terms else None)
    booster = _booster(Path(trees) if trees else TREES[terms])
    if booster.feature_name() != list(row):
        raise InputError(
            "the trees were trained on other features, or for the other value of terms"
        )
    return math.exp(base + float(booster.predict([list(row.values())], num_threads=1)[0]))


def inputs(
    features: Mapping[str, float], terms: Mapping[str, float] | None
) -> tuple[float, dict[str, float]]:
    """The logarithm of a first guess, and the numbers from which the trees correct it."""
    instances = features["log_instances"] * math.log(2)
    if terms is None:
        return instances, dict(features)
    parts = {name: terms.get(name, 0.0) for name in ("issue", "recurrence", "overhead")}
    caches = [v for name, v in terms.items() if name.endswith(" misses") and name != "TLB misses"]
    parts |= {f"level_{at + 1}": sum(caches[at : at + 1]) for at in range(_LEVELS)}
    parts["tlb"] = terms.get("TLB misses", 0.0)
    cycles = max(1.0, sum(parts.values()) + sum(caches[_LEVELS:]))
    shares = {f"share_{name}": value / cycles for name, value in parts.items()}
    return math.log(cycles), {**features, **shares, "log_cycles": math.log(cycles) - instances}


@cache
def _booster(path: Path) -> Any:
    try:
        import lightgbm
    except ImportError:
        raise InputError("it needs LightGBM: pip install 'polyloop[learned]'") from None
    return lightgbm.Booster(model_str=path.read_text())
