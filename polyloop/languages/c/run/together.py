"""Many rewritten versions of one function in one file, so that the compiler starts only once."""

from __future__ import annotations

import re
from collections.abc import Sequence

from polyloop.languages.builder import Version
from polyloop.tree.program import BEGIN_MARK, END_MARK, KERNEL, Function, Program

_BEGIN, _END = map(re.escape, (BEGIN_MARK, END_MARK))
OUTSIDE = re.compile(rf"(?s)(?<!{{ ){_BEGIN}.*?{_END}(?:\r?\n){{0,2}}".encode())
"""What polyloop puts between declarations: a prelude or a kernel."""
_INSIDE = re.compile(rf"(?s){{ {_BEGIN}.*?{_END} }}".encode())
_KERNELS = re.compile(rf"\b{KERNEL}\w+".encode())


def together(program: Program, function: Function, versions: Sequence[Version]) -> bytes | None:
    """Each stands just after the function, and so sees the same macros and declarations."""
    source, origin = program.source, function.origin
    before, after, parts = source[: origin.start], source[origin.end :], []
    for version in versions:
        rest, name = OUTSIDE.sub(b"", version.code), version.name.encode()
        if not (rest.startswith(before) and rest.endswith(after)):
            return None
        text = _without(rest[len(before) : len(rest) - len(after)], version.unused)
        text, found = re.subn(rb"\b%s(?=\s*\()" % function.name.encode(), name, text, count=1)
        if not found:
            return None
        whole = b"".join([b"\n", *OUTSIDE.findall(version.code), text, b"\n"])
        parts.append(_KERNELS.sub(rb"\g<0>_" + name, whole))
    return b"".join([source[: origin.end], *parts, after])


def _without(text: bytes, unused: Sequence[bytes]) -> bytes:
    """With a trap for each guard's other branch, which is the last copy of that text in it."""

    def trapped(nest: re.Match[bytes]) -> bytes:
        for old in sorted(unused, key=len, reverse=True):
            head, found, tail = nest[0].rpartition(old)
            if found and head.rstrip().endswith((b") {", b"else {")) and tail.lstrip()[:1] == b"}":
                return head + b"__builtin_trap();" + tail
        return nest[0]

    return _INSIDE.sub(trapped, text)
