"""What a name could expand to in any build: its definitions in every branch of the user's files."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.text import Text, past_group, split_at_commas
from polyloop.tree.closure import closure

_LONGEST_EXPANSION = 20_000


class Definition(NamedTuple):
    parameters: tuple[str, ...] | None
    body: tuple[str, ...]

    @property
    def sample_arguments(self) -> str:
        if self.parameters is None:
            return ""
        return "(" + ", ".join(f"_{k}" for k in range(len(self.parameters))) + ")"


def definition_of(words: Sequence[str], is_function_like: bool) -> Definition:
    """From the words after the macro's name."""
    if not is_function_like:
        return Definition(None, tuple(words))
    end = past_group(words, 0)
    names = (part[0] for part in split_at_commas(words[1 : end - 1]) if part)
    parameters = tuple("__VA_ARGS__" if name == "..." else name for name in names)
    return Definition(parameters, tuple(words[end:]))


class Definitions:
    """`active` has those that libclang met, system headers' included. `written` has the file and
    offset of each `#define` and `#undef` in the user's files, and `undefined` the latter's names.
    """

    def __init__(self, nodes: Iterable[Cursor], texts: Mapping[str, Text]) -> None:
        self._texts = texts
        self.active: dict[str, list[Cursor]] = defaultdict(list)
        for node in (node for node in nodes if node.kind == "MACRO_DEFINITION"):
            self.active[node.name].append(node)
        self.written: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self.undefined: set[str] = set()
        self._own: dict[str, list[Definition]] = defaultdict(list)
        for file, text in texts.items():
            for start, _, words, is_function_like in text.directives:
                match words:
                    case ("define" | "undef" as kind, name, *rest) if not text.is_dead(start):
                        self.written[name].append((file, start))
                        if kind == "define":
                            self._own[name].append(definition_of(rest, is_function_like))
                        else:
                            self.undefined.add(name)
                    case ("pragma", "push_macro" | "pop_macro", "(", quoted, ")"):
                        self.written[quoted.strip('"')].append((file, start))
                        self.undefined.add(quoted.strip('"'))
        self.names = self.active.keys() | self._own.keys()
        self.of = cache(self._all)
        self._closure = cache(self._reach)

    def _all(self, name: str) -> list[Definition]:
        others = (node for node in self.active.get(name, []) if node.file not in self._texts)
        found = (definition_of(node.words[1:], node.is_function_like) for node in others)
        return list(dict.fromkeys([*self._own.get(name, []), *found]))

    def _reach(self, name: str) -> frozenset[str]:
        def inner(word: str) -> Iterator[str]:
            return (w for names, body in self.of(word) for w in body if w not in (names or ()))

        return frozenset(closure([name], inner))

    def reached(self, words: Iterable[str]) -> set[str]:
        """The words, and all that the macros among them could expand to."""
        found = set(words)
        return found.union(*map(self._closure, found & self.names))

    def uses_of(self, wanted: set[str], text: Text) -> Iterator[tuple[int, int, list[str]]]:
        """Where one of the words stands, or a macro that could yield it: the first position in
        the code, the one after the last, and each way to expand that, one after the other."""
        starts = {word for word in set(text.spelt) if wanted & self.reached([word])}
        end = 0
        for at, word in enumerate(text.spelt):
            if word in starts and at >= end and not text.is_dead(text.code[at].start):
                is_call = word not in self.names or any(d.parameters for d in self.of(word))
                end = text.past_call(at) if is_call or text.past_call(at) == at + 3 else at + 1
                yield at, end, self._expanded(text.spelt[at:end], wanted, frozenset())

    def expansion(self, words: Sequence[str]) -> list[str]:
        """With all macros expanded, if each has one definition."""
        return self._expanded(words, set(self.names), frozenset())

    def _expanded(self, words: Sequence[str], wanted: set[str], open_: frozenset[str]) -> list[str]:
        result: list[str] = []
        at = 0
        while at < len(words):
            name, at = words[at], at + 1
            if name in open_ or name not in self.names or len(result) > _LONGEST_EXPANSION:
                result.append(name)
                continue
            end = past_group(words, at) if words[at : at + 1] == ["("] else at
            if not wanted & self.reached(words[at - 1 : end]) and not open_:
                result.append(name)
                continue
            arguments = split_at_commas(words[at + 1 : end - 1])
            for definition in self.of(name):
                body = _substituted(definition, arguments)
                body += words[at:end] if definition.parameters is None else []
                result += self._expanded(body, wanted, open_ | {name})
            at = end
        return result


def _substituted(definition: Definition, arguments: list[list[str]]) -> list[str]:
    """The last parameter takes all arguments that are left, as a variadic one does."""
    names = definition.parameters or ()
    rest = [word for part in arguments[len(names) - 1 :] for word in (",", *part)][1:]
    values = dict(zip(names, [*arguments[: len(names) - 1], rest], strict=False))
    result: list[str] = []
    for word in definition.body:
        new = values.get(word, [word])
        if result[-1:] == ["#"]:
            result[-1] = json.dumps(" ".join(new))
        elif result[-1:] == ["##"]:
            result[-2:] = ["".join(result[-2:-1] + new[:1]), *new[1:]]
        else:
            result += new
    return result
