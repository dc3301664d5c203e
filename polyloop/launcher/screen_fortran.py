"""Which loops of Fortran are worth a search, judged from its statements in a few milliseconds."""

from __future__ import annotations

import re
from collections.abc import Iterator

from polyloop.launcher.screen import Screened

_DO = r"(?:\w+ ?: ?)?(?:do(?: ?(\d+)|\b(?! ?[=(]))|forall ?\([^=]*(?:=[^=]*)+\)$)"
_END = r"end ?(do|forall)\b"
_STORE = r"(?:(?:if|forall|where) ?\(.*\) ?)?[\w%]+ ?\(.*\)[\w%]* ?=(?!>)"
_ON_SECTIONS = r"(?!.*::)[^=]*\([^=]*:[^=]*\) ?=|[\w%]+ ?=.*\([^=]*:|forall"
_HARD = r"\b(d?(sqrt|exp|log|sin|cos|tanh?)|mod(ulo)?|if|merge|max|min) ?\(|\*\*|^call "
_LONG_BODY = 6


class _Nest:
    """An outermost loop, or a statement on sections of arrays, and the statements in it."""

    def __init__(self, follows: bool) -> None:
        self.lines: list[int] = []
        self.body: list[str] = []
        self.follows = follows

    @property
    def stores(self) -> bool:
        return any(re.match(_STORE, statement) for statement in self.body)

    @property
    def may_gain_alone(self) -> bool:
        if self.lines[1:]:
            return any(
                re.match(r"(if ?\(.*\) ?)?[\w%]+ ?(\(.*\)[\w%]* ?)?=|call ", s) for s in self.body
            )
        is_hard = len(self.body) >= _LONG_BODY or any(re.search(_HARD, s) for s in self.body)
        has_planes = any(re.match(r"[^=]*:[^=]*,[^=]*:", s) for s in self.body)
        return self.stores and (is_hard or has_planes)


def screened_fortran(source: bytes) -> Screened:
    """Nests, loops beside one another, and single loops that are hard for a compiler."""
    nests, chosen = list(_nests(source.decode(errors="replace"))), set[int]()
    for nest, following in zip(nests, [*nests[1:], None], strict=False):
        if nest.may_gain_alone:
            chosen.update(nest.lines)
        if following and following.follows and nest.stores and following.stores:
            chosen.update(nest.lines, following.lines)
    others = (nest.lines[0] for nest in nests if nest.lines[0] not in chosen)
    return Screened(frozenset(chosen), tuple(others))


def _nests(source: str) -> Iterator[_Nest]:
    labels: list[str | None] = []
    nest, follows = None, False
    for line, label, statement in _statements(source):
        opening = re.match(_DO, statement)
        if opening or re.match(_ON_SECTIONS, statement):
            if nest is None or not labels:
                yield (nest := _Nest(follows))
            nest.lines.append(line)
        elif not labels:
            nest = None
        if opening:
            labels.append(opening[1])
        elif nest:
            nest.body.append(statement)
            closed = labels.count(label) if label else 0
            del labels[len(labels) - (closed or bool(re.match(_END, statement))) :]
        follows = nest is not None


def _statements(source: str) -> Iterator[tuple[int, str, str]]:
    """The line, the label and the text of each, in free or in fixed form."""
    joined: list[tuple[int, str]] = []
    for number, line in enumerate(source.lower().split("\n"), 1):
        if re.match(r"[*#]|c(\s+[^\s=(]|\s*$|[-*=c]{2})", line):
            continue
        code = re.sub(r"""'[^']*'|"[^"]*"|!.*""", "", line).rstrip()
        if joined and (joined[-1][1].endswith("&") or re.match(r" {5}[^ 0a-z]", code)):
            start, earlier = joined.pop()
            rest = re.sub(r"^ *&|^ {5}[^ 0a-z]", "", code) or "&"
            joined.append((start, f"{earlier.rstrip('&')} {rest}"))
        elif code:
            joined.append((number, code))
    for number, code in joined:
        for part in code.split(";"):
            if found := re.fullmatch(r"(?:(\d+) )?(.+)", " ".join(part.split())):
                yield number, found[1] or "", found[2]
