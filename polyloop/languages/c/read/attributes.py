"""Attributes and assembler names. Each is harmless, or else marks what it stands on.

They are found in the text, since libclang drops those that only gcc knows and those of other
builds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from polyloop.languages.c.read.flags import is_understood
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.text import Text, past_group, split_at_commas

_OPENERS = {"__attribute__", "__attribute", "__declspec"}
_ASSEMBLY = {"asm", "__asm", "__asm__"}
_PER_THREAD = {"_Thread_local", "__thread", "thread_local"}
_JOINS = re.compile(r"\.(set|equ)|\w ?= ?\w")
_BOUNDARIES = (";", "{", "}")
# Hints, promises, placement and layout, and those whose whole effect libclang puts in the type.
_HARMLESS = frozenset(
    """access align aligned alloc_align alloc_size always_inline artificial assume_aligned cdecl
    cold common const constructor counted_by deprecated destructor dllexport dllimport
    externally_visible fallthrough flatten format format_arg hot leaf likely malloc maybe_unused
    minsize mode no_instrument_function no_sanitize no_sanitize_address no_stack_protector noclone
    nocommon nodebug nodiscard noinline noipa nonnull nonstring noreturn nothrow optnone packed pure
    retain returns_nonnull section sentinel target_clones unlikely unused used vector_size
    visibility warn_unused_result""".split()  # noqa: SIM905
)

# These change how a function's own code is compiled, or where it lies.
_SHAPING = frozenset(
    """cold hot minsize no_instrument_function no_sanitize no_sanitize_address no_stack_protector
    optimize optnone section target target_clones""".split()  # noqa: SIM905
)


class Mark(NamedTuple):
    """An attribute `at` an offset, with the bytes and the `names` of its declaration."""

    name: str
    at: int
    start: int
    end: int
    names: frozenset[str]

    @property
    def shown(self) -> str:
        if self.name in _PER_THREAD:
            return "thread-local storage"
        return "an assembler name" if self.name in _ASSEMBLY else f"the attribute `{self.name}`"


def options_in(kind: str, arguments: Sequence[str]) -> list[str]:
    """The flags that `optimize` or `target` stands for."""
    options = []
    for word in (word for word in arguments if word not in ("(", ")", ",")):
        for option in filter(None, re.split(r"[,\s]+", word.strip('"'))):
            prefix = "-O" if option.isdigit() else "-" if option[0] == "O" else "-f"
            prefix = "" if option[0] == "-" else "-m" if kind == "target" else prefix
            options.append(prefix + option)
    return options


class Attributes:
    """`options` are the flags that attributes set. Among the `shaped` are the names of the
    functions that are not compiled as their neighbours are."""

    def __init__(self, macros: Macros) -> None:
        self._macros = macros
        self.options: list[str] = []
        self.shaped: set[str] = set()
        self._marks = cache(self._find)
        self._named = {
            (name, "typedef" in mark.names): mark
            for file in macros.texts
            for mark in self._marks(file)
            for name in mark.names
        }

    def inside(self, file: str | None, start: int, end: int) -> list[Mark]:
        """Those in the range, or on the statement that it starts with."""
        return [m for m in self._marks(file) if m.at < end and start < m.end] if file else []

    def on(self, declaration: Cursor) -> list[Mark]:
        """Those on this or another declaration of the same thing, in any build."""
        is_body = declaration.kind == "FUNCTION_DECL" and declaration.cursor.is_definition()
        end = declaration.children[-1].start if is_body else self._macros.end(declaration)
        start, kind = declaration.start, declaration.kind
        marks = self._marks(declaration.file) if declaration.file else []
        found = [mark for mark in marks if mark.start < max(end, start + 1) and start < mark.end]
        is_typedef = kind == "TYPEDEF_DECL"
        has_linkage = kind in ("VAR_DECL", "FUNCTION_DECL") and not declaration.is_local
        if (has_linkage or is_typedef) and (
            other := self._named.get((declaration.name, is_typedef))
        ):
            found.append(other)
        return found

    def _find(self, file: str) -> list[Mark]:
        text = self._macros.texts.get(file) or Text(Path(file).read_bytes())
        wanted = _OPENERS | _ASSEMBLY | _PER_THREAD
        uses = list(self._macros.definitions.uses_of(wanted, text))
        for at in range(len(text.spelt) - 1):
            if text.spelt[at] == "[" == text.spelt[at + 1]:
                uses.append((at, end := past_group(text.spelt, at), text.spelt[at:end]))
        for first, last, words in uses:
            if not _SHAPING.isdisjoint(word.strip("_") for word in words):
                self.shaped |= _mark("", text, first, last, words).names
        return [
            _mark(name, text, first, last, words)
            for first, last, words in uses
            for name in self._not_harmless(words)
        ]

    def _not_harmless(self, words: list[str]) -> Iterator[str]:
        for at, word in enumerate(words):
            if word in _ASSEMBLY or word in _PER_THREAD:
                yield word
            elif word in _OPENERS or words[at : at + 2] == ["[", "["]:
                first, brackets = at + (word != "["), 1 + (word != "__declspec")
                listed = words[first + brackets : past_group(words, first) - brackets]
                for part in filter(None, split_at_commas(listed)):
                    name, *arguments = part[3:] if part[1:3] == [":", ":"] and part[3:] else part
                    if (name := name.strip("_")) in ("optimize", "target"):
                        self.options += (options := options_in(name, arguments))
                        if not all(map(is_understood, options)):
                            yield name + "".join(arguments)
                    elif name not in _HARMLESS:
                        yield name


def _mark(name: str, text: Text, first: int, last: int, expansion: list[str]) -> Mark:
    words, own = text.spelt, text.code[first].start
    while first and words[first - 1] not in _BOUNDARIES:
        first -= 1
    while last < len(words) and words[last] not in _BOUNDARIES:
        last += 1
    names, at = set(), first
    while at < last:
        names.add(words[at])
        opens = words[at] == "[" or (words[at] == "(" and words[at + 1 : at + 2] != ["*"])
        at = past_group(words, at) if opens else at + 1
    if name in _ASSEMBLY and words[first] in _ASSEMBLY:
        # Assembly on its own may join any symbols that it names.
        lines = " ".join(word for word in expansion if word[0] == '"')
        names = (
            set(re.findall(r"\w+", lines.replace("\\n", " "))) if _JOINS.search(lines) else set()
        )
    # In `struct s { ... } ATTRIBUTE;`, it stands on the struct.
    first -= words[first - 1 : first] == ["}"]
    return Mark(name, own, text.code[first].start, text.code[last - 1].end, frozenset(names))
