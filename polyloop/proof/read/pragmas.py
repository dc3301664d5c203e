"""What the pragmas of a C file promise, which its IR does not show."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from polyloop.proof.code import Promise

_MARKER = re.compile(r'# (\d+) "(.*)"')
_HARMLESS = re.compile(
    r"""(GCC|clang)\s+(diagnostic|unroll|novector|visibility|system_header|poison|warning)\b.*
    | (end)?scop | (no)?unroll(_and_jam)?\b.* | novector | (end)?region\b.* | mark\b.* | message\b.*
    | pack\b.* | once | (push|pop)_macro.* | GCC\s+((push|pop)_options | target\b.*)
    | GCC\s+optimize[\s("',]*((O[0-3s]|unroll-loops|inline|(no-)?tree-vectorize)[\s)"',]*)+
    | STDC\s+FP_CONTRACT\s+OFF | vector\s+always | omp\s+declare\s+simd
    | clang\s+loop(\s+((unroll|distribute|pipeline)\w*\s*\([^)]*\)|\w+\s*\(\s*disable\s*\)))+""",
    re.VERBOSE,
)
_INDEPENDENT = re.compile(r"(GCC\s+)?ivdep|simd|clang\s+loop\b.*")
_OPENMP = re.compile(r"omp\s+(?:parallel\s+for(?:\s+simd)?|simd|for(?:\s+simd)?)\b(.*)")
_CLAUSE = re.compile(r"(\w+)\s*(?:\(((?:[^()]|\([^()]*\))*)\))?")
_IDLE_CLAUSE = re.compile(
    r"""schedule\(\w+(,[1-9]\d*)?\) | (num_threads|simdlen|safelen)\([1-9]\d*\) | shared\([\w,]*\)
    | default\((shared|none)\) | if\(\w+([<>]=?\w+)?\)""",
    re.VERBOSE,
)
_EXTERN = re.compile(r"\bextern\b[^;({]*\b_*restrict_*\s+(\w+)")


@dataclass(frozen=True)
class Pragma:
    """`line` is that of the first `code` after it."""

    file: str
    line: int
    promise: Promise
    code: str = field(compare=False)


def pragmas_in(preprocessed: str) -> Iterator[Pragma]:
    file, line, waiting = "", 0, []
    for text in preprocessed.split("\n") if "#pragma" in preprocessed else ():
        if marker := _MARKER.match(text):
            file, line = os.path.basename(marker[2]), int(marker[1]) - 1
        elif text.lstrip().startswith("#pragma"):
            waiting.append(text.strip().removeprefix("#pragma").strip())
        elif text.strip():
            kept = (words for words in waiting if not _HARMLESS.fullmatch(words))
            yield from (
                Pragma(file, line, _promise(words), "".join(text.split())) for words in kept
            )
            waiting = []
        line += 1


def restricted_externs(preprocessed: str) -> set[str]:
    """These have no debug information."""
    return set(_EXTERN.findall(preprocessed))


def _promise(text: str) -> Promise:
    if _INDEPENDENT.fullmatch(text):
        return Promise(text)
    # A loop that shares out work by itself runs on the threads of its caller.
    if not (directive := _OPENMP.fullmatch(text)) or re.match(r"omp\s+for", text):
        return Promise(text, unknown=text)
    private: set[str] = set()
    copied: set[str] = set()
    reduced: list[tuple[str, str]] = []
    depth, unknown = 1, ""
    for clause, inside in _CLAUSE.findall(directive[1]):
        operator, _, listed = inside.rpartition(":")
        names = [name.strip() for name in listed.split(",")]
        if clause in ("private", "firstprivate", "reduction") and not all(
            map(str.isidentifier, names)
        ):
            unknown = clause
        elif clause in ("private", "firstprivate"):
            (private if clause == "private" else copied).update(names)
        elif clause == "reduction":
            reduced += [(name, operator.strip()) for name in names]
        elif clause == "collapse" and inside.strip().isdecimal():
            depth = int(inside)
        elif not _IDLE_CLAUSE.fullmatch(f"{clause}({''.join(inside.split())})"):
            unknown = clause
    return Promise(
        text, True, frozenset(private), frozenset(copied), tuple(reduced), depth, unknown
    )
