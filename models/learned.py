"""Gradient-boosted trees over a schedule's features. `polyloop study train` fits them."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from polyloop import InputError, Scheduled

from .locality import locality

TREES = {
    False: Path(__file__).with_name("trees.txt"),
    True: Path(__file__).with_name("trees_with_terms.txt"),
}
_LEVELS = 3
ROUNDS = 400
SETTINGS = {
    "learning_rate": 0.06,
    "num_leaves": 16,
    "extra_trees": True,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.5,
    "lambda_l2": 5.0,
    "feature_pre_filter": False,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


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


def table(rows: Any, terms: bool) -> tuple[Any, Any]:
    """The `inputs` of each of a study's rows: an array of first guesses, and a frame."""

    def columns(prefix: str) -> Any:
        own = rows[[name for name in rows if name.startswith(prefix)]].fillna(0.0)
        return own.rename(columns=lambda name: name.removeprefix(prefix)).to_dict("records")

    known = columns("cost.locality.") if terms else [None] * len(rows)
    bases, numbers = zip(*map(inputs, columns("feature."), known), strict=True)
    return np.array(bases), type(rows)(numbers)


def fit(rows: Any, *, terms: bool = True) -> str:
    """Trees for the differences within a case: a kernel's own speed says nothing of a schedule."""
    if terms and "cost.locality" not in rows:
        raise InputError("the study lacks the terms of `locality`; add that to its models")
    rows = rows.dropna(subset=["feature.depth", *(["cost.locality"] if terms else [])])
    base, numbers = table(rows, terms)
    target = np.log(rows["seconds"].to_numpy()) - base
    case = rows.groupby(["kernel", "size", "truth"]).ngroup().to_numpy()

    def objective(predicted: Any, _: object) -> tuple[Any, Any]:
        error = predicted - target
        error -= (np.bincount(case, error) / np.bincount(case))[case]
        return np.clip(error, -0.5, 0.5), np.ones_like(error)

    data = _lightgbm().Dataset(numbers, target)
    trees = _lightgbm().train({**SETTINGS, "objective": objective}, data, ROUNDS)
    return str(trees.model_to_string())


def log_costs(trees: str, rows: Any, terms: bool = True) -> Any:
    """What `learned` would give for a study's rows, from their stored features."""
    base, numbers = table(rows, terms)
    return base + _lightgbm().Booster(model_str=trees).predict(numbers, num_threads=1)


vars(learned)["fit"] = fit


@cache
def _booster(path: Path) -> Any:
    return _lightgbm().Booster(model_str=path.read_text())


def _lightgbm() -> Any:
    try:
        import lightgbm
    except ImportError:
        raise InputError("it needs LightGBM: pip install 'polyloop[learned]'") from None
    return lightgbm
