"""Remarks as LLVM's optimization-record YAML.

LLVM's reader only strips a scalar's single quotes. It undoes no escape, and releases 15 and 16
reject block scalars. So each scalar is one line, and is plain or has no apostrophe in it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

import yaml

from polyloop.api.nest import Nest

_LLVM_PASSES = {
    "interchange": "loop-interchange",
    "unroll": "loop-unroll",
    "unify-exits": "unify-loop-exits",
}
_AROUND_APOSTROPHES = re.compile(r"(\w(?:\w*[^\w']*'\W*\w)+)")


def as_yaml(nests: Iterable[Nest]) -> str:
    documents = []
    for nest in nests:
        site = nest._source
        columns = {loop.origin.line: loop.origin.column for loop, _ in site.loops()}
        for remark in nest.remarks:
            line = remark.line or nest.line
            record = {
                "Pass": _scalar(_LLVM_PASSES.get(remark.pass_name, remark.pass_name)),
                "Name": _scalar(remark.name),
                "DebugLoc": {
                    "File": _scalar(str(site.program.path)),
                    "Line": line,
                    "Column": columns.get(line, 0),
                },
                "Function": _scalar(nest.function),
                "Args": [{"String": piece} for piece in _pieces(remark.text)],
            }
            body = _dumped(record)
            documents.append(f"--- !{'Passed' if remark.applied else 'Missed'}\n{body}...\n")
    return "".join(documents)


def _pieces(message: str) -> list[str]:
    """A reader joins a remark's arguments, so the text around apostrophes can be plain alone."""
    line = re.sub(r"\s*\n\s*", " ", message)
    whole = [line] if "'" not in line else filter(None, _AROUND_APOSTROPHES.split(line))
    return list(map(_scalar, whole))


def _scalar(text: str) -> str:
    """With the nearest characters in place of those that LLVM would not read back."""
    text = "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
    is_plain = _dumped([text]) == f"- {text}\n" and not text.endswith("'")
    return text if is_plain else text.replace("'", "\u2019")


def _dumped(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=1 << 30)
