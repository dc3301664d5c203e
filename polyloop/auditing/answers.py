"""What `print<da>` says of each pair of loads and stores, and exact answers in the same terms."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import dropwhile

import islpy as isl

from polyloop.nest import sets

_FUNCTION = re.compile(r"(?m)^.*'Dependence Analysis' for function '(.*)':$")
_PAIR = re.compile(r"(?s)(.*?) --> Dst:(.*?)\n\s+da analyze - ([^\n]*)(.*)")
_ACCESS = re.compile(r'\s*(store|%("[^"]*"|\S+) = load) ')
_LEVELS = re.compile(r"(?:consistent )?(?:flow|anti|output|input)(?: \[(.*?)(?:\|<)?\])?[ !].*")
_ALL = "<=>"

Level = int | str
"""A distance, or some of the signs `<=>`. No signs stand for a distance that is a formula."""


@dataclass(frozen=True)
class Answer:
    """`levels` are None for no dependence, and may be fewer than the common loops.

    A `conditional` answer holds only under a test at run time.
    """

    text: str
    levels: tuple[Level, ...] | None
    conditional: bool = False

    def box(self, depth: int) -> isl.Set:
        """The differences of iteration numbers that it allows."""
        box = isl.Set("{ [] }").add_dims(sets.SET, depth)
        for at, level in enumerate((self.levels or ())[:depth]):
            index = sets.dimension(box, at)
            if isinstance(level, int):
                box &= sets.between(index, level, level)
            elif level:
                box &= sets.joined(_signs(index)[sign] for sign in level)
        return box - box if self.levels is None else box


def _signs(index: isl.PwAff) -> dict[str, isl.Set]:
    return {"<": index.pos_set(), "=": index.zero_set(), ">": index.neg().pos_set()}


def hull(deltas: isl.Set) -> Answer:
    """The best answer that LLVM could give for these differences, which have no parameters."""
    if deltas.is_empty():
        return Answer("none", None)
    levels: list[Level] = []
    for at, some in enumerate(sets.coordinates(deltas.sample_point(), sets.SET)):
        index = sets.dimension(deltas, at)
        signs = (sign for sign, part in _signs(index).items() if not part.is_disjoint(deltas))
        levels.append(some if deltas.is_subset(sets.between(index, some, some)) else "".join(signs))
    return Answer(f"[{' '.join(map(str, levels)).replace(_ALL, '*')}]", tuple(levels))


def answers(printed: str) -> dict[str, list[Answer | None]]:
    """For each function, one for each access with itself and each later one. None is unreadable."""
    _, *parts = _FUNCTION.split(printed)
    found: dict[str, list[Answer | None]] = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        pairs = filter(None, map(_PAIR.match, re.split(r"(?m)^Src:", text)[1:]))
        found[name] = [
            _answer(pair[3], "Runtime Assumptions" in pair[4])
            for pair in pairs
            if _ACCESS.match(pair[1]) and _ACCESS.match(pair[2])
        ]
    return found


def meaning(text: str) -> object:
    """Equal for answers that allow the same, however their releases spell them."""
    if (answer := _answer(f"{text}!", False)) is None or answer.levels is None:
        return text
    levels = ["=" if level == 0 else level for level in answer.levels]
    return tuple(dropwhile(lambda level: level == _ALL, reversed(levels)))[::-1]


def _answer(line: str, conditional: bool) -> Answer | None:
    text = line.removesuffix("!")
    if text in ("none", "confused"):
        return Answer(text, None if text == "none" else (), conditional)
    if not (found := _LEVELS.fullmatch(line)):
        return None
    listed, count = found[1] or "", 1
    while count:
        listed, count = re.subn(r"\([^()]*\)", "%", listed)
    return Answer(text, tuple(_level(word.strip("p")) for word in listed.split()), conditional)


def _level(word: str) -> Level:
    if re.fullmatch(r"-?\d+", word):
        return int(word)
    return _ALL if word in ("*", "S") else word if set(word) <= set(_ALL) else ""
