"""The figures of a study, as SVG."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from polyloop.study.frames import CASE, choices, groups, miss_errors
from polyloop.study.rankings import with_strategy
from polyloop.study.results import CHOICES
from polyloop.study.statistics import geometric_mean

WIDTH = 9.0
MOST_CASES = 150
_MARKERS = "osD^vP*X"


@dataclass(frozen=True)
class Plot:
    """`name` is fit for a file name."""

    name: str
    caption: str
    svg: bytes


def plots(frame: pd.DataFrame, seed: int) -> list[Plot]:
    # Names are users' text, in which a dollar sign is no formula.
    style = {"text.parse_math": False, "font.size": 9, "svg.hashsalt": "polyloop"}
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        return [
            *_regret(choices(frame), seed),
            *_orders(frame),
            *_misses(miss_errors(frame)),
            *_speedups(frame),
            *_convergence(frame),
            *_effort(frame),
        ]


def _regret(rows: pd.DataFrame, seed: int) -> Iterator[Plot]:
    if rows.empty:
        return
    names = list(rows["name"].unique())
    figure, panels = _panels(rows, names)
    jitter = np.random.default_rng(seed)
    for axes, part in panels:
        for name, own in groups(part, "name"):
            y, mean = names.index(name), geometric_mean(own, "regret", seed)
            spread = y + jitter.uniform(-0.3, 0.3, len(own))
            axes.plot(own["regret"], spread, ".", color="C0", alpha=0.35, markersize=4)
            axes.plot([mean.low, mean.high], [y, y], color="C3", linewidth=2)
            axes.plot(mean.mean, y, "D", color="C3", markersize=4)
        _ratio_axis(axes, "regret")
    caption = (
        f"Regret on all {rows['kernel'].nunique()} kernels: each case (dots), "
        "and the geometric mean with its 95% interval."
    )
    yield _finished(figure, "regret", caption)


def _orders(frame: pd.DataFrame) -> Iterator[Plot]:
    rows = _labelled(frame[frame["kind"].isin([*CHOICES, "model"])].dropna(subset="regret"))
    if rows.empty:
        return
    cases = list(rows.sort_values(["sort", "kernel"], kind="stable")["case"].unique())
    shown = cases[:: math.ceil(len(cases) / MOST_CASES)]
    note = f" These are {len(shown)} of {len(cases)} cases." if shown != cases else ""
    rows, cases = rows[rows["case"].isin(shown)], shown
    first = next(iter(rows.loc[rows["kind"] == "model", "name"]), "")
    figure, panels = _panels(rows, cases, row_height=0.15)
    for axes, part in panels:
        orders = part[part["kind"].isin(CHOICES)]
        chosen = part[(part["kind"] == "model") & (part["name"] == first)]
        axes.plot(orders["regret"], orders["case"].map(cases.index), "|", color="0.3")
        axes.plot(chosen["regret"], chosen["case"].map(cases.index), "o", color="C3", mfc="none")
        _ratio_axis(axes, "over the best")
    yield _finished(
        figure,
        "orders",
        f"Every order or schedule (bars), and the choice of {first} (rings).{note}",
    )


def _misses(rows: pd.DataFrame) -> Iterator[Plot]:
    if rows.empty:
        return
    levels = list(groups(rows, "truth"))
    figure = Figure((WIDTH, 3.4), layout="constrained")
    for axes, (level, part) in zip(
        figure.subplots(1, len(levels), squeeze=False)[0], levels, strict=True
    ):
        x, y = (np.log10(part[c].astype(float).clip(lower=1)) for c in ("misses", "predicted"))
        axes.plot([x.min(), x.max()], [x.min(), x.max()], color="0.7", linewidth=1)
        axes.plot(x, y, ".", alpha=0.5)
        axes.set(title=level, xlabel="simulated, log10", ylabel="predicted, log10")
    yield _finished(figure, "misses", "Predicted against simulated misses, for every legal order.")


def _speedups(frame: pd.DataFrame) -> Iterator[Plot]:
    rows = _labelled(frame[frame["kind"].isin(["pipeline", "baseline"])].dropna(subset="speedup"))
    if rows.empty or not ((rows["kind"] == "pipeline").any() or rows["regret"].isna().all()):
        return
    cases, names = list(rows["case"].unique()), list(rows["name"].unique())
    figure, panels = _panels(rows, cases)
    for axes, part in panels:
        lines = {}
        for name, own in groups(part, "name"):
            number, y = names.index(name), own["case"].map(cases.index)
            style = f"C{number % 10}{_MARKERS[number % len(_MARKERS)]}"
            (lines[name],) = axes.plot(own["speedup"], y, style, alpha=0.8, markersize=5)
        axes.legend(lines.values(), lines.keys(), fontsize=8)
        _ratio_axis(axes, "speed-up over the source")
    yield _finished(figure, "speedup", "Speed-up over the source, built with the panel's compiler.")


def _convergence(frame: pd.DataFrame) -> Iterator[Plot]:
    cases = frame.dropna(subset="converges").drop_duplicates(["kernel", "size", "name"])
    endless = {name: (~own["converges"]).sum() for name, own in groups(cases, "name")}
    if not any(endless.values()):
        return
    figure = Figure((WIDTH, 1 + 0.22 * len(endless)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(endless), list(endless.values())), padding=3)
    axes.invert_yaxis()
    axes.set_xlabel("cases with a cycle")
    yield _finished(figure, "convergence", "Cases in which repeating the pass never settles.")


def _effort(frame: pd.DataFrame) -> Iterator[Plot]:
    """Speed against evaluations: of strategies, and of timing schedules in a model's order."""
    curves = {
        name: np.exp(own["speedup"].map(math.log).groupby(own["evaluations"]).mean())
        for name, own in groups(with_strategy(frame).dropna(subset="speedup"), "strategy")
    }
    rows = frame[frame["kind"] == "schedule"].dropna(subset="speedup")
    models = [
        name
        for name in frame.loc[frame["kind"] == "model", "name"].unique()
        if f"cost.{name}" in rows
    ]
    for name in [*models, None] if len(rows) else []:
        ordered = rows.sort_values(f"cost.{name}", kind="stable") if name else rows
        cases = [np.log(own["speedup"].cummax().to_numpy()) for _, own in groups(ordered, *CASE)]
        best = pd.DataFrame(cases).ffill(axis=1).mean()
        curves[f"the sample, by {name}" if name else "the sample, as drawn"] = np.exp(best).rename(
            lambda k: k + 1
        )
    if not curves:
        return
    figure = Figure((WIDTH, 3.6), layout="constrained")
    axes = figure.subplots()
    lines = [axes.plot(curve.index.astype(float), curve, ".-")[0] for curve in curves.values()]
    axes.legend(lines, list(curves), fontsize=8)
    axes.set(xlabel="evaluations", ylabel="speed-up over the source")
    axes.grid(color="0.92")
    caption = "The speed-up (geometric mean) reached with so many evaluations."
    yield _finished(figure, "evaluations", caption)


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(case=rows["kernel"] + ", " + rows["size"])


def _panels(
    rows: pd.DataFrame, labels: list[str], row_height: float = 0.26
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel for each truth, with a shared line for each label."""
    truths = list(groups(rows, "truth"))
    figure = Figure((WIDTH, 1.1 + row_height * len(labels)), layout="constrained")
    panels = figure.subplots(1, len(truths), sharey=True, squeeze=False)[0]
    for axes, (truth, _) in zip(panels, truths, strict=True):
        axes.set_yticks(range(len(labels)), labels, fontsize=8)
        axes.set(title=truth, ylim=(len(labels) - 0.4, -0.6))
        axes.grid(color="0.92")
        axes.tick_params(labeltop=len(labels) > 30)
    return figure, [(axes, part) for axes, (_, part) in zip(panels, truths, strict=True)]


def _ratio_axis(axes: Axes, label: str) -> None:
    axes.axvline(1, color="0.6", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.set_xlim(right=max(axes.get_xlim()[1], 2.1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set_xlabel(label)


def _finished(figure: Figure, name: str, caption: str) -> Plot:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(name, caption, buffer.getvalue())
