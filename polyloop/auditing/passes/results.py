"""What the audit of a pipeline finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["unchanged", "proved", "tested", "wrong", "crash", "unknown"]


@dataclass(frozen=True)
class Transformed:
    """What became of one function. `note` is the witness, or what stood in the way of a proof.

    `culprit` is the first pass after which it is wrong, or the one that crashes.
    """

    file: str
    function: str
    outcome: Outcome
    note: str = ""
    culprit: str = ""

    @property
    def sound(self) -> bool:
        return self.outcome not in ("wrong", "crash")

    def __str__(self) -> str:
        where = f"in {self.function}: " if self.function else ""
        verdict = self.outcome + (f" in {self.culprit}" if self.culprit else "")
        return f"{self.file}: {where}{verdict}" + (f"; {self.note}" if self.note else "")


@dataclass(frozen=True)
class Fault:
    """One cause, as a test. Its function has no unusual part but those that the fault `needs`.

    `flags` are the fewest with which the pipeline goes wrong on it. It was found in the function
    with this `number`, counted from the search's first.
    """

    kind: Literal["wrong", "crash"]
    culprit: str
    needs: tuple[str, ...]
    flags: tuple[str, ...]
    note: str
    number: int
    suffix: str
    source: str


@dataclass(frozen=True)
class Hunt:
    """Of the `nests` that were generated, so many were `changed`, and of those so many `wrong`.

    The rest of the changed ones agreed on a few inputs, or could not be run. None was proved.
    """

    nests: int = 0
    changed: int = 0
    wrong: int = 0
    crashes: int = 0
    findings: tuple[Fault, ...] = ()

    @property
    def sound(self) -> bool:
        return not self.findings

    def __str__(self) -> str:
        counts = f"{self.changed} changed, {self.wrong} wrong, {self.crashes} with a crash"
        causes = f"{len(self.findings)} cause{'s' * (len(self.findings) != 1)}"
        return f"{self.nests} nests, {counts}; {causes}"


@dataclass(frozen=True)
class Repeated:
    """What repeating a pipeline does to one function.

    `sizes` count its instructions at the start and after each run. What it is after `entry` runs
    recurs every `period` runs. These `passes` keep changing it; if it settles, they add
    and remove loops within one run.
    """

    outcome: Literal["settles", "cycle", "grows", "crash", "unknown"]
    sizes: tuple[int, ...]
    entry: int | None = None
    period: int | None = None
    note: str = ""
    passes: tuple[str, ...] = ()
    file: str = ""
    function: str = ""

    @property
    def converges(self) -> bool | None:
        return {"settles": True, "cycle": False, "grows": False}.get(self.outcome)

    @property
    def account(self) -> str:
        runs = f"{self.entry} run{'s' * (self.entry != 1)}"
        changed = f", changed by {', '.join(self.passes)}" if self.passes else ""
        match self.outcome:
            case "settles":
                undone = f", but {' and '.join(self.passes)} undo each other in every run"
                when = f"after {runs}" if self.entry else "as it is"
                return f"settles {when}{undone if self.passes else ''}"
            case "cycle":
                return f"endless: after {runs}, it recurs every {self.period} runs{changed}"
            case "grows":
                sizes = f"from {self.sizes[0]} to {self.sizes[-1]} instructions"
                return f"grows: {sizes} in {len(self.sizes) - 1} runs{changed}"
        return f"{self.outcome}: {self.note}"

    def __str__(self) -> str:
        return f"{self.file}: in {self.function}: {self.account}"
