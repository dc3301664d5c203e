"""The words of LLVM's assembly language. The text is valid: LLVM has already parsed it.

Types and values stay strings, such as `[8 x double]`, `%i` and `42`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

NAME = r'(?:"[^"]*"|[-\w.$]+)'
_TOKEN = re.compile(r'[%@!c]?"[^"]*"|[%@!#]?[-+\w.$]+|\S')
_PUNCTUATION = re.compile(r'"[^"]*"|[][(){}<>,]')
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
DEPTHS = dict.fromkeys("([{<", 1) | dict.fromkeys(")]}>", -1)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def outermost(text: str) -> Iterator[re.Match[str]]:
    """The words outside all brackets. An opening bracket stands for all that it holds."""
    depth = 0
    for word in _TOKEN.finditer(text):
        if depth == 0:
            yield word
        depth += DEPTHS.get(word[0], 0)


def last_word(text: str, wanted: str) -> int:
    """Where it last starts outside all brackets, or else the text's length."""
    return max((word.start() for word in outermost(text) if word[0] == wanted), default=len(text))


def depth_change(line: str) -> int:
    return sum(DEPTHS.get(mark, 0) for mark in _PUNCTUATION.findall(line))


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
    for word in _PUNCTUATION.finditer(text):
        depth += DEPTHS.get(word[0], 0)
        if word[0] == "," and depth == 0:
            parts.append(text[start : word.start()].strip())
            start = word.end()
    return [*parts, text[start:].strip()] if text.strip() else []


def bracketed(text: str, start: int = 0) -> tuple[int, int]:
    """The span of what is inside the first pair of brackets from `start` on."""
    depth, first = 0, start
    for word in _PUNCTUATION.finditer(text, start):
        change = DEPTHS.get(word[0], 0)
        first = word.end() if change > 0 and depth == 0 else first
        depth += change
        if change < 0 and depth == 0:
            return first, word.start()
    raise ValueError(f"no brackets in {text!r}")


def inside(text: str) -> str:
    """What the first pair of brackets holds."""
    return text[slice(*bracketed(text))]


def argument_list(call: str) -> tuple[str, int, int]:
    """The last word of what is called, and the span of the arguments.

    A type's parameters may come before them, and attributes such as `memory(none)` after.
    """
    *_, (callee, bracket) = (
        (before[0], word)
        for before, word in pairwise(outermost(call))
        if word[0] == "(" and (before[0][0] in '@%"(' or before[0] in ("null", "undef", "poison"))
    )
    return callee, *bracketed(call, bracket.start())


def split_type(text: str) -> tuple[str, str, str]:
    """What stands before the first type, that type, and the rest. `T*` is spelt `ptr`."""
    words = outermost(text)
    start = next(w for w in words if w[0][0] in "[{<%" or _TYPE_WORD.fullmatch(w[0])).start()
    end = next((w.start() for w in words if w[0] not in ("*", "(", "addrspace")), len(text))
    kind = text[start:end].rstrip()
    if kind.endswith("*"):
        space = re.search(r"(addrspace\(\d+\))\s*\*$", kind)
        kind = f"ptr {space[1]}" if space else "ptr"
    return text[:start], kind, text[end:].strip()


def bits_of(kind: str) -> int:
    """Zero for a type that is no integer."""
    return int(kind[1:]) if kind[0] == "i" and kind[1:].isdigit() else 0


def lanes(kind: str) -> tuple[int, str]:
    """The length and the element of a type `<N x T>`. Any other type has 0 lanes of itself."""
    words = kind[1:-1].split(maxsplit=2)
    return (int(words[0]), words[2]) if kind[0] == "<" and words[0].isdigit() else (0, kind)


def in_lanes(count: int, element: str) -> str:
    """The opposite of `lanes`."""
    return f"<{count} x {element}>" if count else element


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


def escaped(text: str) -> str:
    """As it may stand between quotes."""
    return "".join(f"\\{byte:02X}" for byte in os.fsencode(text))


def unescaped(text: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return escape[1] if escape[1] == b"\\" else bytes([int(escape[1], 16)])

    raw = text.encode(errors="surrogateescape")
    return os.fsdecode(re.sub(rb"\\(\\|\w\w)", byte, raw)) if "\\" in text else text


def is_numbered(name: str) -> bool:
    return name[1:].isdigit()
