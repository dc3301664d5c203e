"""The words of an OpenMP pragma: its name, its clauses, and whether all of them are known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from polyloop.languages.c.read.text import past_group
from polyloop.tree.stmt import NOWHERE
from polyloop.tree.threads import Clause, Construct

ON_LOOPS = {"for", "simd"}
ALONE = {"barrier", "flush", "taskwait", "taskyield"}
_ON_BLOCKS = {
    "parallel", "single", "master", "masked", "critical", "section", "sections", "ordered",
    "atomic", "task", "taskgroup",
}  # fmt: skip
# Under these, the loops inside a construct are ordinary ones.
_CLAUSES = {
    "shared", "if", "num_threads", "proc_bind", "simdlen", "aligned", "nontemporal", "order",
    "copyin", "copyprivate", "filter", "hint", "seq_cst", "acq_rel", "acquire", "release",
    "relaxed", "threads", "simd", "update", "capture", "compare", "weak", "untied", "final",
    "mergeable", "priority", "private", "firstprivate", "linear", "schedule", "safelen", "nowait",
    "read", "write",
}  # fmt: skip


class NotUnderstood(Exception):
    """The message is the clause, or is empty for the whole construct."""


def name_of(words: Sequence[str]) -> tuple[str, ...]:
    """From the words after `omp`, those that name the construct."""
    name = tuple(takewhile((ON_LOOPS | ALONE | _ON_BLOCKS).__contains__, words))
    if "ordered" in name:
        name = name[: max(name.index("ordered"), 1)]
    if not name or "taskloop" in words or "loop" in words[: len(name) + 1]:
        raise NotUnderstood("")
    return name


def clauses_in(words: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """What stands in brackets just behind the construct's name is a clause without a name."""
    at = 0
    while at < len(words):
        name, at = ("", at) if words[at] == "(" else (words[at], at + 1)
        end = past_group(words, at) if "(" in words[at : at + 1] else at
        if name != ",":
            yield name, list(words[at + 1 : end - 1])
        at = end


def shown(clause: str, arguments: Sequence[str]) -> str:
    return f"{clause}({''.join(arguments)})" if arguments else clause


def construct_of(words: Sequence[str]) -> tuple[Construct, int]:
    """From the words after `omp`: the construct, not yet placed, and how many loops it governs."""
    name = name_of(words)
    depth, strict = int(not ON_LOOPS.isdisjoint(name)), False
    clauses = list(clauses_in(words[len(name) :]))
    for clause, arguments in clauses:
        match clause, arguments:
            case "collapse", [count] if count.isdecimal():
                depth = int(count)
            case "default", ["shared" | "none" as kind]:
                strict = kind == "none"
            case "lastprivate" | "reduction", [first, *_] if first not in ("inscan", "task"):
                pass
            case "ordered", []:
                pass
            case "", _ if name in (("critical",), ("flush",)):
                pass
            case _ if clause not in _CLAUSES:
                raise NotUnderstood(shown(clause, arguments))
    listed = tuple(Clause(clause, tuple(arguments)) for clause, arguments in clauses)
    return Construct(name, NOWHERE, strict=strict, clauses=listed), depth
