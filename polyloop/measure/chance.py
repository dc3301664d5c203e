"""Whether a difference between two runs is one between the versions, or only chance."""

from __future__ import annotations

import time
from typing import Literal

from polyloop.measure.build import Executable
from polyloop.measure.image import Image
from polyloop.measure.outputs import difference
from polyloop.measure.process import Run, started

DEVIATIONS = 20
"""If both versions deviate alike, this many in a row fall on the second once in a million times."""

ROUNDS = 200
SECONDS = 0.5
"""For running a first version without threads again, unless one run takes longer."""

Cause = Literal["versions", "varies", "overlap", "unclear"]


def cause(
    first: Executable,
    second: Executable,
    image: Image,
    run: Run,
    tolerance: float,
    patience: float,
    starved: bool = False,
) -> Cause:
    """Why `second` did not give `run`, which is what `first` gave for the image.

    Overlapping arguments may make threads race that otherwise do not. Only what one thread
    computes from them can be compared, and "overlap" says that this agrees.
    """
    alone = first.is_threaded and image.trial.overlap is not None
    start = time.monotonic()
    with started(first, alone=alone) as control:
        expected = control.run(image, patience) if alone else run

        def varies() -> bool:
            return bool(difference(image, expected, control.run(image, patience), tolerance))

        if not first.is_threaded:
            for _ in range(DEVIATIONS):
                if varies():
                    return "varies"
                if time.monotonic() - start > SECONDS:
                    break
            return "versions"
        deviations = 0
        with started(second, starved=starved, alone=alone) as candidate:
            for rounds in range(1, ROUNDS + 1):
                if varies():
                    return "varies"
                other = candidate.run(image, patience)
                deviations += bool(difference(image, expected, other, tolerance))
                if alone and not deviations:
                    return "overlap"
                is_late = time.monotonic() - start > patience
                if deviations == DEVIATIONS or (is_late and deviations == rounds):
                    return "versions"
                if is_late:
                    break
    return "unclear"
