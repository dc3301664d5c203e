"""The loops of preprocessed C or C++, as far as their tokens alone tell.

Code is a string of tokens with a space between each two, so that patterns can be sought in it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from math import inf, prod
from typing import NamedTuple

_TOKEN = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$]+|[-+*/%&|^<>=!]=|->|\+\+|--|<<|>>|\S"""
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_SUBSCRIPT = r"\[(?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*\]"
_CELL = rf"\w+(?: \))*(?: {_SUBSCRIPT})+(?: \. \w+)?|(?<=[-+*/=({{;,?:] )\* (?:\w+|\([^()]*\))"
_MOVE = r"(?<![.>] )\b(\w+) (?:\+\+|--|[-+]=|= \1 [-+] )|(?:\+\+|--) (\w+)"


class Loop(NamedTuple):
    """It covers the tokens from `start` to before `end`. `head` is what stands in its brackets."""

    start: int
    end: int
    head: str
    body: str

    def holds(self, other: Loop) -> bool:
        return self.start < other.start < self.end

    @property
    def is_range(self) -> bool:
        return ";" not in self.head and " : " in self.head

    @property
    def test(self) -> str:
        return self.head.split(";")[1] if ";" in self.head else self.head

    @property
    def counters(self) -> set[str]:
        """The variables of its test that move by steps; for a range, the element."""
        if self.is_range:
            return set(re.findall(r"(\w+) : ", self.head)) or {":"}
        has_step = ";" in self.head and not self.head.endswith("; )")
        moves = re.findall(_MOVE, self.head if has_step else f"{self.head} {self.body}")
        return {after or before for after, before in moves} & set(self.test.split())

    @property
    def bounds(self) -> set[str]:
        """The other variables of its test."""
        return set(re.findall(r"\b[A-Za-z_]\w*", self.test)) - self.counters

    @property
    def trips(self) -> float:
        """Roughly, if it counts up to a bound that is made of numbers."""
        if not (found := re.fullmatch(r" \w+ <=?((?: (?:\d{1,18}|[-+*()]|<<))+) ", self.test)):
            return inf
        terms = re.findall(r"(\* |<< )?[( ]*(\d+)", found[1])
        factors = (2.0 ** min(64, int(n)) if how == "<< " else int(n) for how, n in terms if how)
        return sum(int(n) for how, n in terms if not how) * prod(factors)

    @property
    def cells(self) -> set[str]:
        """The distinct elements that its body names, without any round brackets."""
        found = re.findall(_CELL, f"; {self.body}")
        return {re.sub(r" [()]", "", cell) for cell in found} | (
            self.counters if self.is_range else set()
        )


def tokens(text: str) -> list[str]:
    return [word if word[0] not in "\"'" else "0" for word in re.findall(_TOKEN, text)]


def loops_in(words: Sequence[str]) -> Iterator[Loop]:
    """In the order of their starts, without the `do { } while (0)` of macros."""
    partner, stack, tails = {}, [], set()
    for at, word in enumerate(words):
        if word in _OPENING:
            stack.append(at)
        elif word in _CLOSING and stack:
            partner[stack.pop()] = at + 1

    def past_group(at: int) -> int:
        return partner.get(at, at + 1)

    def past(at: int) -> int:
        """The position after the statement that starts here."""
        while (word := words[at] if at < len(words) else "{") in ("for", "while", "switch", "if"):
            at = past(past_group(at + 1))
            if word != "if" or words[at : at + 1] != ["else"]:
                return at
            at += 1
        if word == "do":
            return past(past(at + 1))
        while word != "{" and at < len(words) and words[at] not in (";", "}"):
            at = past_group(at)
        return past_group(at)

    def spaced(start: int, end: int) -> str:
        return " ".join(words[start:end])

    for at, word in enumerate(words):
        if word == "do":
            tails.add(tail := past(at + 1))
            if (head := spaced(tail + 1, past_group(tail + 1))) not in ("( 0 )", "( false )"):
                yield Loop(at, past(tail), head, spaced(at + 1, tail))
        elif word in ("for", "while") and at not in tails:
            body = past_group(at + 1)
            yield Loop(at, past(at), spaced(at + 1, body), spaced(body, past(at)))


def own_statements(loop: Loop) -> int:
    """How many of those in its body lie in no other loop."""
    words, end, count = loop.body.split(), 0, 0
    for inner in loops_in(words):
        count, end = count + words[end : inner.start].count(";"), max(end, inner.end)
    return count + words[end:].count(";")
