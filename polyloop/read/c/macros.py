"""Which macros the code relies on, and how another build could notice that they changed.

A macro that stands for one constant is kept by name. Any other macro that `-D` can change, since
it is defined on the command line or under an `#if`, is pinned: the guard compares its expansion
with the one that was read.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from polyloop.read.c.libclang import Node, Unit
from polyloop.tree.program import EXPANSION_MACROS

# A directive may follow a line break of any kind, a byte-order mark or a comment.
_CONDITIONAL = re.compile(
    rb"(?:^|(?<=[\r\n])|(?<=\xef\xbb\xbf)|(?<=\*/))[ \t]*#[ \t]*(if|el|endif)"
)
_UNDEF = re.compile(rb"#\s*undef\s+(\w+)")
_INCLUDE_GUARD = re.compile(rb"[ \t]*#\s*ifndef\s+(\w+)[^\n]*\s*#\s*define\s+\1[ \t]*(\r|\n|/)")


class Macros:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.definitions: dict[str, list[Node]] = defaultdict(list)
        self._uses: dict[str | None, list[Node]] = defaultdict(list)
        for node in unit.nodes:
            if node.kind == "MACRO_DEFINITION":
                self.definitions[node.name].append(node)
            elif node.kind == "MACRO_INSTANTIATION" and not node.is_system:
                self._uses[node.file].append(node)
        for uses in self._uses.values():
            uses.sort(key=lambda use: use.start)
        self._named: set[Node] = set()
        self._words = cache(Node.words)
        self._branches = cache(self._find_branches)

    def uses(self, file: str | None, start: int, end: int) -> list[Node]:
        uses = self._uses[file]
        first = bisect_left(uses, start, key=lambda use: use.start)
        return uses[first : bisect_left(uses, end, key=lambda use: use.start)]

    def end(self, node: Node) -> int:
        """The true end of a node, which libclang cuts short inside a macro argument."""
        if node.ends_in_argument and (uses := self.uses(node.file, node.end, node.end + 1)):
            return uses[0].end
        return node.end

    def constant(self, node: Node) -> tuple[str, int | float] | None:
        """The name and value of the macro that expands to exactly this literal or parenthesis."""
        at = node.written_at
        for use in self.uses(node.file, at, at + 1):
            is_fixed = not self.is_positional([use.name])
            if use.referenced and is_fixed and self._is_operand(use.referenced, frozenset()):
                names = [n.referenced for n in node.descendants() if n.kind == "DECL_REF_EXPR"]
                local = any(name and name.kind != "ENUM_CONSTANT_DECL" for name in names)
                if not local and isinstance(value := node.evaluate(), int | float):
                    self._named.add(use)
                    return use.name, value
        return None

    def _is_operand(self, definition: Node, seen: frozenset[str]) -> bool:
        """Whether the expansion is one token or one parenthesis."""
        body = self._words(definition)[1:]
        if definition.is_function_like or not body or definition.name in seen:
            return False
        if len(body) == 1:
            inner = self.definitions.get(body[0], [])
            return all(self._is_operand(d, seen | {definition.name}) for d in inner)
        depth = 0
        for word in body[:-1]:
            depth += (word == "(") - (word == ")")
            if depth <= 0:
                return False
        return True

    def _find_branches(self, file: str) -> list[tuple[int, int]]:
        """The byte ranges of the file's `#if` branches, an include guard aside."""
        main = file == self._unit.file
        source = self._source(file)
        branches, opened = [], list[int]()
        for found in _CONDITIONAL.finditer(source):
            if found[1] != b"if" and opened:
                start = opened.pop()
                if main or opened or not _INCLUDE_GUARD.match(source, start):
                    branches.append((start, found.start()))
            if found[1] != b"endif":
                opened.append(found.start())
        return branches

    def is_conditional(self, node: Node, use: int) -> bool:
        """Whether the code at offset `use` can be compiled without this definition."""
        if node.file is None:
            return not node.name.startswith("__")
        if node.is_system:
            return False
        place: tuple[str, int] | None = node.file, node.start
        while place:
            file, offset = place
            main = file == self._unit.file
            for start, end in self._branches(file):
                if start <= offset < end and not (main and start <= use < end):
                    return True
            place = None if main else self._unit.includers.get(file)
        return False

    def _reached(self, names: Iterable[str]) -> set[str]:
        """The names, and all that the user's macros among them expand to."""
        seen = set(names)
        pending = list(seen)
        while pending:
            for definition in self.definitions.get(pending.pop(), []):
                if not definition.is_system and (definition.file or definition.name[:2] != "__"):
                    inner = set(self._words(definition)) - seen
                    seen |= inner
                    pending += inner
        return seen

    def _can_change(self, name: str, use: int) -> bool:
        definitions = (d for word in self._reached([name]) for d in self.definitions.get(word, []))
        return any(self.is_conditional(definition, use) for definition in definitions)

    def is_positional(self, words: Iterable[str]) -> bool:
        """Whether the text means something else on another line."""
        return not self._reached(words).isdisjoint(("__LINE__", "__COUNTER__"))

    def is_settled(self, name: str) -> bool:
        """Whether the macro, and each that it uses, keeps one meaning once it is defined."""
        for word in self._reached([name]) & self.definitions.keys():
            if len(self.definitions[word]) > 1 or word.encode() in self._undefined:
                return False
        return True

    @cached_property
    def _undefined(self) -> set[bytes]:
        files = self._unit.file, *self._unit.includers
        return {name for file in files for name in _UNDEF.findall(self._source(file))}

    def _source(self, file: str) -> bytes:
        return self._unit.source if file == self._unit.file else Path(file).read_bytes()

    def may_drop_code(self, use: Node) -> bool:
        """Whether the macro ignores an argument, as `assert` does under NDEBUG."""
        if not use.referenced or not use.referenced.is_function_like:
            return False
        words = self._words(use.referenced)
        close = words.index(")")
        names = {"__VA_ARGS__" if word == "..." else word for word in words[2:close]} - {","}
        return not names <= set(words[close:])

    def can_change(self, function: Node) -> bool:
        """Whether another build could give the function another body."""
        file, start, end = function.file, function.start, self.end(function)
        branches = self._branches(file) if file and not function.is_system else []
        return self.is_conditional(function, -1) or any(start <= s < end for s, _ in branches)

    def to_pin(self, file: str | None, start: int, end: int, use: int) -> list[str]:
        """A sample call of each macro in the range that can change and is not kept by name."""
        calls = []
        for found in self.uses(file, start, end):
            if found.referenced and found not in self._named and self._can_change(found.name, use):
                calls.append(found.name + self._sample_arguments(found.referenced))
        return calls

    def _sample_arguments(self, definition: Node) -> str:
        if not definition.is_function_like:
            return ""
        words = self._words(definition)
        names = [word for word in words[2 : words.index(")")] if word != ","]
        return "(" + ", ".join(f"_{k}" for k in range(len(names))) + ")"

    def pins(self, calls: Iterable[str]) -> dict[str, str]:
        """For each call, a C condition that holds where it expands as it does here."""
        calls = list(dict.fromkeys(calls))
        if not calls:
            return {}
        probes = [
            f"const char *polyloop_{k} = POLYLOOP_TEXT({call});" for k, call in enumerate(calls)
        ]
        tail = "\n".join(["", "", *EXPANSION_MACROS, *probes]).encode()
        unit = Unit(Path(self._unit.file), self._unit.source + tail, self._unit.flags)
        texts = {n.name: n.evaluate() for n in unit.nodes[-len(calls) :]}
        return {
            call: f"POLYLOOP_IS({call}, {json.dumps(texts.get(f'polyloop_{k}') or '')})"
            for k, call in enumerate(calls)
        }
