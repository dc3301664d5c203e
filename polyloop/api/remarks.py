"""Remarks as LLVM's optimization-record YAML."""

from __future__ import annotations

from collections.abc import Iterable

import yaml

from polyloop.api.nest import Nest

_LLVM_PASSES = {
    "interchange": "loop-interchange",
    "unroll": "loop-unroll",
    "unify-exits": "unify-loop-exits",
}


def as_yaml(nests: Iterable[Nest]) -> str:
    documents = []
    for nest in nests:
        site = nest._source
        columns = {loop.origin.line: loop.origin.column for loop, _ in site.loops()}
        for remark in nest.remarks:
            line = remark.line or nest.line
            record = {
                "Pass": _LLVM_PASSES.get(remark.pass_name, remark.pass_name),
                "Name": remark.name,
                "DebugLoc": {
                    "File": str(site.program.path),
                    "Line": line,
                    "Column": columns.get(line, 0),
                },
                "Function": nest.function,
                "Args": [{"String": remark.message}],
            }
            body = yaml.safe_dump(record, sort_keys=False, width=1 << 20)
            documents.append(f"--- !{'Passed' if remark.applied else 'Missed'}\n{body}...\n")
    return "".join(documents)
