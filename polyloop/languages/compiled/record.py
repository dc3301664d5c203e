"""What the IR of a C++ or Fortran file records of its build."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass

_NAME = "!polyloop.build"


@dataclass(frozen=True)
class Record:
    """`command` builds the IR. A `doubt` is why the result may not stand in for the source's."""

    command: tuple[str, ...]
    doubt: str = ""

    def as_metadata(self, number: int) -> str:
        texts = ", ".join(f'!"{_escaped(text)}"' for text in (shlex.join(self.command), self.doubt))
        return f"{_NAME} = !{{!{number}}}\n!{number} = !{{{texts}}}\n"


def record_in(ir: bytes) -> Record | None:
    named = re.search(rb"(?m)^%b = !\{(!\d+)\}" % _NAME.encode(), ir)
    node = named and re.search(rb'(?m)^%b = !\{!"([^"]*)", !"([^"]*)"\}' % named[1], ir)
    return Record(tuple(shlex.split(_plain(node[1]))), _plain(node[2])) if node else None


def _escaped(text: str) -> str:
    return "".join(f"\\{byte:02X}" for byte in os.fsencode(text))


def _plain(text: bytes) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return escape[1] if escape[1] == b"\\" else bytes([int(escape[1], 16)])

    return os.fsdecode(re.sub(rb"\\(\\|\w\w)", byte, text))
