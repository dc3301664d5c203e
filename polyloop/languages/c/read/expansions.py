"""What macros expand to at given places of a file, which only the preprocessor can tell."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from polyloop.languages.c.emit.macros import QUOTING
from polyloop.languages.c.read.libclang import Parsed
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.text import is_identifier, words_of


class Call(NamedTuple):
    """The use of a macro, as if it stood at that offset."""

    at: int
    text: str


def expansions(calls: Iterable[Call], macros: Macros) -> dict[Call, str]:
    """For each, C text that gives its expansion as a string, in parentheses.

    Compilers spell the standard's own macros differently, so each expands those for itself.
    """
    calls, parsed = sorted(set(calls)), macros.parsed
    if not calls:
        return {}
    parts, done, kept = [], 0, list[list[str]]()
    for number, (at, text) in enumerate(calls):
        reached = macros.definitions.reached(words_of(text))
        kept.append([w for w in reached if is_identifier(w) and macros.is_standard_name(w)])
        lines = [
            "",
            QUOTING,
            *(f'#pragma push_macro("{name}")\n#undef {name}' for name in kept[-1]),
            f'#pragma GCC error "polyloop {number} " POLYLOOP_TEXT(({text}))',
            *(f'#pragma pop_macro("{name}")' for name in kept[-1]),
            "",
        ]
        parts += [parsed.source[done:at], "\n".join(lines).encode(errors="surrogateescape")]
        done = at
    source = b"".join([*parts, parsed.source[done:]])
    probed = Parsed(Path(parsed.file), source, [*parsed.flags, "-ferror-limit=0"], "outline")
    found = {}
    for _, message in probed.errors():
        if told := re.fullmatch(r"polyloop (\d+) (.*)", message):
            at, text = int(told[1]), told[2]
            quoted = json.dumps(text, ensure_ascii=False)
            found[calls[at]] = f"POLYLOOP_TEXT({text})" if kept[at] else quoted
    return found
