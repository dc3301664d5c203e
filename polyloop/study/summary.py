"""The summary tables of a study."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from polyloop.study.frames import (
    CASE,
    choices,
    control_ratio,
    groups,
    judged,
    miss_errors,
    ratios_between,
    scopes,
)
from polyloop.study.rankings import ranking_table, strategy_table
from polyloop.study.results import CHOICES
from polyloop.study.speedups import speedup_tables
from polyloop.study.statistics import Estimate, geometric_mean
from polyloop.study.table import MEASURE, ReportTable, number

WORST_CASES = 10
LISTED_KERNELS = 12
LISTED_FAILURES = 200


def summary_tables(frame: pd.DataFrame, seed: int = 0) -> list[ReportTable]:
    main = frame[frame["base"] == ""]
    is_sampled = (frame["kind"] == "schedule").any()
    tables = [
        *([ranking_table(frame, seed)] if is_sampled else []),
        strategy_table(frame, seed),
        *_regret(main, seed, is_headline=not is_sampled),
        *_regret_by_sort(main, seed),
        _behaviour(frame),
        *(table for scope, part in scopes(frame) for table in _ablations(part, scope, seed)),
        _miss_accuracy(frame),
        *speedup_tables(frame, seed),
        *_worst_cases(main),
        _cycles(frame),
        _failures(frame),
    ]
    return [table for table in tables if table.rows]


def _regret(frame: pd.DataFrame, seed: int, is_headline: bool) -> Iterator[ReportTable]:
    for scope, part in scopes(frame):
        lines = []
        for truth, rows in groups(choices(part), "truth"):
            control = control_ratio(part, truth, seed)
            cases = len(part.drop_duplicates(["kernel", "size"]))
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
                    "" if own.index.equals(first.index) else judged(ratio, control),
                ])  # fmt: skip
            if not math.isnan(control.mean):
                noise = rows.drop_duplicates(CASE)
                typical, worst = geometric_mean(noise, "noise").mean, noise["noise"].max()
                lines.append(
                    [truth, "(noise)", number(typical), number(worst), "", "", str(control)]
                )
        yield ReportTable(
            f"Regret on {scope}",
            "The time (or misses) of the choice over that of the best: geometric mean with its "
            "95% interval, and worst case. A loss is a case in which regret exceeds the noise. "
            "The last column is the paired ratio to the first model; it is inconclusive if its "
            "interval holds 1 or the noise reaches as far. Noise is one executable against itself.",
            [MEASURE, "choice of", "regret", "worst", "losses", "cases", "against the first"],
            lines,
            labels=2,
            is_headline=is_headline,
        )


def _regret_by_sort(frame: pd.DataFrame, seed: int) -> Iterator[ReportTable]:
    sorts = sorted(set(frame["sort"]))
    for scope, part in scopes(frame) if len(sorts) > 1 else ():
        lines = [
            [truth, name, *(_with_worst(own[own["sort"] == sort], seed) for sort in sorts)]
            for truth, rows in groups(choices(part), "truth")
            for name, own in groups(rows, "kind", "name")
        ]
        header = [MEASURE, "choice of", *(sort or "(no sort)" for sort in sorts)]
        caption = "Geometric mean, with the worst case in brackets."
        yield ReportTable(f"Regret by sort of kernel, on {scope}", caption, header, lines, labels=2)


def _behaviour(frame: pd.DataFrame) -> ReportTable:
    truths = [truth for truth in frame["truth"].unique() if truth]
    lines = []
    for name, rows in groups(frame[frame["kind"] == "model"], "name"):
        cases = rows.drop_duplicates(["kernel", "size"])
        milliseconds = cases["model_seconds"] * 1e3
        lines.append([
            name,
            *(number(rows.loc[rows["truth"] == t, "correlation"].mean()) for t in truths),
            _share(cases["tied"]),
            _share(cases["status"] != "no-answer"),
            _share(cases["converges"]),
            number(milliseconds.median(), 1),
            number(milliseconds.max(), 1),
        ])  # fmt: skip
    header = ["model", *(f"rank correlation, {truth}" for truth in truths)]
    return ReportTable(
        "Behaviour of the models",
        "Mean rank correlation (Spearman) of cost and measurement over all choices, for models "
        "that give costs; cases with a tie for the lowest cost; cases with an answer; cases in "
        "which repeating the pass settles; and the processor time to decide.",
        [*header, "ties", "coverage", "converges", "median ms", "most ms"],
        lines,
    )


def _ablations(frame: pd.DataFrame, scope: str, seed: int) -> Iterator[ReportTable]:
    models = frame[frame["kind"] == "model"].dropna(subset="regret")
    for base, variants in groups(models[models["base"] != ""], "base"):
        lines = []
        for truth, rows in groups(variants, "truth"):
            whole = models[(models["name"] == base) & (models["truth"] == truth)]
            control = control_ratio(frame, truth, seed)
            for name, own in [(base, whole), *groups(rows, "name")]:
                both = own.merge(whole, on=CASE)
                changed = (both["order_x"] != both["order_y"]).sum()
                lines.append([
                    truth,
                    name,
                    str(geometric_mean(own, "regret", seed)),
                    f"{own['regret'].max():.2f}",
                    f"{changed}/{len(both)}",
                    judged(_paired(own, whole, seed), control) if changed else "",
                ])  # fmt: skip
        yield ReportTable(
            f"Ablations of {base}, on {scope}",
            "Regret, how many choices the change alters, and the paired ratio to the whole model.",
            [MEASURE, "variant", "regret", "worst", "altered", "against the whole"],
            lines,
            labels=2,
        )


def _miss_accuracy(frame: pd.DataFrame) -> ReportTable:
    lines = [
        [scope, truth, str(len(rows)), f"{rows['error'].median():.1%}"]
        + [f"{(rows['error'] <= bound).mean():.0%}" for bound in (0.05, 0.25)]
        + [f"{rows['error'].max():.0%}"]
        for scope, part in scopes(frame)
        for truth, rows in groups(miss_errors(part), "truth")
    ]
    return ReportTable(
        "Predicted against simulated misses",
        "The error is relative to the simulated misses, over every legal order at every size.",
        ["kernels", "level", "orders", "median error", "within 5%", "within 25%", "worst"],
        lines,
        labels=2,
    )


def _worst_cases(frame: pd.DataFrame) -> Iterator[ReportTable]:
    """Of the first model among orders, and of each among schedules."""
    is_sampled = (frame["kind"] == "schedule").any()
    frame = frame.assign(choice=(frame["order"] + frame["recipe"]).replace("", "the source"))
    best = frame[frame["kind"].isin(CHOICES) & (frame["regret"] == 1)].drop_duplicates(CASE)
    for name, own in list(groups(frame[frame["kind"] == "model"], "name"))[
        : None if is_sampled else 1
    ]:
        worst = own[own["verdict"] == "worse"].nlargest(WORST_CASES, "regret")
        lines = [
            [*row[[*CASE, "choice_x", "choice_y"]], f"{row['regret_x']:.2f}"]
            for _, row in worst.merge(best, on=CASE).iterrows()
        ]
        header = ["kernel", "size", MEASURE, "chosen", "best", "regret"]
        caption = "Schedules are recipes." if is_sampled else "Orders are outermost first."
        yield ReportTable(f"Where {name} loses most", caption, header, lines, labels=5)


def _cycles(frame: pd.DataFrame) -> ReportTable:
    endless = frame[frame["converges"].eq(False).fillna(False)]
    lines = [
        [name, _listed(list(rows["kernel"].unique()))] for name, rows in groups(endless, "name")
    ]
    caption = "On these kernels, repeating the pass never settles."
    return ReportTable("Endless interchange", caption, ["model", "kernels"], lines, labels=2)


def _failures(frame: pd.DataFrame) -> ReportTable:
    columns = ["kernel", "size", "name", "status", "message"]
    rows = frame[(frame["status"] != "ok") & (frame["kind"] != "control")]
    lines = rows[columns].drop_duplicates().to_numpy().tolist()
    caption = "These have no time, or no answer. A model without an answer is charged the source."
    if lines[LISTED_FAILURES:]:
        caption += f" There are {len(lines):,}, and results.csv has them all."
    return ReportTable("Failures", caption, columns, lines[:LISTED_FAILURES], len(columns))


def _paired(rows: pd.DataFrame, others: pd.DataFrame, seed: int) -> Estimate:
    return geometric_mean(ratios_between(rows, others, "regret"), "ratio", seed)


def _with_worst(rows: pd.DataFrame, seed: int) -> str:
    mean = geometric_mean(rows, "regret", seed).mean
    return "" if rows.empty else f"{mean:.2f} ({rows['regret'].max():.2f})"


def _share(flags: pd.Series[bool]) -> str:
    return f"{flags.sum()}/{flags.count()}" if flags.count() else ""


def _listed(names: Sequence[str]) -> str:
    more = len(names) - LISTED_KERNELS
    return ", ".join(names[:LISTED_KERNELS]) + (f" and {more} more" if more > 0 else "")
