"""Where macros are used, and which code another build could replace.

What a loop relies on is tested by its pins. No test can show a function's body or the code after a
loop, so for those it matters whether they lie under an `#if`, or come from a macro that does.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from polyloop.languages.c.read.definitions import Definitions
from polyloop.languages.c.read.libclang import Cursor, Parsed
from polyloop.languages.c.read.text import Text, Token, past_group, within

_STANDARD_HEADERS = re.compile(
    r"(assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|(tg)?math|string|time|wchar"
    r"|std(align|arg|bool|def|int|io|lib|noreturn|c-predef)|omp)\.h"
)


@lru_cache(maxsize=256)
def _header(source: bytes) -> Text:
    """The files of one program mostly include the same ones."""
    return Text(source)


class Macros:
    """`texts` has the main file and the user's own headers."""

    def __init__(self, unit: Parsed, main: Text) -> None:
        self.parsed = unit
        self.texts = {file: _header(Path(file).read_bytes()) for file in unit.own_headers}
        self.texts[unit.file] = main
        self.definitions = Definitions(unit.nodes, self.texts)
        self._uses: dict[str | None, list[Cursor]] = defaultdict(list)
        for node in unit.nodes:
            if node.kind == "MACRO_INSTANTIATION" and not node.is_system:
                self._uses[node.file].append(node)
        for uses in self._uses.values():
            uses.sort(key=lambda use: use.start)
        self.transient: set[str] = set()
        """Those that a loop defines or undefines. New code stands before it, and names none."""
        self._named: dict[tuple[str | None, int], str | None] = {}
        self._branches = cache(self._find_branches)
        self._is_standard_file = cache(self._find_if_standard)
        self.is_standard_name = cache(self._find_if_standard_name)
        self._conditions = cache(self._find_conditions)

    def uses(self, file: str | None, start: int, end: int) -> list[Cursor]:
        uses = self._uses[file]
        first = bisect_left(uses, start, key=lambda use: use.start)
        return uses[first : bisect_left(uses, end, key=lambda use: use.start)]

    def end(self, node: Cursor) -> int:
        """The true end of a node, which libclang cuts short inside a macro argument."""
        if node.ends_in_argument and (uses := self.uses(node.file, node.end, node.end + 1)):
            return uses[0].end
        return node.end

    def constant(self, node: Cursor) -> tuple[str, int | float] | None:
        """The name and value of the macro that expands to exactly this literal or parenthesis."""
        if (at := node.written_at) == node.opened_at:
            return None  # It is only a part, as the 2 of `(n / 2)` is.
        for use in self.uses(node.file, at, at + 1):
            is_fixed = not self.is_positional([use.name])
            is_fixed &= self.transient.isdisjoint(self.definitions.reached([use.name]))
            if use.referenced and is_fixed and self._is_operand(use.name, frozenset()):
                local = any(target.kind != "ENUM_CONSTANT_DECL" for target in node.named)
                if not local and isinstance(value := node.evaluate(), int | float):
                    self._named[use.file, use.start] = node.type.get_canonical().spelling
                    return use.name, value
        return None

    def _is_operand(self, name: str, seen: frozenset[str]) -> bool:
        """Whether the expansion in this build is one token or one parenthesis."""
        for definition in self.definitions.active.get(name, []):
            body = definition.words[1:]
            if definition.is_function_like or not body or name in seen:
                return False
            if len(body) == 1 and not self._is_operand(body[0], seen | {name}):
                return False
            if len(body) > 1 and (body[0] != "(" or past_group(body, 0) < len(body)):
                return False
        return True

    def _find_branches(self, file: str | None) -> list[tuple[int, int]]:
        """The byte ranges of the file's `#if` branches, an include guard aside."""
        if file not in self.texts:
            return []
        guard = self.texts[file].guard if file != self.parsed.file else None
        return [(d.start, end) for d, end in self.texts[file].branches if d is not guard]

    def _around(self, file: str | None, offset: int) -> Iterator[tuple[int, int]]:
        """The branches that hold this place. Those in headers are given as empty ranges."""
        place: tuple[str | None, int] | None = file, offset
        while place and place[0]:
            file, offset = place
            main = file == self.parsed.file
            for start, end in self._branches(file):
                if start <= offset < end:
                    yield (start, end) if main else (0, 0)
            place = None if main else self.parsed.includers.get(str(file))
            if place and (text := self.texts.get(place[0])) and text.source[place[1]] not in b'"<':
                yield 0, 0  # A macro names the header.

    def is_conditional(self, node: Cursor, use: int) -> bool:
        """Whether the code at offset `use` can be compiled without this declaration, or with
        another text of it."""
        if node.file not in self.texts:
            return not self.is_standard(node)
        # A qualifier or an attribute may stand before or behind what libclang calls its range.
        text = self.texts[node.file]
        first, last = text.index(node.start), text.index(self.end(node))
        while first and text.spelt[first - 1] not in (";", "{", "}", "(", ","):
            first -= 1
        ends = text.code[first : first + 1] + text.code[last : last + 1]
        is_definition = node.kind == "FUNCTION_DECL" and node.cursor.is_definition()
        start, end = ends[0].start, self.end(node) if is_definition else ends[-1].start
        if any(start <= at < end for branch in self._branches(node.file) for at in branch):
            return True
        return any(not first <= use < last for first, last in self._around(node.file, node.start))

    def _find_conditions(self, name: str) -> set[tuple[int, int]]:
        """The branches on which the name's meaning depends; the command line is an empty one."""
        reached = self.definitions.reached([name])
        found = {(0, 0)} if "##" in reached and not self.is_standard_name(name) else set()
        for word in reached & self.definitions.names:
            for place in self.definitions.written.get(word, []):
                found.update(self._around(*place))
            files = {node.file for node in self.definitions.active.get(word, [])}
            if files - self.texts.keys() and not self.is_standard_name(word):
                found.add((0, 0))
        return found

    def changeable(self, file: str | None, start: int, end: int, use: int) -> Iterator[Token]:
        """The names in the range that another build may expand in another way at offset `use`."""
        for token in within(self.texts[file].code, start, end) if file in self.texts else ():
            if token.word in self.definitions.names and any(
                not first <= use < last for first, last in self._conditions(token.word)
            ):
                yield token

    def is_positional(self, words: Iterable[str]) -> bool:
        """Whether the text means something else on another line."""
        return not self.definitions.reached(words).isdisjoint(("__LINE__", "__COUNTER__"))

    def _find_if_standard(self, file: str | None) -> bool:
        while file and file not in self.texts:
            if _STANDARD_HEADERS.fullmatch(Path(file).name):
                return True
            file, _ = self.parsed.includers.get(file, (None, 0))
        return False

    def is_standard(self, node: Cursor) -> bool:
        """Whether the compiler or a header of standard C has it, alike in every build."""
        return self._is_standard_file(node.file) if node.file else node.name.startswith("__")

    def _find_if_standard_name(self, word: str) -> bool:
        if word in self.definitions.written:
            return word == "NULL"  # Programs define it in case no header does.
        found = self.definitions.active.get(word)
        return all(map(self.is_standard, found)) if found else word.startswith("__")

    def is_plain(self, declaration: Cursor, but_for_variables: bool = False) -> bool:
        """Whether it is written out with keywords and numbers, for every build."""
        file, named = declaration.file, {part.kind for part in declaration.descendants()}
        return not (
            self.is_conditional(declaration, declaration.start if declaration.is_local else -1)
            or self.uses(file, declaration.start, self.end(declaration))
            or "TYPE_REF" in named
            or ("DECL_REF_EXPR" in named and not but_for_variables)
        )

    def _path_to(self, file: str | None, offset: int) -> list[int]:
        """The offsets of the `#include`s that lead to a place, and then its own."""
        path = [offset]
        while file != self.parsed.file and file in self.parsed.includers:
            file, offset = self.parsed.includers[file]
            path.insert(0, offset)
        return path if file == self.parsed.file else [0, 0, *path]

    def reached_at(self, node: Cursor) -> int:
        """Its offset in the main file, or that of the `#include` which leads to it."""
        return self._path_to(node.file, node.start)[0]

    def changes_between(self, name: str, *places: tuple[str | None, int]) -> bool:
        """Whether the macro, or one that it uses, is defined or undefined between two places."""
        definitions = self.definitions
        first, last = sorted(self._path_to(*place) for place in places)
        for word in definitions.reached([name]) & definitions.names:
            active = ((node.file, node.start) for node in definitions.active.get(word, []))
            events = (*definitions.written.get(word, []), *active)
            if any(first < self._path_to(*event) < last for event in events):
                return True
        return False

    def constant_type(self, file: str | None, offset: int) -> str | None:
        """That of the macro which stands here, if it was read as a constant."""
        return self._named.get((file, offset))
