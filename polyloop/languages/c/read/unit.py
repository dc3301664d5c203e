"""One C file under its flags: its syntax, and all that is in force in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.c.read.attributes import Attributes
from polyloop.languages.c.read.flags import parse_flags
from polyloop.languages.c.read.libclang import Cursor, Parsed
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.nesting import check_nesting
from polyloop.languages.c.read.pragmas import Pragmas
from polyloop.languages.c.read.scopes import Scopes
from polyloop.languages.c.read.syntax import outermost_loops
from polyloop.languages.c.read.text import Text, within

_WIDTHS = {"__SIZEOF_POINTER__": "pointers", "__SIZEOF_LONG__": "a `long`"}


class Unit:
    """`given` are the flags from outside, and `flags` has those that the file sets as well."""

    def __init__(self, path: Path, source: bytes, flags: Sequence[str]) -> None:
        self.file, self.text = str(path), Text(source)
        check_nesting(path, self.text)
        try:
            self.given = parse_flags(flags)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        parsed = Parsed(path, source, self.given.for_reading)
        self.macros = Macros(parsed, self.text)
        self._check(parsed)
        self.pragmas, self.attributes = Pragmas(self.macros, self.file), Attributes(self.macros)
        self.flags = self.given.with_options([*self.pragmas.options, *self.attributes.options])
        self.declared = [node for node in parsed.nodes if node.kind.endswith("_DECL")]
        self.functions = [
            node
            for node in self.declared
            if node.kind == "FUNCTION_DECL"
            and node.cursor.is_definition()
            and node.file == self.file
        ]
        self.macros.transient.update(self._defined_in_loops())

    def _defined_in_loops(self) -> Iterator[str]:
        def defined(node: Cursor) -> list[str]:
            inside = within(self.text.directives, node.start, self.macros.end(node))
            return [name for d in inside if d.name in ("define", "undef") for name in d.words[1:2]]

        for function in filter(defined, self.functions):
            yield from (name for loop in outermost_loops(function) for name in defined(loop))

    def _predefined(self, name: str) -> str | None:
        return next((node.words[-1] for node in self.macros.definitions.active.get(name, [])), None)

    def _check(self, parsed: Parsed) -> None:
        for name, what in _WIDTHS.items():
            if (size := self._predefined(name)) not in (None, "8"):
                raise InputError(
                    f"{self.file}: the flags choose a target with {what} of {int(str(size)) * 8} "
                    "bits, and only 64-bit targets are supported"
                )
        for at, message in parsed.errors():
            place = f"{at.file}:{at.line}:{at.column}" if at.file else self.file
            advice = "correct the file, or pass the flags it is compiled with (-I, -D, or after --)"
            if message.endswith("file not found"):
                advice = "name the folder that holds the header with -I"
            elif unknown := self.given.unknown:
                advice = f"the reader does not know the flag `{unknown}`, and left it out"
            raise InputError(f"{place}: {message}\n  help: {advice}")

    @cached_property
    def words(self) -> set[str]:
        """Those of the file, and all that its macros could yield."""
        return self.macros.definitions.reached(self.text.spelt)

    @cached_property
    def global_names(self) -> set[str]:
        return {node.name for node in self.declared}

    @cached_property
    def _local(self) -> list[Cursor]:
        parts = (part for function in self.functions for part in function.descendants())
        return [part for part in parts if part.kind.endswith("_DECL")]

    @cached_property
    def local_names(self) -> set[str]:
        """Those that some function declares, and so may hide."""
        return {node.name for node in self._local}

    @property
    def lasting_names(self) -> frozenset[str]:
        """Those of the user's constants, types, functions and static variables."""
        own = [node for node in self.declared if not node.is_system]
        own += (c for node in list(own) if node.kind == "ENUM_DECL" for c in node.children)
        own += (n for n in self._local if n.kind not in ("VAR_DECL", "PARM_DECL", "FIELD_DECL"))
        own += (n for n in self._local if n.kind == "VAR_DECL" and n.lives_forever)
        return frozenset(node.name for node in own)

    @property
    def is_c89(self) -> bool:
        return self._predefined("__STDC_VERSION__") in (None, "199409L")

    @cached_property
    def has_heap(self) -> bool:
        """Whether the linker will take `calloc` and `free` from the C library."""
        own = (node for node in self.declared if node.name in ("calloc", "free"))
        return self._predefined("__STDC_HOSTED__") == "1" and not any(
            node.kind == "VAR_DECL" or (node.kind == "FUNCTION_DECL" and node.definition)
            for node in own
        )

    @cached_property
    def has_math_errno(self) -> bool:
        return not self._predefined("__NO_MATH_ERRNO__")

    @cached_property
    def points_to_errno(self) -> bool:
        """Whether math functions set `errno`, and the user's code may take its address."""
        for text in self.macros.texts.values() if self.has_math_errno else ():
            words = [*text.spelt, *(word for line in text.directives for word in line.words)]
            pairs = pairwise(word for word in words if word != "(")
            if "__errno_location" in words or ("&", "errno") in pairs:
                return True
        return False

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.macros, self.declared)

    def obstacle(self, function: Cursor) -> str | None:
        """Why no loop of the function may be modelled."""
        if unknown := self.given.unknown:
            return f"is compiled with `{unknown}`, whose effect is not known"
        for mark in self.attributes.on(function):
            # These only say which body a name stands for.
            if mark.name not in ("weak", "gnu_inline", "asm", "__asm", "__asm__"):
                return f"is in a function with {mark.shown}, whose effect is not known"
        shown = self.scopes.marked.get(function.name)
        return shown and f"is compiled under {shown}, whose effect is not known"

    def mark_on(self, declaration: Cursor) -> str | None:
        """What the declaration has that is not modelled."""
        marks = (mark.shown for mark in self.attributes.on(declaration) if mark.name != "cleanup")
        is_static = declaration.kind == "VAR_DECL" and declaration.lives_forever
        if is_static and declaration.is_per_thread:
            return "thread-local storage"
        if declaration.kind == "TYPEDEF_DECL" and declaration.is_underaligned:
            return "an attribute that lowers its alignment"
        if (is_static or declaration.kind == "FUNCTION_DECL") and (
            pragma := self.pragmas.marked.get(declaration.name)
        ):
            return pragma
        is_outer = declaration.kind not in ("VAR_DECL", "PARM_DECL", "FIELD_DECL") or is_static
        return next(marks, self.scopes.marked.get(declaration.name) if is_outer else None)
