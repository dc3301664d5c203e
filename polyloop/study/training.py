"""Fitting a model to generated programs that are timed on this host."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from polyloop.api.files import write_atomically
from polyloop.cost.loading import Spec as ModelSpec
from polyloop.cost.loading import load_model
from polyloop.errors import InputError
from polyloop.measure.build import OPTIMIZED, find_compiler
from polyloop.plugins import blaming
from polyloop.study.dataset import read_results
from polyloop.study.runner import Unfinished, run_study
from polyloop.study.spec import MOST_GENERATED, read_spec
from polyloop.study.store import FILE

SPEC = "train.toml"
_HEAD = "# `polyloop study train` writes this file, and labels its programs in order.\n"
_TEXT = """title = "Generated programs, for training"
generated = {count}
seed = 1
schedules = 13
visited = 0.5
samples = 3
compilers.cc = {command}
"""
# One job labels no program in less time; and the share of the time that is left for the rest.
_PROGRAM_SECONDS, _FITTING = 1.0, 0.1


def train_model(
    folder: Path,
    file: Path,
    seconds: float,
    compiler: str | None,
    spec: ModelSpec,
    options: Mapping[str, object] | None,
    jobs: int | None,
    progress: bool = False,
) -> pd.DataFrame:
    """A model can be trained if it has an attribute `fit`, from rows and its options to a text."""
    start, model = time.monotonic(), load_model(spec, options)
    if not (fit := getattr(model.definition, "fit", None)):
        raise InputError(f"model {model.name} cannot be trained, since it has no attribute `fit`")
    if not 0 <= seconds < math.inf:
        raise InputError(f"the time limit must be a number of seconds, not {seconds}")
    if not file.parent.is_dir() or file.is_dir():
        raise InputError(f"{file}: name a file in a folder that exists")
    if seconds:
        path = _study(
            folder, compiler, math.ceil(seconds / _PROGRAM_SECONDS * (jobs or os.cpu_count() or 1))
        )
        left = seconds * (1 - _FITTING) - (time.monotonic() - start)
        try:
            run_study(path, folder, jobs=jobs, time_limit=left, partial=True, progress=progress)
        except Unfinished:
            raise InputError(f"no program was labelled in {seconds:g} s; allow more") from None
    frame = read_results(folder)
    rows = frame[(frame["kind"] == "schedule") & (frame["split"] != "test")].dropna(
        subset="seconds"
    )
    if rows.empty:
        raise InputError(f"the study in {folder} has no timed schedules outside its split `test`")
    with blaming(f"fitting model {model.name}"):
        text = fit(rows, **{name: model.options[name] for name in model._given})
    write_atomically(file, text.encode() if isinstance(text, str) else text)
    return rows


def _study(folder: Path, compiler: str | None, more: int) -> Path:
    """The experiment file, with so many programs more than before. It overwrites only its own."""
    path, count, command = folder / SPEC, 0, compiler and _command(compiler)
    if path.is_file() and path.read_bytes().startswith(_HEAD.encode()):
        before = read_spec(path).compilers.get("cc")
        if command not in (None, before):
            raise InputError(f"{folder} has the labels of `{before}`; choose another folder")
        command, count = before, read_spec(path).generated
    elif path.exists() or (folder / FILE).exists():
        advice = "choose another folder, or fit to this study alone with a time limit of 0"
        raise InputError(f"{folder} holds another study; {advice}")
    command = json.dumps(command or _command(None), ensure_ascii=False)
    text = _HEAD + _TEXT.format(count=min(count + more, MOST_GENERATED), command=command)
    write_atomically(path, text.encode(), parents=True)
    return path


def _command(compiler: str | None) -> str:
    found = find_compiler(compiler)
    return found if " -O" in found else " ".join([found, *OPTIMIZED])
