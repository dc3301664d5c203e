"""An OpenMP pragma's clauses, with each name bound to its declaration.

Only what is listed here is modelled. Any other directive or clause becomes an obstacle.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from polyloop.languages.c.read.openmp import ON_LOOPS, NotUnderstood, clauses_in, name_of, shown
from polyloop.languages.c.read.text import past_group, split_at_commas
from polyloop.tree.expr import COMPARISONS, ONE, ZERO, Binary, Const, Expr, Symbol, Var, converted
from polyloop.tree.stmt import Origin
from polyloop.tree.threads import Copy, Pragma
from polyloop.tree.types import INT, LONG, Int

Lookup = Callable[[str], Symbol | None]
"""The variable that a name means where the pragma stands."""

_MODELLED = {
    "parallel", "for", "simd", "for simd", "parallel for", "parallel for simd", "sections",
    "parallel sections", "section", "single", "master", "masked", "critical", "ordered", "atomic",
    "barrier", "flush",
}  # fmt: skip
_FLAGS = {"nowait", "ordered", "threads", "simd", "read", "write"}
# These change neither which thread runs what, nor which cells it touches.
_HARMLESS = {
    "shared", "proc_bind", "simdlen", "aligned", "nontemporal", "hint", "copyprivate", "seq_cst",
    "acq_rel", "acquire", "release", "relaxed", "update", "capture", "compare", "weak",
}  # fmt: skip
_OPERATORS = {"+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"}
_LEVELS = ({"||"}, {"&&"}, COMPARISONS, {"+", "-"}, {"*"})


def pragma_of(words: Sequence[str], origin: Origin, lookup: Lookup) -> Pragma:
    """From the words after `omp`, with their macros expanded."""
    found = Pragma(tuple(words[:1]), origin)
    try:
        found = Pragma(name := name_of(words), origin, int(not ON_LOOPS.isdisjoint(name)))
        if " ".join(name) not in _MODELLED:
            raise NotUnderstood("")
        for clause, arguments in clauses_in(words[len(name) :]):
            try:
                found = _with_clause(found, clause, arguments, lookup)
            except NotUnderstood:
                raise NotUnderstood(f" with `{shown(clause, arguments)}`") from None
    except NotUnderstood as what:
        return replace(found, obstacle=f"{found}{what} is not modelled")
    return found


def _with_clause(found: Pragma, clause: str, arguments: list[str], lookup: Lookup) -> Pragma:
    copies: list[Copy] = []
    match clause, arguments:
        case "private" | "firstprivate" | "lastprivate" | "copyin", _:
            listed = arguments[2:] if arguments[:2] == ["conditional", ":"] else arguments
            copies = [Copy(_variable(part, lookup), clause) for part in split_at_commas(listed)]
        case "reduction", [operator, ":", *listed] if operator in _OPERATORS:
            copies = [_reduced(part, lookup) for part in split_at_commas(listed)]
        case "linear", _:
            at = arguments.index(":") if ":" in arguments else len(arguments)
            step = _value(arguments[at + 1 :], lookup) if arguments[at:] else ONE
            parts = split_at_commas(arguments[:at])
            copies = [Copy(_variable(part, lookup), clause, step) for part in parts]
        case "collapse", _:
            return replace(found, depth=_number(arguments))
        case "safelen", _:
            return replace(found, safelen=_number(arguments))
        case "schedule", _:
            return _with_schedule(found, arguments, lookup)
        case "if" | "num_threads", _:
            return _with_limit(found, clause, arguments, lookup)
        case "filter", _:
            return replace(found, filter=_value(arguments, lookup))
        case "order", [*_, "concurrent"]:
            return replace(found, flags=found.flags | {"concurrent"})
        case "", _ if found.words in (("critical",), ("flush",)):
            return replace(found, lock="".join(arguments))
        case _, [] if clause in _FLAGS:
            return replace(found, flags=found.flags | {clause})
        case "default", ["shared" | "none"]:
            pass
        case _ if clause not in _HARMLESS:
            raise NotUnderstood
    return replace(found, copies=(*found.copies, *copies))


def _with_schedule(found: Pragma, words: list[str], lookup: Lookup) -> Pragma:
    match words:
        case ["monotonic" | "nonmonotonic", ":", *rest]:
            return _with_schedule(found, rest, lookup)
        case ["auto" | "runtime"]:
            return found
        case ["static" | "dynamic" | "guided" as kind]:
            return replace(found, schedule=kind, chunk=None if kind == "static" else ONE)
        case ["static" | "dynamic" | "guided" as kind, ",", *size]:
            try:
                return replace(found, schedule=kind, chunk=_value(size, lookup))
            except NotUnderstood:
                pass
    return _doubted(found, "schedule", words)


def _with_limit(found: Pragma, clause: str, words: list[str], lookup: Lookup) -> Pragma:
    is_named = clause == "if" and words[:2] == ["parallel", ":"]
    try:
        value = _value(words[2:] if is_named else words, lookup)
    except NotUnderstood:
        return _doubted(found, clause, words)
    if clause == "num_threads":
        return replace(found, threads=value)
    if "simd" in found.words and not is_named:
        return _doubted(found, clause, words)
    return replace(found, condition=value)


def _doubted(found: Pragma, clause: str, words: list[str]) -> Pragma:
    """Without a clause that can only rule ways to run out. It must not assign anything."""
    if any(w in ("++", "--") or (w.endswith("=") and w not in COMPARISONS) for w in words):
        raise NotUnderstood
    return replace(found, doubt=f"`{shown(clause, words)}` may keep the accesses apart")


def _reduced(words: list[str], lookup: Lookup) -> Copy:
    symbol = _variable(words[:1], lookup)
    match words[1:]:
        case []:
            return Copy(symbol, "reduction")
        case ["[", *bounds, "]"] if bounds.count(":") == 1:
            at = bounds.index(":")
            first = _value(bounds[:at], lookup) if at else ZERO
            return Copy(symbol, "reduction", section=(first, _value(bounds[at + 1 :], lookup)))
    raise NotUnderstood


def _variable(words: list[str], lookup: Lookup) -> Symbol:
    if len(words) != 1 or not (symbol := lookup(words[0])):
        raise NotUnderstood
    return symbol


def _number(words: list[str]) -> int:
    value = _value(words, lambda name: None)
    if not isinstance(value, Const) or value.value < 1:
        raise NotUnderstood
    return int(value.value)


def _value(words: list[str], lookup: Lookup, level: int = 0) -> Expr:
    """A formula in decimal literals and signed integer variables, computed as a `long`."""
    if level < len(_LEVELS):
        depth, parts, operators = 0, list[list[str]]([[]]), []
        for word in words:
            depth += (word == "(") - (word == ")")
            if word in _LEVELS[level] and not depth and parts[-1]:
                parts.append([])
                operators.append(word)
            else:
                parts[-1].append(word)
        first, *rest = (_value(part, lookup, level + 1) for part in parts)
        if _LEVELS[level] is COMPARISONS and rest[1:]:
            raise NotUnderstood
        for operator, operand in zip(operators, rest, strict=True):
            first = Binary(operator, first, operand, INT if level < 3 else LONG)
            first = converted(first, LONG)
        return first
    match words:
        case ["(", *inner, ")"] if past_group(words, 0) == len(words):
            return _value(inner, lookup)
        case ["-", digits] | [digits] if digits.isdecimal() and str(int(digits)) == digits:
            return Const(int("".join(words)), LONG)
    symbol = _variable(words, lookup)
    if not (isinstance(symbol.type, Int) and symbol.type.signed):
        raise NotUnderstood
    return converted(Var(symbol), LONG, implicit=True)
