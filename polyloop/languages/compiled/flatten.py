"""Seeing through accessors, iterators and descriptors, with passes that change no loop.

Small functions without a loop are inlined, and structs on the stack become scalars.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from math import inf
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.compiled.record import Record
from polyloop.languages.compiled.regions import with_plain_regions
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import SOURCE_MARK
from polyloop.languages.llvm.text.check import require_llvmlite
from polyloop.languages.llvm.text.debug import Debug

_LARGEST = 600
"""Instructions of a front end, with those of the callees that are inlined."""

_DEFINITION = re.compile(rf"(?ms)^(define [^@]*@({syntax.NAME})[^\n]*)\n(.*?)^\}}")
_CALL = re.compile(rf"(?m)^\s+(?:\S+ = )?(?:call|invoke) [^@\n]*@({syntax.NAME})\(")
_LOCAL = re.compile(r"define [^@]*\b(dso_local|private|internal|hidden|protected|\w+_odr) ")


class Unit:
    """What a front end made of the file at `path`."""

    def __init__(self, path: Path, text: bytes) -> None:
        self._path, self._text = path, with_plain_regions(text.decode(errors="replace"))
        self._metadata = dict(re.findall(r"(?m)^(!\d+) = (?:distinct )?(.*)", self._text))
        self._debug = Debug(self._metadata)
        self._groups = dict(re.findall(r"(?m)^attributes (#\d+) = (.*)", self._text))
        self._definitions = {
            m[2].strip('"'): (m[1], m[3]) for m in _DEFINITION.finditer(self._text)
        }
        self._sizes: dict[str, float] = {}

    @cached_property
    def _own(self) -> list[str]:
        debug, pairs = self._debug, self._definitions.items()
        return [name for name, (head, _) in pairs if debug.is_in_main_file(debug.attached(head))]

    @cached_property
    def lines(self) -> set[int]:
        """The lines of the file that have code, or on which a loop starts."""
        code = "".join(self._definitions[name][1] for name in self._own)
        locations = list(map(self._debug.node, set(re.findall(r"!dbg (!\d+)", code))))
        for hint in re.findall(r"!llvm\.loop (!\d+)", code):
            locations += self._debug.items(hint)
        return {found[0] for found in map(self._debug.position, locations) if found}

    def flattened(self, absent_loops: Sequence[int], record: Record) -> bytes:
        require_llvmlite(str(self._path))
        import llvmlite.binding as llvm

        number = max((int(key[1:]) for key in self._metadata), default=0) + 1
        listed = ", ".join(f"i32 {line}" for line in absent_loops)
        text = f"{self._text}\n{SOURCE_MARK} = !{{!{number}}}\n!{number} = !{{{listed}}}\n"
        text += record.as_metadata(number + 1)
        try:
            module = llvm.parse_assembly(text, llvm.create_context())
        except RuntimeError as error:
            version = llvm.llvm_version_info[0]
            problem = f"LLVM {version} cannot read the compiler's IR; install that release of it"
            raise InputError(f"{self._path}: {problem}\n{error}") from None
        # A function with a loop is to be reported, even if nothing calls it.
        looping = (name for name in self._own if _has_cycle(self._definitions[name][1]))
        linkages = {name: module.get_function(name).linkage for name in looping}
        for name in linkages:
            module.get_function(name).linkage = "external"
        for name in (name for name in self._definitions if self._size(name) <= _LARGEST):
            module.get_function(name).add_function_attribute("alwaysinline")
        llvm.initialize_native_target()
        machine = llvm.Target.from_default_triple().create_target_machine()
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_sroa_pass()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_post_order_function_attributes_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        for name, linkage in linkages.items():
            module.get_function(name).linkage = linkage
        return str(module).encode()

    def _size(self, name: str) -> float:
        """Infinite for one that is not to be inlined."""
        if name not in self._sizes:
            self._sizes[name] = inf  # which is the answer for a recursive function
            head, body = self._definitions[name]
            is_final = not re.match(r"define (weak|linkonce) |define .*@(main|_QQmain)\(", head)
            is_final &= not self._lets_loader_interpose or bool(re.match(_LOCAL, head))
            is_plain = self._features(head) == self._usual_features
            if (
                is_final
                and is_plain
                and not re.search('noinline|"instrument-function-entry"', self._group(head))
                and not _has_cycle(body)
            ):
                called = (callee.strip('"') for callee in _CALL.findall(body))
                sizes = (self._size(callee) for callee in called if callee in self._definitions)
                own = body.count("\n  ") - body.count("#dbg_")
                self._sizes[name] = own + sum(size for size in sizes if size <= _LARGEST)
        return self._sizes[name]

    @cached_property
    def _lets_loader_interpose(self) -> bool:
        return '"SemanticInterposition", i32 1' in self._text

    def _group(self, head: str) -> str:
        return " ".join(self._groups.get(key, "") for key in re.findall(r"#\d+", head))

    def _features(self, head: str) -> str:
        return "".join(re.findall(r'"target-features"="[^"]*"', self._group(head)))

    @cached_property
    def _usual_features(self) -> str:
        """A function with more features than the build has must stay a function of its own."""
        found = (self._features(head) for head, _ in self._definitions.values())
        return min(found, key=len)


def _has_cycle(body: str) -> bool:
    _, *parts = re.split(rf"(?m)^({syntax.NAME}):", body)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    edges = {name: re.findall(rf"label %({syntax.NAME})", code) for name, code in pairs}
    try:
        TopologicalSorter(edges).prepare()
    except CycleError:
        return True
    return False
