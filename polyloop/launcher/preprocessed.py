"""What the build's own preprocessor makes of a source."""

from __future__ import annotations

import os
import re
from functools import cached_property

from polyloop.launcher.command import Step
from polyloop.launcher.running import run

_MARKER = re.compile(rb'\n#(?:line)? (\d+) "((?:\\.|[^"\\\n])*)"([ \d]*)')


class Preprocessed:
    """The text has line markers, and for C and C++ the definitions of all macros."""

    def __init__(self, text: bytes) -> None:
        self.text = b"\n" + text

    @cached_property
    def files(self) -> list[str]:
        """The source and its headers, in order, as the compiler names them."""
        names = map(_unescaped, dict.fromkeys(m[2] for m in _MARKER.finditer(self.text)))
        return list(filter(os.path.isfile, names))

    @property
    def has_own_headers(self) -> bool:
        """Whether it includes any that is not the system's."""
        entered = (m[2] for m in _MARKER.finditer(self.text) if m[3].split() == [b"1"])
        return any(not name.startswith(b"<") for name in entered)

    def defines(self, macro: str) -> bool:
        return f"\n#define {macro} ".encode() in self.text

    def own_lines(self) -> list[tuple[int, str]]:
        """The code that comes from no header, with the numbers of its lines."""
        markers, found, depth = list(_MARKER.finditer(self.text)), list[tuple[int, str]](), 0
        for marker, end in zip(markers, [*(m.start() for m in markers[1:]), None], strict=False):
            depth += (b"1" in marker[3]) - (b"2" in marker[3])
            if depth <= 0:
                lines = self.text[marker.end() + 1 : end].decode(errors="replace").split("\n")
                found += enumerate(lines, int(marker[1]))
        return [(number, line) for number, line in found if line and not line.startswith("#")]


def preprocess(step: Step, *more: str, name: str = "") -> Preprocessed | None:
    """None if the source has an error. `name` is that of a file in its place."""
    macros = [] if step.source.language == "Fortran" else ["-dD"]
    done = run([*step.start, *more, "-w", "-E", *macros, *step.on(name or step.source.name)])
    return None if done.status else Preprocessed(done.output)


def _unescaped(name: bytes) -> str:
    def byte(found: re.Match[bytes]) -> bytes:
        return bytes([int(found[1], 8) & 255]) if found[1] else found[2]

    return os.fsdecode(re.sub(rb"\\(?:([0-7]{3})|(.))", byte, name))
