"""The summary tables of a study, as text cells that any format can show."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from polyloop.study.statistics import Estimate, geometric_mean

CASE = ["kernel", "size", "truth"]
WORST_CASES = 10
_CHOOSERS = ["model", "source", "baseline"]


@dataclass(frozen=True)
class Table:
    """The first `labels` columns hold names, and the others figures."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1

    def __str__(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([self.title, "", *lines, ""])


def summary_tables(frame: pd.DataFrame, seed: int = 0) -> list[Table]:
    main = frame[frame["base"] == ""]
    tables = [
        *_regret(main, seed),
        *_regret_by_sort(main, seed),
        _behaviour(frame),
        *_ablations(frame, seed),
        _miss_accuracy(frame),
        *_speedups(frame, seed),
        _worst_cases(main),
        _cycles(frame),
        _failures(frame),
    ]
    return [table for table in tables if table.rows]


def groups(frame: pd.DataFrame, *columns: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows by the last column's value, in the order of the experiment file."""
    for key, rows in frame.groupby(list(columns), sort=False):
        yield str(key[-1]), rows


def choices(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a regret and are someone's choice, models first."""
    return pd.concat(frame[frame["kind"] == kind] for kind in _CHOOSERS).dropna(subset="regret")


def _scopes(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The held-out kernels first, if there are any."""
    test = frame[frame["split"] == "test"]
    if 0 < len(test) < len(frame):
        yield f"{test['kernel'].nunique()} test kernels", test
    yield f"all {frame['kernel'].nunique()} kernels", frame


def _noise(rows: pd.DataFrame) -> float:
    """The regret that timing one executable twice appears to have."""
    cases = rows.drop_duplicates(CASE)
    return geometric_mean(cases, "noise").mean


def _regret(frame: pd.DataFrame, seed: int) -> Iterator[Table]:
    for scope, part in _scopes(frame):
        lines = []
        for truth, rows in groups(choices(part), "truth"):
            noise, cases = _noise(rows), len(part.drop_duplicates(["kernel", "size"]))
            _, first = next(groups(rows, "kind", "name"))
            for name, own in groups(rows, "kind", "name"):
                ratio = _paired(own, first, seed)
                lines.append([
                    truth,
                    name,
                    str(geometric_mean(own, "regret", seed)),
                    f"{own['regret'].max():.2f}",
                    f"{(own['verdict'] == 'worse').sum()}",
                    f"{len(own)}/{cases}",
                    "" if own.index.equals(first.index) else _judged(ratio, noise),
                ])  # fmt: skip
            if noise > 1:
                worst = f"{rows['noise'].max():.2f}"
                lines.append([truth, "(noise)", f"{noise:.2f}", worst, "", "", ""])
        yield Table(
            f"Regret on {scope}",
            "The chosen order's time (or misses) over the best order's: geometric mean with its "
            "95% interval, and worst case. A loss is a case in which regret exceeds the noise. "
            "The last column is the paired ratio to the first model; it is inconclusive if its "
            "interval holds 1 or it is within the noise.",
            ["truth", "choice of", "regret", "worst", "losses", "cases", "against the first"],
            lines,
            labels=2,
        )


def _regret_by_sort(frame: pd.DataFrame, seed: int) -> Iterator[Table]:
    sorts = sorted(set(frame["sort"]))
    for scope, part in _scopes(frame) if len(sorts) > 1 else ():
        lines = [
            [truth, name, *(_with_worst(own[own["sort"] == sort], seed) for sort in sorts)]
            for truth, rows in groups(choices(part), "truth")
            for name, own in groups(rows, "kind", "name")
        ]
        header = ["truth", "choice of", *(sort or "(no sort)" for sort in sorts)]
        caption = "Geometric mean, with the worst case in brackets."
        yield Table(f"Regret by sort of kernel, on {scope}", caption, header, lines, labels=2)


def _behaviour(frame: pd.DataFrame) -> Table:
    truths = [truth for truth in frame["truth"].unique() if truth]
    lines = []
    for name, rows in groups(frame[frame["kind"] == "model"], "name"):
        cases = rows.drop_duplicates(["kernel", "size"])
        milliseconds = cases["model_seconds"] * 1e3
        lines.append([
            name,
            *(_number(rows.loc[rows["truth"] == t, "correlation"].mean()) for t in truths),
            _share(cases["tied"]),
            _share(cases["status"] != "no-answer"),
            _share(cases["converges"]),
            _number(milliseconds.median(), 1),
            _number(milliseconds.max(), 1),
        ])  # fmt: skip
    header = ["model", *(f"rho, {truth}" for truth in truths)]
    return Table(
        "Behaviour of the models",
        "Mean rank correlation (Spearman) between cost and truth over the legal orders, for models "
        "that give costs; cases with a tie for the lowest cost; cases with an answer; cases in "
        "which repeating the pass settles; and the processor time to decide.",
        [*header, "ties", "coverage", "converges", "median ms", "most ms"],
        lines,
    )


def _ablations(frame: pd.DataFrame, seed: int) -> Iterator[Table]:
    models = frame[frame["kind"] == "model"].dropna(subset="regret")
    for base, variants in groups(models[models["base"] != ""], "base"):
        lines = []
        for truth, rows in groups(variants, "truth"):
            whole = models[(models["name"] == base) & (models["truth"] == truth)]
            for name, own in [(base, whole), *groups(rows, "name")]:
                both = own.merge(whole, on=CASE)
                changed = (both["order_x"] != both["order_y"]).sum()
                lines.append([
                    truth,
                    name,
                    str(geometric_mean(own, "regret", seed)),
                    f"{own['regret'].max():.2f}",
                    f"{changed}/{len(both)}",
                    _judged(_paired(own, whole, seed), _noise(whole)) if changed else "",
                ])  # fmt: skip
        yield Table(
            f"Ablations of {base}",
            "Regret, how many choices the change alters, and the paired ratio to the whole model.",
            ["truth", "variant", "regret", "worst", "altered", "against the whole"],
            lines,
            labels=2,
        )


def miss_errors(frame: pd.DataFrame) -> pd.DataFrame:
    rows = frame[frame["kind"] == "order"].dropna(subset=["misses", "predicted"])
    error = (rows["predicted"] - rows["misses"]).abs() / rows["misses"].clip(lower=1)
    return rows.assign(error=error)


def _miss_accuracy(frame: pd.DataFrame) -> Table:
    lines = [
        [scope, truth, str(len(rows)), f"{rows['error'].median():.1%}"]
        + [f"{(rows['error'] <= bound).mean():.0%}" for bound in (0.05, 0.25)]
        + [f"{rows['error'].max():.0%}"]
        for scope, part in _scopes(frame)
        for truth, rows in groups(miss_errors(part), "truth")
    ]
    return Table(
        "Predicted against simulated misses",
        "The error is relative to the simulated misses, over every legal order at every size.",
        ["kernels", "level", "orders", "median error", "within 5%", "within 25%", "worst"],
        lines,
        labels=2,
    )


def _speedups(frame: pd.DataFrame, seed: int) -> Iterator[Table]:
    if not (frame["kind"] == "pipeline").any() and (frame["kind"] == "order").any():
        return
    overall = []
    details = []
    for truth, rows in groups(
        frame[frame["kind"].isin(["source", "baseline", "pipeline"])], "truth"
    ):
        rivals = list(groups(rows[rows["kind"] != "pipeline"], "kind", "name"))
        pipelines = list(groups(rows[rows["kind"] == "pipeline"], "name"))
        for name, own in pipelines or rivals[1:]:
            for rival, theirs in rivals if pipelines else rivals[:1]:
                ratios = _ratios(theirs, own, "seconds")
                mean = _judged(geometric_mean(ratios, "ratio", seed), _noise(own))
                extremes = [_number(ratios["ratio"].min()), _number(ratios["ratio"].max())]
                overall.append([truth, name, rival, mean, *extremes, f"{len(ratios)}/{len(own)}"])
        lines = [
            [kernel, size, *(_speedup_cell(row) for _, row in case.iterrows())]
            for kernel, sized in groups(rows, "kernel")
            for size, case in groups(sized, "size")
        ]
        header = ["kernel", "size", "source, ms", *(name for name, _ in rivals[1:] + pipelines)]
        caption = "The source's time, and speed-ups over it. Those marked ~ are inconclusive."
        details.append(Table(f"Speed-up for each kernel, {truth}", caption, header, lines, 2))
    header = ["compiler", "variant", "over", "speed-up", "least", "most", "cases"]
    yield Table("Speed-up", "Geometric mean with its 95% interval.", header, overall, labels=3)
    yield from details


def _speedup_cell(row: pd.Series[Any]) -> str:
    if row["status"] != "ok":
        return str(row["status"])
    if row["kind"] == "source":
        return f"{row['seconds'] * 1e3:.3g}"
    doubtful = 1 < max(row["speedup"], 1 / row["speedup"]) <= row["noise"]
    return "~" * bool(doubtful) + _number(row["speedup"])


def _worst_cases(frame: pd.DataFrame) -> Table:
    models = frame[(frame["kind"] == "model") & (frame["verdict"] == "worse")]
    first = next(iter(frame.loc[frame["kind"] == "model", "name"]), "")
    best = frame[(frame["kind"] == "order") & (frame["regret"] == 1)].drop_duplicates(CASE)
    worst = models[models["name"] == first].nlargest(WORST_CASES, "regret")
    lines = [
        [*row[[*CASE, "order_x", "order_y"]], f"{row['regret_x']:.2f}"]
        for _, row in worst.merge(best, on=CASE).iterrows()
    ]
    header = [*CASE, "chosen", "best", "regret"]
    return Table(f"Where {first} loses most", "Orders are outermost first.", header, lines, 5)


def _cycles(frame: pd.DataFrame) -> Table:
    endless = frame[frame["converges"].eq(False).fillna(False)]
    lines = [[name, ", ".join(rows["kernel"].unique())] for name, rows in groups(endless, "name")]
    caption = "On these kernels, repeating the pass never settles."
    return Table("Endless interchange", caption, ["model", "kernels"], lines, labels=2)


def _failures(frame: pd.DataFrame) -> Table:
    columns = ["kernel", "size", "name", "status", "message"]
    rows = frame[(frame["status"] != "ok") & (frame["kind"] != "control")]
    lines = rows[columns].drop_duplicates().to_numpy().tolist()
    caption = "These have no time, or no answer. A model without an answer is charged the source."
    return Table("Failures", caption, columns, lines, labels=len(columns))


def _ratios(rows: pd.DataFrame, others: pd.DataFrame, column: str) -> pd.DataFrame:
    both = rows.merge(others, on=CASE)
    return both.assign(ratio=both[f"{column}_x"] / both[f"{column}_y"]).dropna(subset="ratio")


def _paired(rows: pd.DataFrame, others: pd.DataFrame, seed: int) -> Estimate:
    return geometric_mean(_ratios(rows, others, "regret"), "ratio", seed)


def _judged(ratio: Estimate, noise: float) -> str:
    if math.isnan(ratio.mean):
        return ""
    doubtful = ratio.low <= 1 <= ratio.high or max(ratio.mean, 1 / ratio.mean) <= noise
    return f"{ratio} inconclusive" if doubtful else str(ratio)


def _with_worst(rows: pd.DataFrame, seed: int) -> str:
    mean = geometric_mean(rows, "regret", seed).mean
    return "" if rows.empty else f"{mean:.2f} ({rows['regret'].max():.2f})"


def _number(value: float, digits: int = 2) -> str:
    return "" if pd.isna(value) else f"{value:.{digits}f}"


def _share(flags: pd.Series[bool]) -> str:
    return f"{flags.sum()}/{flags.count()}" if flags.count() else ""
