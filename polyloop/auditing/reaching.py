"""The IR of a source file as it reaches the interchange pass in the compiler's own pipeline."""

from __future__ import annotations

import re
from functools import cache

from polyloop.auditing.places import is_in_users_file
from polyloop.errors import InputError
from polyloop.languages.llvm.text.debug import Debug
from polyloop.measure.replay import Opt
from polyloop.tree.program import Program

_NODE = re.compile(r"(?m)^(!\d+) = (?:distinct )?(!DI(?:Subprogram|File|CompileUnit)\(.*)")
_DEFINE = re.compile(
    r"(?m)^define (?:(internal|private|weak\w*|linkonce\w*|available_externally) )?(.*)"
)
_COMDAT = re.compile(r" comdat\b(\(\S+\))?")
_ASSUMPTION = re.compile(rb"(?m)^\s*call void @llvm\.assume\(.*\n")


def reaching(opt: Opt, program: Program, flags: list[str], canonical: bool) -> bytes:
    """With `canonical`, its loops are only given the form that the pass expects."""
    level = _level(program)
    if program.language == "mlir":
        # These stand for MLIR's rules, and are no part of the code that it gives to LLVM.
        ir = _ASSUMPTION.sub(b"", program.source)
    else:
        unused = ["-femit-all-decls"] if canonical else []
        ir = opt.unoptimized(program, f"-{level}", "-g", "-fno-discard-value-names", *unused)
    if canonical:
        return opt.in_loop_form(ir)
    # A library that lies in a header may be far larger than the file.
    ir = opt.run(_borrowed(ir, False), f"globaldce,{_before_interchange(opt, level)}", flags)[0]
    rest = _borrowed(ir, True)
    return ir if rest == ir else opt.run(rest, "elim-avail-extern,globaldce")[0]


def _borrowed(ir: bytes, static_too: bool) -> bytes:
    """The functions from headers may be inlined, but are taken to be defined elsewhere."""
    text = ir.decode(errors="surrogateescape")
    debug = Debug(dict(_NODE.findall(text)))

    def borrowed(found: re.Match[str]) -> str:
        scope = debug.attached(found[0])
        if not scope or is_in_users_file(debug, scope) or not (static_too or found[1] is None):
            return found[0]
        return f"define available_externally {_COMDAT.sub('', found[2])}"

    # An alias must name a definition.
    has_alias = re.search(r"(?m)^@\S+ = [\w ]*\b(alias|ifunc) ", text)
    return ir if has_alias else _DEFINE.sub(borrowed, text).encode(errors="surrogateescape")


def _level(program: Program) -> str:
    """That of the flags. Below -O2 some releases have no place for the pass."""
    levels = (re.fullmatch(r"-O(3|s|z|fast|.*)", flag) for flag in reversed(program.flags))
    last = next((level[1] for level in levels if level), "")
    return {"3": "O3", "fast": "O3", "s": "Os", "z": "Oz"}.get(last, "O2")


@cache
def _before_interchange(opt: Opt, level: str) -> str:
    """The build's own pipeline, cut off where the pass stands in it."""
    asking = ["-enable-loopinterchange", "-print-pipeline-passes", "-disable-output"]
    whole = opt.run(b"", f"default<{level}>", asking)[0].decode(errors="replace")
    start, found, _ = whole.partition("loop-interchange")
    if not found:
        raise InputError(
            f"{opt.program} has no loop-interchange in its pipeline for -{level}\n"
            "  help: with --canonical, its pipeline is not used"
        )
    return f"{start}no-op-loop" + ")" * (start.count("(") - start.count(")"))
