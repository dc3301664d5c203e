"""What `opt` says of a nest: a headline, and a short account under it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from polyloop.api.nest import Nest
from polyloop.tree.remark import Remark

_HEADLINES = ("Optimized", "Joined")
_ALWAYS_TOLD = ("FellBack", "Fixed", "InternalError", "OneThread", "ReadBack")


def in_brief(nest: Nest, is_searched: bool) -> str:
    """Of a search only the outcome is told, with its recipe. A user's own steps each get a line."""
    own = [r for r in nest.remarks if r.applied and r.name in _HEADLINES and not r.line]
    outcome = own[-1].message if own else "rewritten" if nest.changed else "left alone"
    lines: list[str] = []
    is_spread = len({remark.line for remark in nest.remarks} - {0}) > 1
    for line, group in groupby(nest.remarks, lambda remark: remark.line if is_spread else 0):
        rest = [remark for remark in group if remark not in own[-1:]]
        found = _outcome(rest) if is_searched else (r.message for r in rest)
        lines += found if line in (0, nest.line) else [f"line {line}: {text}" for text in found]
    if is_searched and nest.changed and not any(r.name == "Joined" for r in own):
        lines.append(f"recipe: {nest.recipe}")
    account = (textwrap.indent(text, "  ") for text in lines)
    return "\n".join([f"{nest.file}:{nest.line}: in {nest.function}: {outcome}", *account])


def _outcome(remarks: Sequence[Remark]) -> Iterator[str]:
    """What was done, or else the last thing that stood in the way; and any shortcut taken."""
    usual = [remark for remark in remarks if remark.name not in _ALWAYS_TOLD]
    yield from (remark.message for remark in remarks if remark not in usual)
    if done := [remark for remark in usual if remark.applied]:
        yield "; ".join(dict.fromkeys(remark.message.partition("\n")[0] for remark in done))
    elif usual:
        yield usual[-1].message


def in_full(nest: Nest) -> str:
    """Each remark as a compiler would give it, with its details and its name."""
    lines = []
    for remark in nest.remarks:
        first, _, rest = remark.text.partition("\n")
        place = f"{nest.file}:{remark.line or nest.line}: in {nest.function}"
        lines += [f"{place}: {first} [{remark.name}]", *textwrap.indent(rest, "  ").splitlines()]
    return "\n".join(lines)
