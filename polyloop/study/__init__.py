"""Experiments that compare cost models and pipelines against measurements.

pandas takes long to import, so these two functions import the rest only when called.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["load", "run"]


def run(
    spec: str | os.PathLike[str], out: str | os.PathLike[str], *, scheduler: str | None = None
) -> pd.DataFrame:
    """Run or resume the experiment file `spec` in the folder `out`, and return its results."""
    from polyloop.study.runner import run_study

    return run_study(Path(spec), Path(out), scheduler=scheduler).frame


def load(out: str | os.PathLike[str]) -> pd.DataFrame:
    """The results of the study that last finished in the folder `out`."""
    from polyloop.study.export import read_results

    return read_results(Path(out))
