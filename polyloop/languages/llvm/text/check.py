"""Ask LLVM whether a module is valid, and what it holds."""

from __future__ import annotations

import re
from importlib.util import find_spec
from typing import NamedTuple

from polyloop.errors import InputError
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.worker import described

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")

Outline = list[list[tuple[str, str]]]
"""The opcode and result type of each instruction in each block of a function."""


class ValidModule(NamedTuple):
    """A valid module as LLVM writes it. If `renamed`, some values have new names."""

    text: str
    bitcode: bytes
    renamed: bool
    functions: list[Outline]


def is_bitcode(source: bytes) -> bool:
    return source.startswith(_BITCODE_MAGIC)


def require_llvmlite(name: str) -> None:
    if find_spec("llvmlite") is None:
        raise InputError(
            f"{name}: reading LLVM IR needs llvmlite; install it with: pip install 'polyloop[llvm]'"
        )


def check(source: bytes, name: str) -> ValidModule:
    """Parse and verify a module, or raise `InputError` with LLVM's message."""
    require_llvmlite(name)
    if not is_bitcode(source) and b"\0" in source:
        raise InputError(f"{name}: neither LLVM bitcode nor LLVM assembly in UTF-8")
    if isinstance(found := described(source, is_bitcode(source)), str):
        raise InputError(_located(found, source, name))
    return ValidModule(**found)


def _located(message: str, source: bytes, name: str) -> str:
    """The parser gives a position. The verifier only quotes instructions, so look them up."""
    message = re.sub(r"LLVM (IR|bitcode) parsing error\n|LLVM ERROR: Broken.*", "", message).strip()
    if "<string>:" in message:
        return message.replace("<string>:", f"{name}:")

    def words(line: str) -> list[str]:
        code = re.split(r",\s*(?:!|align\b)|\s#\d", syntax.without_comment(line))[0]
        return syntax.tokens(code)

    lines = [words(line) for line in source.decode(errors="replace").split("\n")]
    quoted = [words(line) for line in message.splitlines() if line.startswith("  ")]
    found = [lines.index(line) + 1 for line in quoted if line and line in lines]
    where = f"{name}:{found[-1]}" if found else name
    return f"{where}: error: invalid LLVM IR: {message or 'LLVM crashed while reading it'}"
