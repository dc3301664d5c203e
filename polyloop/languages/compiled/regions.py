"""The functions that a front end makes of OpenMP's parallel regions, as ordinary ones.

Each keeps its own loops and lines, and takes the variables that it shares as arguments.
"""

from __future__ import annotations

import re

_OF_CLANG = re.compile(r"(?m)^(define [^@]*@[^(]*\.omp_outlined_debug__[^(]*\(.*) (#\d+)(.*\{)$")
_OF_FLANG = re.compile(
    r"(?ms)^define internal void @(?P<name>[\w.$]+\.\.omp_par[\w.]*)"
    r"\((?P<parameters>[^\n]*%\d+)\)(?P<rest>[^\n]*\n)(?P<body>.*?^\})"
)
_CAPTURE = re.compile(
    r"(?m)^  (%gep_[\w.]*) = getelementptr .*\n  (%loadgep_[\w.]*) = load ptr, ptr \1,.*\n"
)


def with_plain_regions(text: str) -> str:
    return _with_arguments(_not_inlined(text)) if "@__kmpc_fork_" in text else text


def _not_inlined(text: str) -> str:
    """clang calls a region's function from another, which would get a copy without its lines."""
    groups = dict(re.findall(r"(?m)^attributes (#\d+) = (.*)", text))
    added: dict[str, str] = {}

    def head(found: re.Match[str]) -> str:
        own = groups[found[2]].replace(" alwaysinline", "")
        return f"{found[1]} {added.setdefault(own, f'#{len(groups) + len(added)}')}{found[3]}"

    text = _OF_CLANG.sub(head, text)
    return text + "".join(f"\nattributes {key} = {own}\n" for own, key in added.items())


def _with_arguments(text: str) -> str:
    """flang hands a region one struct of addresses. A new function takes that apart."""
    for region in list(_OF_FLANG.finditer(text)):
        name, parameters, rest = region["name"], region["parameters"], region["rest"]
        captures = list(_CAPTURE.finditer(region["body"].partition("\n\n")[0] + "\n"))
        fork = rf"(@__kmpc_fork_call\(.*, ptr @{re.escape(name)}),"
        if not captures or len(re.findall(rf"@{re.escape(name)}[,()]", text)) != 2:
            continue
        old = next(found for found in _OF_FLANG.finditer(text) if found["name"] == name)
        body, loads = old["body"], "".join(capture[0] for capture in captures)
        for capture in captures:
            body = body.replace(capture[0], "", 1)
        whole = ", ".join([parameters, *(f"ptr {capture[2]}" for capture in captures)])
        given = ", ".join(f"ptr {value}" for value in re.findall(r"%[\w.]+", whole))
        group = "".join(re.findall(r" #\d+", rest))
        loads = re.sub(r", !dbg !\d+", "", loads)
        new = (
            f"define internal void @{name}({whole}){rest}{body}\n\n"
            f"define internal void @{name}.start({parameters}){group} {{\nentry:\n"
            f"{loads}  call void @{name}({given})\n  ret void\n}}"
        )
        changed, count = re.subn(fork, r"\1.start,", text.replace(old[0], new))
        text = changed if count else text
    return text
