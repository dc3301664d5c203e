"""What `prove` answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

Answer = Literal["equivalent", "different", "unknown"]
Outcome = Literal["proved", "different", "tested", "untested"]

Suspect = Mapping[str, int]
"""Values of integer inputs on which a proof failed."""

OTHER_SIZES = 3
"""The value of an integer input that a suspect leaves open."""


class Seen(NamedTuple):
    """What runs have shown. The note has the witness, or else how far they got."""

    outcome: Outcome
    note: str


@dataclass(frozen=True)
class Judgement:
    """Of one function. With neither proof nor witness, it is `tested` if the runs agree.

    `note` has the witness, what stood in the way, or what a proof took for granted.
    `cause` is the kind of the proof's obstacle.
    """

    function: str
    outcome: Outcome
    note: str = ""
    cause: str = ""

    @property
    def verdict(self) -> Answer:
        if self.outcome == "proved":
            return "equivalent"
        return "different" if self.outcome == "different" else "unknown"

    def __bool__(self) -> bool:
        return self.outcome == "proved"

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.function, self.verdict, self.note]))


@dataclass(frozen=True)
class Equivalence:
    """True only if all the `functions` are proved equivalent."""

    functions: tuple[Judgement, ...]

    @property
    def verdict(self) -> Answer:
        if any(judgement.outcome == "different" for judgement in self):
            return "different"
        return "equivalent" if self else "unknown"

    def __iter__(self) -> Iterator[Judgement]:
        return iter(self.functions)

    def __bool__(self) -> bool:
        return bool(self.functions) and all(self.functions)

    def __str__(self) -> str:
        return "\n".join(map(str, self))
