"""What macros expand to at given places of a file, which only the preprocessor can tell."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from polyloop.languages.c.emit.macros import QUOTING
from polyloop.languages.c.read.libclang import Parsed
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.text import is_identifier, words_of

_TELL = '#pragma GCC error "polyloop {} "'


class Call(NamedTuple):
    """The use of a macro, or a test for `#if`, as if it stood at that offset."""

    at: int
    text: str


def expansions(calls: Iterable[Call], macros: Macros) -> dict[Call, str]:
    """For each, C text that gives its expansion as a string, in parentheses.

    Compilers spell the standard's own macros differently, so each expands those for itself.
    """
    probes, has_standard = {}, set[Call]()
    for call in set(calls):
        reached = macros.definitions.reached(words_of(call.text))
        kept = [w for w in reached if is_identifier(w) and macros.is_standard_name(w)]
        has_standard.update([call] if kept else [])
        probes[call] = [
            QUOTING,
            *(f'#pragma push_macro("{name}")\n#undef {name}' for name in kept),
            f"{_TELL} POLYLOOP_TEXT(({call.text}))",
            *(f'#pragma pop_macro("{name}")' for name in kept),
        ]
    return {
        call: f"POLYLOOP_TEXT({text})"
        if call in has_standard
        else json.dumps(text, ensure_ascii=False)
        for call, text in _told(probes, macros.parsed).items()
    }


def holding(tests: Iterable[Call], macros: Macros) -> set[Call]:
    """Those that an `#if` finds true."""
    probes = {test: [f"#if {test.text}", _TELL, "#endif"] for test in tests}
    return set(_told(probes, macros.parsed))


def _told(probes: Mapping[Call, list[str]], parsed: Parsed) -> dict[Call, str]:
    """What follows `_TELL`, for each whose lines come to that."""
    if not probes:
        return {}
    calls, parts, done = sorted(probes), [], 0
    for number, call in enumerate(calls):
        lines = "\n".join(["", *probes[call], ""]).replace(_TELL, _TELL.format(number))
        parts += [parsed.source[done : call.at], lines.encode(errors="surrogateescape")]
        done = call.at
    source = b"".join([*parts, parsed.source[done:]])
    probed = Parsed(Path(parsed.file), source, [*parsed.flags, "-ferror-limit=0"], "outline")
    found = (re.fullmatch(r"polyloop (\d+) (.*)", message) for _, message in probed.errors())
    return {calls[int(told[1])]: told[2] for told in found if told}
