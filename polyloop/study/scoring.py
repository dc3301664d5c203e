"""A new model against the timings that a study has stored."""

from __future__ import annotations

import os
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from polyloop.cost.loading import Spec, load_model
from polyloop.errors import InputError
from polyloop.processes import in_order
from polyloop.progress import tracked
from polyloop.study.contenders import Contender
from polyloop.study.dataset import COLUMNS, frame_of, read_results, read_subjects, rows_of
from polyloop.study.frames import groups
from polyloop.study.rankings import ranking_table
from polyloop.study.results import CHOICES, ResultRow, model_row
from polyloop.study.sampling import judged
from polyloop.study.table import ReportTable


class Scores(NamedTuple):
    """A row for each kernel, size and truth: of the model, and of those that the study compared.

    The `controls` show the noise.
    """

    own: pd.DataFrame
    rivals: pd.DataFrame
    controls: pd.DataFrame

    @property
    def table(self) -> ReportTable:
        """The model comes first, so that each rival is paired with it."""
        is_taken = self.rivals["name"].isin(self.own["name"])
        rivals = self.rivals.assign(
            name=self.rivals["name"].mask(is_taken, lambda n: n + ", stored")
        )
        return ranking_table(pd.concat([self.own, rivals, self.controls], ignore_index=True), 0)


def score_model(
    folder: Path,
    spec: Spec,
    options: Mapping[str, object] | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> Scores:
    """The store stays as it is."""
    model, frame = load_model(spec, options), read_results(folder)
    subjects, machine = read_subjects(folder)
    if not frame["kind"].isin(CHOICES).any():
        raise InputError(f"the study in {folder} has measured neither loop orders nor schedules")
    is_sampled = bool((frame["kind"] == "schedule").any())
    if is_sampled or model.kind == "unroll":
        model.cost([])  # Refuses a model that gives no costs.
    contender = Contender(model.name, model, machine)

    measured = frame.loc[frame["kind"] != "model", list(COLUMNS)].groupby("kernel")
    is_deciding = (frame["origin"] == "decision").any()

    def score(at: int) -> list[ResultRow]:
        subject, found = subjects[at](), []
        if subject.kernel.name not in measured.groups:
            return []
        own = measured.get_group(subject.kernel.name)
        timed = own[(own["kind"] == "schedule") & own["seconds"].notna()]
        recipes = list(timed["recipe"].unique()) if is_sampled else None
        if is_deciding and not recipes:
            return []
        sizes = judged(subject, recipes, [contender])
        for size, sized in groups(own, "size"):
            for _, case in groups(sized, "truth"):
                first, *_ = rows = rows_of(case)
                blank = ResultRow(first.kernel, first.sort, first.split, size, first.truth, "", "")
                found.append(model_row(blank, contender, sizes[size].predictions[0], rows))
        return found

    scored = in_order(score, range(len(subjects)), jobs or os.cpu_count() or 1)
    result = frame_of(chain.from_iterable(tracked(progress, "scoring", scored, len(subjects))))
    if len(result) and (result["status"] == "no-answer").all():
        raise InputError(result["message"].iloc[0])
    rivals, controls = (frame.loc[frame["kind"] == k, list(COLUMNS)] for k in ("model", "control"))
    return Scores(result, rivals[rivals["base"] == ""], controls)
