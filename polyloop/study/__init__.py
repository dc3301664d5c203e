"""Experiments that compare cost models and pipelines against measurements.

pandas takes long to import, so these functions import the rest only when called.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pandas as pd

    from polyloop.cost.loading import Spec

__all__ = ["init", "load", "run", "score"]


def run(
    spec: str | os.PathLike[str], out: str | os.PathLike[str], *, scheduler: str | None = None
) -> pd.DataFrame:
    """Run or resume the experiment file `spec` in the folder `out`, and return its results."""
    from polyloop.study.runner import run_study

    return run_study(Path(spec), Path(out), scheduler=scheduler).frame


def load(out: str | os.PathLike[str]) -> pd.DataFrame:
    """The results of the study that last finished in the folder `out`."""
    from polyloop.study.dataset import read_results

    return read_results(Path(out))


def score(
    out: str | os.PathLike[str], model: Spec, *, options: Mapping[str, object] | None = None
) -> pd.DataFrame:
    """How a model ranks the timings stored in the folder `out`, as rows like those of `load`."""
    from polyloop.study.scoring import score_model

    return score_model(Path(out), model, options)


def init(folder: str | os.PathLike[str]) -> Path:
    """Write a small study with the packaged kernels, and return its experiment file."""
    from polyloop.study.starter import write_starter

    return write_starter(Path(folder))
