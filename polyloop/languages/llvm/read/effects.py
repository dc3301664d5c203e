"""Which instructions only compute a value."""

from __future__ import annotations

import re
from functools import cached_property

from polyloop import limits
from polyloop.languages.llvm.read.normalize import normalize
from polyloop.languages.llvm.text.attributes import (
    UNREPEATABLE,
    changing_arithmetic,
    memory_effects,
)
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import PURE
from polyloop.tree.errors import EXACT, REAL, errors_of

_SETS_ERRNO = {name + suffix for name in REAL for suffix in ("", "f", "l")}
_MATH = _SETS_ERRNO | {name + suffix for name in EXACT for suffix in ("", "f", "l")}
_ABSOLUTE = {"abs": "i32", "labs": "i64", "llabs": "i64"}
_ON_NUMBERS = (
    "fmuladd|powi|roundeven|m(?:in|ax)(?:num|imum)|[su]m(?:in|ax)|abs|ct(?:pop|lz|tz)|bswap"
    r"|bitreverse|fsh[lr]|[su](?:add|sub|mul)\.(?:sat|with\.overflow)|expect|vector\.reduce"
    r"|is\.fpclass|[su]cmp|l?lrint|llround|exp10|prefetch"
)
_INTRINSIC = re.compile(rf"llvm\.(?:{'|'.join([*EXACT, *REAL, _ON_NUMBERS])})\.")
_ON_BLOCKS = ("llvm.memset.", "llvm.memcpy.")
_READS_ERRNO = re.compile(r"\w*errno\w*|__error|perror|v?(err|warn)")
_FLOAT = ("float", "double", "fp128", "x86_fp80", "ppc_fp128")


class Effects:
    """A function of `<math.h>` that may set `errno` is pure only if the module never looks.

    Another module may look afterwards, so `errors` still tells what such a call may do.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self._routines = module.defined
        self._verdicts: dict[str, bool] = {}
        self._calls: dict[str, bool] = {}
        self._errors: dict[str, frozenset[str]] = {}
        self._depth = 0

    def is_pure(self, instruction: Instruction) -> bool:
        if instruction.opcode != "call" or instruction.callee is None:
            return instruction.opcode in PURE
        if instruction.text not in self._calls:
            self._calls[instruction.text] = self._is_pure_call(instruction, instruction.callee)
        return self._calls[instruction.text]

    def errors(self, call: Instruction) -> frozenset[str]:
        """The values that a pure call may leave in `errno`."""
        name = call.callee
        if call.opcode != "call" or name is None or not self.is_pure(call):
            return frozenset()
        if not memory_effects(self.module.attributes(call)):
            return frozenset()
        if name not in self._errors:
            self._errors[name] = frozenset()
            inner = self._routines[name].instructions() if name in self._routines else ()
            self._errors[name] = errors_of(name).union(*map(self.errors, inner))
        return self._errors[name]

    def only_reads(self, call: Instruction) -> bool:
        """Whether it is a call that writes nothing, and that surely returns."""
        if call.opcode != "call" or call.is_assembly:
            return False
        attributes = self.module.attributes(call)
        writes = "write" in memory_effects(attributes)
        return not writes and {"willreturn", "nounwind"} <= attributes.keys()

    def is_opaque(self, instruction: Instruction) -> bool:
        """Whether it may write what no model can name."""
        if instruction.access:
            return not instruction.plain
        is_known = instruction.opcode in ("br", "switch") or instruction.calls(*_ON_BLOCKS)
        return not (is_known or self.is_pure(instruction) or self.only_reads(instruction))

    def may_throw(self, call: Instruction) -> bool:
        return not call.calls("llvm.") and "nounwind" not in self.module.attributes(call)

    def _is_pure_call(self, call: Instruction, name: str) -> bool:
        attributes = self.module.attributes(call)
        if UNREPEATABLE & attributes.keys() or changing_arithmetic(attributes) or call.bundle:
            return False
        if "byval" in self.module.argument_attributes(call):
            return False  # The call itself copies from memory.
        untouched = not memory_effects(attributes)
        if _INTRINSIC.match(name) or (untouched and {"willreturn", "nounwind"} <= set(attributes)):
            return True
        if name not in self._routines:
            is_seen = name in _SETS_ERRNO and not untouched and self._sees_errno
            return self.is_library_call(call) and not is_seen
        if name not in self._verdicts:
            self._verdicts[name] = False  # which is the answer for a recursive function
            self._depth += 1
            is_near = self._depth <= limits.CALL_DEPTH
            self._verdicts[name] = is_near and self._only_computes(self._routines[name])
            self._depth -= 1
        return self._verdicts[name]

    def is_library_call(self, call: Instruction) -> bool:
        """Whether it calls the function of `<math.h>`, or the `abs`, that its name suggests."""
        name = call.callee or ""
        if name not in _ABSOLUTE and name not in _MATH:
            return False
        kinds = [argument.type for argument in call.op.operands]
        if name in _ABSOLUTE:
            fits = kinds == [call.type] == [_ABSOLUTE[name]]
        else:
            fits = bool(kinds and kinds[0] in _FLOAT) and set(kinds) <= {kinds[0], "i32"}
        is_builtin = "nobuiltin" not in self.module.attributes(call)
        return fits and is_builtin and self.module.is_from_library(name)

    @cached_property
    def _sees_errno(self) -> bool:
        """`%m` in a format prints it."""
        formats = (variable.initializer for variable in self.module.globals.values())
        is_named = any(_READS_ERRNO.fullmatch(name) for name in self.module.symbols)
        return is_named or any(text.startswith('c"') and "%m" in text for text in formats)

    def _only_computes(self, routine: Routine) -> bool:
        if routine.obstacle or routine.graph.loops or routine.graph.irreducible:
            return False
        if self.module.is_interposable(routine):
            return False
        return all(
            i.opcode in ("br", "switch", "ret", "debug") or self.is_pure(i)
            for i in normalize(routine).instructions()
        )


def is_marker(instruction: Instruction) -> bool:
    """Whether the instruction informs the optimiser or the debugger, and does nothing."""
    return instruction.opcode == "debug" or instruction.calls(
        "llvm.lifetime.", "llvm.experimental.noalias.scope.decl", "llvm.donothing"
    )
