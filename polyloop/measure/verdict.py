"""What `verify` answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

SHOWN_BRANCHES = 6


@dataclass(frozen=True)
class Branch:
    """An outcome of a condition. It is not `evaluated` if no input got as far as the condition."""

    function: str
    line: int
    condition: str
    outcome: bool
    evaluated: bool

    def __str__(self) -> str:
        never = str(self.outcome).lower() if self.evaluated else "evaluated"
        return f"line {self.line}: `{self.condition}` was never {never}"


@dataclass(frozen=True)
class Verdict:
    """True only if the versions are the `same`. `notes` say what was not tried, and why.

    The second version's new code has this many `branches`, and no input took the `unreached` ones.
    It is `suspicious` if there was a difference that could be laid to neither version.
    """

    outcome: Literal["same", "different", "inconclusive"]
    message: str
    notes: tuple[str, ...] = ()
    compared: int = 0
    discarded: int = 0
    branches: int = 0
    unreached: tuple[Branch, ...] = ()
    suspicious: bool = False

    def __bool__(self) -> bool:
        return self.outcome == "same"

    def __str__(self) -> str:
        lines = [f"{self.outcome}: {self.message}"]
        if self.branches:
            ran = self.branches - len(self.unreached)
            lines.append(f"  {ran} of {self.branches} branches of the new code ran")
        # Those that were evaluated come first, since they keep inputs from the rest.
        ordered = sorted(self.unreached, key=lambda branch: not branch.evaluated)
        missed = list(dict.fromkeys(map(str, ordered)))
        lines += (f"    {branch}" for branch in missed[:SHOWN_BRANCHES])
        if len(missed) > SHOWN_BRANCHES:
            lines.append(f"    and {len(missed) - SHOWN_BRANCHES} more, which --json lists")
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])
