"""Experiments that compare cost models and pipelines against measurements.

pandas takes long to import, so these functions import the rest only when called.
"""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pandas as pd

    from polyloop.cost.loading import Spec

__all__ = ["export", "init", "load", "run", "score", "train"]


def run(
    spec: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    scheduler: str | None = None,
    jobs: int | None = None,
    time_limit: float = math.inf,
    partial: bool = False,
) -> pd.DataFrame:
    """Run or resume the experiment file `spec` in the folder `out`, and return its results."""
    from polyloop.study.runner import run_study

    return run_study(
        Path(spec),
        Path(out),
        scheduler=scheduler,
        jobs=jobs,
        time_limit=time_limit,
        partial=partial,
    ).frame


def load(out: str | os.PathLike[str]) -> pd.DataFrame:
    """The results of the study that last finished in the folder `out`."""
    from polyloop.study.dataset import read_results

    return read_results(Path(out))


def score(
    out: str | os.PathLike[str],
    model: Spec,
    *,
    options: Mapping[str, object] | None = None,
    rivals: bool = False,
) -> pd.DataFrame:
    """How a model ranks the timings stored in the folder `out`, as rows like those of `load`.

    With `rivals`, the stored rows of the study's own models follow.
    """
    import pandas as pd

    from polyloop.study.scoring import score_model

    scores = score_model(Path(out), model, options)
    return pd.concat([scores.own, scores.rivals], ignore_index=True) if rivals else scores.own


def export(
    out: str | os.PathLike[str], file: str | os.PathLike[str], *, jobs: int | None = None
) -> int:
    """Write the timed schedules of the study in the folder `out` as Parquet, and count the rows."""
    from polyloop.study.parquet import write_parquet

    return write_parquet(Path(out), Path(file), jobs)


def train(
    out: str | os.PathLike[str],
    file: str | os.PathLike[str],
    *,
    seconds: float = 600,
    compiler: str | None = None,
    model: Spec = "learned",
    options: Mapping[str, object] | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Label generated programs in the folder `out` for so long, and fit a model to its labels.

    The model's parameters go to `file`. It returns the rows that the model was given.
    """
    from polyloop.study.training import train_model

    return train_model(Path(out), Path(file), seconds, compiler, model, options, jobs)


def init(folder: str | os.PathLike[str]) -> Path:
    """Write a small study with the packaged kernels, and return its experiment file."""
    from polyloop.study.starter import write_starter

    return write_starter(Path(folder))
