"""The words of LLVM's assembly language. The text is valid: LLVM has already parsed it.

Types and values stay strings, such as `[8 x double]`, `%i` and `42`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import pairwise

NAME = r'(?:"[^"]*"|[-\w.$]+)'
_TOKEN = re.compile(r'[%@!c]?"[^"]*"|[%@!#]?[-+\w.$]+|\S')
_LOCAL = re.compile(rf'(\blabel\s+)?(%{NAME})|"[^"]*"')
_TYPE_WORD = re.compile(
    r"i\d+|ptr|void|half|bfloat|float|double|fp128|x86_\w+|ppc_fp128|label|token|metadata|target"
)
_UNUSUAL = re.compile(
    r"""
      ;[^\r\n]*
    | (?P<name>[%@]"[^"]*"|"[^"]*":)
    | "[^"\n]*"
    | (?P<other>
          " | /\* | \r(?!\n) | addrspace\s*\(\s*0 | <\s+\{ | \}\s+>
        | (?<![-+\w.$])(?:[-i]?0\d | [us]0x | (?:x|global|constant)[<{%\[])
      )
    """,
    re.VERBOSE,
)
_PRINTED_NAME = re.compile(r"(?:[ -\[\]-~]|\\(?:22|5C|7F|[0189A-F][0-9A-F]))*")
_ENTITY = re.compile(
    rf"([%@!$^]{NAME}\s*=|(?<![-\w.$%@!])(?:declare|attributes|target|source_filename|module)"
    r'\s+(?![\s(]))|"[^"]*"'
)
_OPENING, _CLOSING = frozenset("([{<"), frozenset(")]}>")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def depth_change(words: list[str]) -> int:
    return sum((word in _OPENING) - (word in _CLOSING) for word in words)


def without_comment(line: str) -> str:
    code = re.match(r'(?:[^;"]+|"[^"]*")*', line)
    return code[0].strip() if code else ""


def is_spelt_as_printed(text: str) -> bool:
    """Whether each name, number and comment has the one spelling that LLVM itself writes."""
    return not any(
        found["other"] or (found["name"] and not _PRINTED_NAME.fullmatch(found["name"]))
        for found in _UNUSUAL.finditer(text)
    )


def entities(code: str) -> list[str]:
    """The statements in text that holds no comments and no function definitions."""
    code = re.sub(r'("[^"]*")|\s+(?=[()])|(?<=\()\s+', lambda found: found[1] or "", code)
    starts = [found.start() for found in _ENTITY.finditer(code) if found[1]]
    return [code[start:end].strip() for start, end in pairwise([*starts, len(code)])]


def fields(text: str) -> list[str]:
    """The parts between the commas that are outside all brackets."""
    parts, start, depth = [], 0, 0
    for word in _TOKEN.finditer(text):
        depth += depth_change([word[0]])
        if word[0] == "," and depth == 0:
            parts.append(text[start : word.start()].strip())
            start = word.end()
    return [*parts, text[start:].strip()] if text.strip() else []


def bracketed(text: str, start: int = 0) -> tuple[int, int]:
    """The span of what is inside the first pair of brackets from `start` on."""
    depth, first = 0, start
    for word in _TOKEN.finditer(text, start):
        if word[0] in _OPENING and depth == 0:
            first = word.end()
        depth += depth_change([word[0]])
        if word[0] in _CLOSING and depth == 0:
            return first, word.start()
    raise ValueError(f"no brackets in {text!r}")


def parameter_list(header: str) -> tuple[int, int]:
    """The span of the parameters in a function's declaration or definition."""
    return bracketed(header, next(w for w in _TOKEN.finditer(header) if w[0][0] == "@").end())


def argument_list(call: str) -> tuple[str, int, int]:
    """The last word of what is called, and the span of the arguments.

    A type's parameters may come before them, and attributes such as `memory(none)` after.
    """
    depth, before, found = 0, "call", ("", 0)
    for word in _TOKEN.finditer(call):
        is_callee = before[0] in '@%")' or before in ("null", "undef", "poison")
        if word[0] == "(" and depth == 0 and is_callee:
            found = before, word.start()
        depth, before = depth + depth_change([word[0]]), word[0]
    return found[0], *bracketed(call, found[1])


def split_type(text: str) -> tuple[list[str], str, str]:
    """The keywords before the first type, that type, and the rest. `T*` is spelt `ptr`."""
    words = list(_TOKEN.finditer(text))
    first = at = next(
        index
        for index, word in enumerate(words)
        if word[0] in "[{<" or word[0][0] == "%" or _TYPE_WORD.fullmatch(word[0])
    )
    depth = 0
    while True:
        depth += depth_change([words[at][0]])
        at += 1
        if depth == 0 and (at == len(words) or words[at][0] not in ("*", "(", "addrspace")):
            break
    kind = text[words[first].start() : words[at - 1].end()]
    if kind.endswith("*"):
        space = re.search(r"(addrspace\(\d+\))\s*\*$", kind)
        kind = f"ptr {space[1]}" if space else "ptr"
    return [word[0] for word in words[:first]], kind, text[words[at - 1].end() :].strip()


def locals_in(text: str) -> list[str]:
    """The `%` names other than labels. Names of types are among them, and match no value."""
    return [name for label, name in _LOCAL.findall(text) if name and not label]


def labels_in(text: str) -> list[str]:
    return [name for label, name in _LOCAL.findall(text) if label]


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Replace values and labels, all at once."""
    return _LOCAL.sub(lambda m: (m[1] or "") + names[m[2]] if m[2] in names else m[0], text)


def bare(name: str) -> str:
    """A name without its sigil and quotes."""
    return name[1:].strip('"')


def is_numbered(name: str) -> bool:
    return name[1:].isdigit()
