"""What the IR of a C++ or Fortran file records of its build."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass

from polyloop.languages.llvm.text.syntax import escaped, unescaped

_NAME = "!polyloop.build"


@dataclass(frozen=True)
class Record:
    """`command` builds the IR. A `doubt` is why the result may not stand in for the source's."""

    command: tuple[str, ...]
    doubt: str = ""

    def as_metadata(self, number: int) -> str:
        texts = ", ".join(f'!"{escaped(text)}"' for text in (shlex.join(self.command), self.doubt))
        return f"{_NAME} = !{{!{number}}}\n!{number} = !{{{texts}}}\n"


def record_in(ir: bytes) -> Record | None:
    named = re.search(rb"(?m)^%b = !\{(!\d+)\}" % _NAME.encode(), ir)
    node = named and re.search(rb'(?m)^%b = !\{!"([^"]*)", !"([^"]*)"\}' % named[1], ir)
    if not node:
        return None
    command, doubt = (unescaped(os.fsdecode(text)) for text in node.groups())
    return Record(tuple(shlex.split(command)), doubt)
