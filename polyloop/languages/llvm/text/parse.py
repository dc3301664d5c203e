"""From bytes to a `Module`.

The user's own text is what gets edited, so that the rest of the file, and the dialect of the LLVM
release that wrote it, survive. It is split at line ends, and the result is held against LLVM's
account of each function. Bitcode, and text with another layout or with unusual spellings, is read
as LLVM prints it.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from polyloop.languages.llvm.text import size, syntax
from polyloop.languages.llvm.text.attributes import first_unknown
from polyloop.languages.llvm.text.check import Outline, check, is_bitcode
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Phi, Routine
from polyloop.languages.llvm.text.header import header
from polyloop.languages.llvm.text.module import Module

_LABEL = re.compile(rf"({syntax.NAME}):\s*(.*)")
_RESULT = re.compile(rf"(%{syntax.NAME})\s*=\s*(.*)", re.DOTALL)
_CONTINUATION = re.compile(r"(?:to|unwind|cleanup|catch|filter)(?:[\s,]|$)|[,\[]")
_NEEDLESS_QUOTES = re.compile(r'(^|[%@])"([-A-Za-z_.$][-\w.$]*)"', re.ASCII)
_DEBUG = re.compile(r"#dbg_|(?:tail )?call void @llvm\.dbg\.")
_UNEDITABLE = frozenset({"indirectbr", "callbr", "catchswitch", "catchpad", "cleanuppad"})
_RETURNS_TWICE = re.compile(r"_*(sig)?setjmp|vfork|getcontext|llvm\.eh\.sjlj\.setjmp")

_Line = tuple[int, str]


class _LayoutError(Exception):
    """The text is not laid out with one instruction to a line."""


def parse_module(source: bytes, name: str) -> Module:
    source = source.removeprefix(BOM_UTF8)
    text = "" if is_bitcode(source) else source.decode(errors="surrogateescape")
    size.check_brackets(text, name)
    checked, module = check(source, name), None
    if text and not checked.renamed and syntax.is_spelt_as_printed(text):
        with suppress(_LayoutError):
            module = _module(text, checked.functions)
    if module is None:
        size.check_brackets(checked.text, name)
        module = _module(checked.text, checked.functions)
    size.check_types(module.types, name)
    return module


def _module(text: str, outlines: list[Outline]) -> Module:
    lines = text.split("\n")
    code = [_NEEDLESS_QUOTES.sub(r"\1\2", syntax.without_comment(line)) for line in lines]
    starts = [number for number, line in enumerate(code) if re.match(r"define\s", line)]
    if len(starts) != len(outlines):
        raise _LayoutError
    spans = []
    for start, limit in zip(starts, [*starts[1:], len(code)], strict=False):
        depth, end = 0, start
        while end < limit and (depth > 0 or end == start or code[end - 1] != "}"):
            depth += syntax.depth_change(code[end])
            end += 1
        if code[end - 1] != "}":
            raise _LayoutError
        spans.append(range(start, end))
    inside = {number for span in spans for number in span}
    outside = " ".join(line for number, line in enumerate(code) if number not in inside)
    module = Module(tuple(lines), tuple(syntax.entities(outside)), ())
    reserved = frozenset(module.types)
    pairs = zip(spans, outlines, strict=True)
    routines = tuple(_routine(code, span, outline, reserved) for span, outline in pairs)
    module = replace(module, routines=routines)
    taken = re.findall(rf"blockaddress\s*\(\s*(@{syntax.NAME})", " ".join(code))
    addressed = set(map(syntax.bare, taken))
    marked = (
        replace(routine, obstacle=excess, is_oversized=True)
        if (excess := size.excess(routine))
        else replace(routine, obstacle=_obstacle(module, routine, addressed))
        for routine in routines
    )
    return replace(module, routines=tuple(marked))


def _statements(lines: Iterator[_Line]) -> list[_Line]:
    """Join the lines that continue a statement to its first."""
    joined: list[_Line] = []
    depth = 0
    for number, line in lines:
        if not line:
            continue
        if joined and (depth or joined[-1][1][-1] in ",=" or _CONTINUATION.match(line)):
            joined[-1] = joined[-1][0], f"{joined[-1][1]}\n    {line}"
        else:
            joined.append((number, line))
        depth += syntax.depth_change(line)
    return joined


def _routine(code: list[str], span: range, outline: Outline, reserved: frozenset[str]) -> Routine:
    brace = next((number for number in span if code[number].endswith("{")), None)
    if brace is None:
        raise _LayoutError
    text = " ".join(code[span.start : brace + 1])[:-1].strip()
    body = _statements((number + 1, code[number]) for number in range(brace + 1, span.stop - 1))
    routine = Routine(text, _blocks(body[::-1], outline, header(text).unnamed), span, reserved)
    known = {*routine.types, *routine.blocks, *reserved}
    for instruction in routine.instructions():
        mentioned = [*instruction.uses, *instruction.targets]
        if not known.issuperset(mentioned) and "blockaddress" not in instruction.text:
            raise _LayoutError
    return routine


def _blocks(pending: list[_Line], outline: Outline, unnamed: int) -> dict[str, BasicBlock]:
    """Take the statements off the end of `pending`. `unnamed` is the next implicit number."""

    def define(name: str | None) -> str:
        nonlocal unnamed
        name = name or f"%{unnamed}"
        if syntax.is_numbered(name):
            unnamed = int(name[1:]) + 1
        return name

    def take() -> _Line:
        if not pending:
            raise _LayoutError
        return pending.pop()

    blocks = {}
    for expected in outline:
        first, text = take()
        label = _LABEL.fullmatch(text.replace("\n", " "))
        name = define(label and f"%{label[1]}")
        if rest := label[2] if label else text:
            pending.append((first, rest))
        phis, instructions = [], []
        for opcode, kind in expected:
            line, text = take()
            while _DEBUG.match(text):
                instructions.append(Instruction(None, "debug", text, line=line))
                line, text = take()
            assigned = _RESULT.fullmatch(text)
            result = None if kind == "void" else define(assigned and assigned[1])
            parts = syntax.fields(assigned[2] if assigned else text)
            if opcode not in syntax.tokens(parts[0])[:2]:
                raise _LayoutError
            operands = [part for part in parts if part[0] != "!"]
            if opcode == "phi" and result:
                phis.append((result, kind, operands, line))
            else:
                attachments = tuple(parts[len(operands) :])
                text = ", ".join(operands)
                instructions.append(Instruction(result, opcode, text, kind, attachments, line))
        blocks[name] = phis, instructions, first
    if pending:
        raise _LayoutError
    # Only now is each statement known to be whole.
    return {
        name: BasicBlock(tuple(_phi(*phi) for phi in phis), tuple(instructions), first)
        for name, (phis, instructions, first) in blocks.items()
    }


def _phi(result: str, kind: str, parts: list[str], line: int) -> Phi:
    before, _, first = syntax.split_type(parts[0])
    pairs = (syntax.fields(pair[1:-1]) for pair in [first, *parts[1:]] if pair)
    flags = tuple(before.split()[1:])
    return Phi(result, kind, {block: value for value, block in pairs}, flags, line)


def _obstacle(module: Module, routine: Routine, addressed: set[str]) -> str | None:
    for instruction in routine.instructions():
        if instruction.opcode in _UNEDITABLE:
            return f"uses {instruction.opcode}, whose edges cannot be moved"
        if instruction.type == "token":
            return "has a token value, which cannot pass through a phi"
        if instruction.opcode in ("call", "invoke") and _returns_twice(module, instruction):
            return f"calls {instruction.callee or 'a function'}, which returns twice"
    if routine.name in addressed:
        return "has a block whose address is taken"
    own = [*module.function_attributes(routine.name), *module.parameter_attributes(routine.name)]
    if unknown := first_unknown(own):
        return f"has the attribute `{unknown}`, which polyloop does not know"
    return None


def _returns_twice(module: Module, call: Instruction) -> bool:
    is_known = _RETURNS_TWICE.fullmatch(call.callee or "")
    return bool(is_known) or "returns_twice" in module.attributes(call)
