"""What `print<access-info>` says of each innermost loop."""

from __future__ import annotations

import re
from dataclasses import dataclass
from math import inf

_FUNCTION = re.compile(
    r"(?m)^(?:Loop access info in|.*'Loop Access Analysis' for) function '(.*)':$"
)
_GROUP = r"(?:group|Group) \(?(\w+)\)?:"
_ABOUT_MEMORY = re.compile(r"Report: ((?:unsafe dependent|cannot identify|cannot check)[^.\n]*)")
_PROVISOS = {
    r"invariant address were found": "LLVM leaves a store to one address to the vectorizer",
    r"SCEV assumptions:\n *\S": "LLVM's answer rests on tests of strides or of wrapping",
}

Range = tuple[str, str]
"""Its first byte and the one behind its last, as scalar evolution prints them."""


@dataclass(frozen=True)
class Claim:
    """Vectors of up to so many `bits` are safe, if in each of the `tests` the two ranges are apart.

    `proviso` tells of something else on which it rests, and which is not checked.
    """

    text: str
    bits: float
    tests: tuple[tuple[Range, Range], ...] = ()
    proviso: str = ""


def claims(printed: str) -> dict[str, dict[str, Claim]]:
    """By function and header. A loop that is refused for its form or for a call has none."""
    _, *parts = _FUNCTION.split(printed)
    found: dict[str, dict[str, Claim]] = {}
    for function, text in zip(parts[::2], parts[1::2], strict=True):
        _, *loops = re.split(r"(?m)^  (\S.*):$", text)
        for header, said in zip(loops[::2], loops[1::2], strict=True):
            if claim := _claim(said):
                found.setdefault(function, {})[f"%{header}"] = claim
    return found


def _claim(said: str) -> Claim | None:
    if "Memory dependences are safe" not in said:
        refusal = _ABOUT_MEMORY.search(said)
        return Claim(f"unsafe: {refusal[1]}", 0) if refusal else None
    bits, text = inf, "safe"
    if width := re.search(r"safe vector width of (\d+) bits", said):
        bits, text = int(width[1]), f"safe up to {width[1]} bits"
    elif distance := re.search(r"dependence distance of (\d+) bytes", said):
        # Releases before 17 do not print the width. All that they surely allow is two lanes.
        bits, text = 1, f"safe up to a distance of {distance[1]} bytes"
    ranges = {g[0]: g[1:] for g in re.findall(rf"{_GROUP}\s+\(Low: (.*) High: (.*)\)\n", said)}
    compared = re.findall(rf"(?s)Comparing {_GROUP}.*?Against {_GROUP}", said)
    tests = tuple((ranges.get(a, ("", "")), ranges.get(b, ("", ""))) for a, b in compared)
    text += f", with {len(tests)} run-time test{'s' if tests[1:] else ''}" if tests else ""
    provisos = (why for pattern, why in _PROVISOS.items() if re.search(pattern, said))
    return Claim(text, bits, tests, next(provisos, ""))
