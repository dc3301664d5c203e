"""Why a loop cannot be replaced by other code. Whatever is not known to be harmless is a reason."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.graph.hints import hint_of
from polyloop.languages.llvm.graph.outcome import refusal
from polyloop.languages.llvm.read.collapsed import BOX
from polyloop.languages.llvm.read.effects import Effects, is_marker
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text import attributes
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX, FAST_MATH
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import is_sized
from polyloop.languages.llvm.text.ops import PURE
from polyloop.tree.program import GENERATED

_UNWRITABLE = {
    "invoke": "holds a call that may throw an exception",
    "landingpad": "catches an exception",
}
_REFUSED = {**_UNWRITABLE, "alloca": "allocates stack memory"}
_UNSHAPED = "cannot be given a preheader, one latch and exits of its own"
# Those that the tree has no operator for are copied as they are, and keep their order.
_OPCODES = PURE | {"load", "store", "call", "br", "switch", "fence", "atomicrmw", "cmpxchg"}
_OPCODES |= {"va_arg"}
_ORDERED_INTRINSICS = tuple(
    f"llvm.{name}" for name in ("memcpy.", "memmove.", "memset.", "masked.", "va_")
)
_FLAGS = FAST_MATH | {"nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds"}
# Each of these only promises or advises, so new code is right without it.
_ATTACHMENTS = re.compile(
    r"!(dbg|DIAssignID|tbaa(\.struct)?|alias\.scope|noalias(\.addrspace)?|range|nonnull|noundef"
    r"|align|dereferenceable(_or_null)?|invariant\.(load|group)|nontemporal|fpmath|prof|callees"
    r"|unpredictable|annotation|nosanitize|srcloc|heapallocsite|captures|nofree|callee_type"
    r"|llvm\.(loop|access\.group|mem\.parallel_loop_access))"
)
_LOOP_PROPERTIES = re.compile(
    r"llvm\.loop\.(mustprogress|parallel_accesses|isvectorized|estimated_trip_count|align"
    r"|(unroll|unroll_and_jam|vectorize|interleave|distribute|unswitch|peeled|pipeline"
    r"|licm_versioning)\.[\w.]+)"
)


def obstacle(source: Source, routine: Routine, loop: NaturalLoop) -> str | None:
    return next(_obstacles(source, routine, loop), None)


def why_unwritable(source: Source, routine: Routine, loop: NaturalLoop) -> str | None:
    """A reason that leaves the loop its model."""
    opcodes = (instruction.opcode for instruction in routine.instructions(loop.blocks))
    if reason := next(filter(None, map(_UNWRITABLE.get, opcodes)), None):
        return reason
    is_shaped = (
        loop.is_simplified and routine.blocks[loop.entering[0]].terminator.opcode != "invoke"
    )
    code = routine.instructions(loop.blocks)
    return order_of_errors(source.effects, code, source.shown) if is_shaped else _UNSHAPED


def order_of_errors(
    effects: Effects, code: Iterable[Instruction], shown: Callable[[str], str] = str
) -> str | None:
    """Calls that can only leave one and the same value in `errno` may run in any order.

    The passes can keep a single call in its order. Reading would already lose that of several.
    """
    calls = [i for i in code if i.opcode == "call"]
    failing = [call for call in calls if effects.errors(call)]
    if not failing:
        return None
    names = dict.fromkeys(f"`{shown(call.callee or '')}`" for call in failing)
    start, advice = f"calls {' and '.join(names)}", "compile it with -fno-math-errno"
    if failing[1:] and len(frozenset().union(*map(effects.errors, failing))) > 1:
        return f"{start}, whose order decides what `errno` is afterwards (to waive that, {advice})"
    if any(not (call.calls("llvm.") or effects.is_pure(call)) for call in calls):
        return f"{start} beside a function that may read `errno` (to waive that, {advice})"
    return None


def _obstacles(source: Source, routine: Routine, loop: NaturalLoop) -> Iterator[str]:
    if any(block.startswith(f"{BOX}.start") for block in loop.blocks):
        yield "cuts a thread's share of collapsed loops into boxes, which are the nests"
    module, layout = source.module, source.layout
    if refused := refusal(routine, loop):
        yield refused.message
    if layout.obstacle:
        yield f"is for a target {layout.obstacle}"
    for step in routine.instructions() if layout.is_narrow else ():
        if step.opcode == "getelementptr" and step.op.flags.isdisjoint({"inbounds", "nusw"}):
            line = source.origin(step.line).line
            yield f"may use an address that wraps at 32 bits, as it lacks `inbounds` (line {line})"
    if mode := attributes.changing_arithmetic(module.function_attributes(routine.name)):
        yield f"is in a function with `{mode}`, whose arithmetic depends on when it runs"
    for instruction in routine.instructions(loop.blocks):
        for reason in () if is_marker(instruction) else obstacles_in(instruction, source):
            if reason not in _UNWRITABLE.values():
                yield f"{reason} (line {source.origin(instruction.line).line})"
    hint = (hint_of(routine, loop) or "").rpartition(" ")[2]
    for name in filter(None, map(module.title, module.items(hint))):
        if not _LOOP_PROPERTIES.fullmatch(name):
            yield f"has the property `{name}`, which polyloop does not know"
    if len(loop.entering) != 1 or len(loop.latches) != 1:
        yield _UNSHAPED
    starts = (block for outer in loop.outwards() for block in outer.entering)
    if any(block.startswith(BLOCK_PREFIX) for block in starts):
        yield GENERATED


def obstacles_in(instruction: Instruction, source: Source) -> Iterator[str]:
    opcode, layout = instruction.opcode, source.layout
    if opcode not in _OPCODES:
        yield _REFUSED.get(opcode, f"has the instruction `{opcode}`, which polyloop does not know")
    if opcode in ("call", "invoke"):
        yield from _in_call(instruction, source)
    for flag in sorted(instruction.op.flags - _FLAGS) if opcode in PURE else ():
        yield f"has the flag `{flag}`, which polyloop does not know"
    if (memory := instruction.access) and not is_sized(layout.type(memory.type)):
        yield f"loads or stores a `{memory.type}`, whose size is not a constant"
    for kind in (text.split()[0] for text in instruction.attachments):
        if not _ATTACHMENTS.fullmatch(kind):
            yield f"has the metadata `{kind}`, which polyloop does not know"


def _in_call(call: Instruction, source: Source) -> Iterator[str]:
    module, name = source.module, f"`{source.shown(call.callee)}`" if call.callee else "a function"
    own = module.attributes(call)
    if call.is_assembly:
        yield "holds inline assembly"
    if call.bundle:
        yield f"calls {name} with the operand bundle `{call.bundle}`"
    for attribute in sorted(attributes.UNREPEATABLE & own.keys()):
        yield f"calls {name}, which is `{attribute}` and so cannot be copied"
    if mode := attributes.changing_arithmetic(own):
        yield f"calls {name} with `{mode}`"
    if unknown := attributes.first_unknown([*own, *module.argument_attributes(call)]):
        yield f"calls {name} with the attribute `{unknown}`, which polyloop does not know"
    is_known = not call.calls("llvm.") or call.calls(*_ORDERED_INTRINSICS)
    if not (is_known or source.effects.is_pure(call)):
        yield f"calls the intrinsic {name}, which polyloop does not know"
