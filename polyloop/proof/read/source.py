"""The LLVM IR of a program. That of C is made by clang's front end alone."""

from __future__ import annotations

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from polyloop.errors import InputError
from polyloop.languages.c.read.flags import parse_flags
from polyloop.languages.compiled.compiler import SECONDS, FrontEnd
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import Layout
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.proof.failure import NoProof
from polyloop.proof.read.metadata import stored_restricts
from polyloop.proof.read.pragmas import Pragma, pragmas_in, restricted_externs
from polyloop.tree.program import BEGIN_MARK, Program
from polyloop.tree.threads import ONE_THREAD

_CLANG = FrontEnd("C", ("clang",), "CC", "clang-22")
_MEANING = re.compile(r"-f(no-)?(wrapv|strict-(overflow|aliasing)|trapv)")
_NOT_BARE = re.compile(rb"include|import|ragma|extern|##|\\\s*\n")
_ENVIRONMENT = re.compile(
    r"fe(clear|test|raise|hold|enable|disable|get|set|update)(except(flag)?|round|env|mode)|llvm\..*(mxcsr|rounding|fpenv|fpcr|fpsr).*|_Q.*ieee.*|_FortranA.*Except.*"
)
_LENIENT = ("-w", "-Wno-error=implicit-function-declaration", "-Wno-error=int-conversion")
# The sanitizer spells out that a subscript stays in its row, and that a row has a length.
_TO_IR = (
    "-Xclang", "-disable-llvm-passes", "-g", "-fno-discard-value-names",
    "-fsanitize=array-bounds,vla-bound", "-fsanitize-trap=all", "-U_FORTIFY_SOURCE",
    "-S", "-emit-llvm",
)  # fmt: skip
_SERIAL = re.compile(rf"({re.escape(BEGIN_MARK)}\r?\n#if ){re.escape(ONE_THREAD)}".encode())
# Promises are often made only to gcc, or only with threads.
_AS_GCC = ("-U__clang__", "-fgnuc-version=12", "-D_OPENMP=201511")


@dataclass(frozen=True, eq=False)
class Source:
    """`restricted` are the `restrict` pointers in memory. If it `contracts`, it is C whose
    compiler may fuse `a * b + c`.
    """

    program: Program
    module: Module
    pragmas: tuple[Pragma, ...] = ()
    restricted: frozenset[str] = frozenset()
    contracts: bool = False

    @property
    def is_c(self) -> bool:
        return not isinstance(self.program, IRProgram)

    @cached_property
    def sees_rounding(self) -> bool:
        """Whether it sets or reads the rounding mode, or the flags or traps of floating point."""
        return any(map(_ENVIRONMENT.fullmatch, self.module.symbols))

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.module)

    def symbol(self, name: str) -> str:
        return self.program.symbols.get(name, name) if isinstance(self.program, IRProgram) else name

    def parameter_names(self, routine: Routine) -> list[str]:
        """As users know them, which for Fortran is not as they are in the IR."""
        own = (f.parameters for f in self.program.functions if self.symbol(f.name) == routine.name)
        names = [symbol.name for symbol in next(own, ())]
        is_known = not self.is_c and len(names) == len(routine.parameters)
        return (
            names if is_known else [syntax.bare(parameter.name) for parameter in routine.parameters]
        )

    def place(self, node: str) -> tuple[str, int]:
        """The file and the line of a location in the debug information."""
        debug = self.module.debug
        location = debug.node(node)
        file = debug.node(debug.node(location.get("scope")).get("file"))
        return os.path.basename(file.get("filename", "")), int(location.get("line", 0))

    def loop_place(self, latch: Instruction) -> tuple[str, int]:
        nodes = self.module.items(latch.node("!llvm.loop"))
        return self.place(next((node for node in nodes if self.module.debug.node(node)), ""))

    def pragmas_of(self, routine: Routine) -> list[Pragma]:
        places = (
            [self.place(own.node("!dbg")) for own in routine.instructions()] if self.pragmas else []
        )

        opening = self.module.debug.attached(routine.header)
        file = os.path.basename(self.module.debug.node(opening.get("file")).get("filename", ""))
        places.append((file, int(opening.get("scopeLine", 0))))

        def is_inside(pragma: Pragma) -> bool:
            lines = [line for file, line in places if file == pragma.file and line]
            return (
                bool(lines)
                and min(lines) <= pragma.line <= max(lines)
                and not pragma.code.startswith(self._start(routine))
            )

        return list(filter(is_inside, self.pragmas))

    def text_of(self, routine: Routine) -> bytes:
        """That of a function of the file itself, without its white space."""
        own = (f.origin for f in self.program.functions if f.name == routine.name)
        return b"".join(
            word
            for origin in own
            for word in self.program.source[origin.start : origin.end].split()
        )

    def _start(self, routine: Routine) -> str:
        return self.text_of(routine).partition(b"(")[0].decode(errors="replace") or "\0"

    @cached_property
    def outer_pragmas(self) -> list[tuple[str, str]]:
        """Those outside all functions, each with the start of what follows."""
        inner = {pragma for routine in self.module.routines for pragma in self.pragmas_of(routine)}
        spans = [
            (
                f.origin.line,
                f.origin.line + self.program.source.count(b"\n", f.origin.start, f.origin.end),
            )
            for f in self.program.functions
        ]
        outer = (
            p
            for p in self.pragmas
            if p not in inner
            and not (p.file == self.program.path.name and any(a < p.line <= b for a, b in spans))
        )
        return [(pragma.promise.text, pragma.code.partition("(")[0]) for pragma in outer]

    def line(self, instruction: Instruction) -> str:
        if isinstance(self.program, IRProgram):
            return f"{self.program.path}:{self.program.origin(instruction.line).line}"
        file, line = self.place(instruction.node("!dbg"))
        is_own = file == self.program.path.name
        return f"{self.program.path if is_own else file}:{line}" if line else ""


@lru_cache(maxsize=2)
def source_of(program: Program) -> Source:
    """A file that can have no pragma is not preprocessed to look for them."""
    if isinstance(program, IRProgram):
        return Source(program, program.module)
    try:
        flags = parse_flags(program.flags)
        if flags.unknown:
            raise NoProof("flags", f"the flag {flags.unknown} is not understood")
        kept = [flag[0] for flag in flags.flags if _MEANING.fullmatch(flag[0])]
        words = [*flags.for_reading, *kept, *_LENIENT]
        words += [] if any(re.fullmatch("-O[^0]*", word) for word in words) else ["-O1"]
        # So the IR tells which operations a pragma keeps from being fused.
        modes = [flag[0] for flag in flags.flags if flag[0].startswith("-ffp-contract=")]
        contracts = modes[-1:] != ["-ffp-contract=off"]
        words.append(f"-ffp-contract={'fast-honor-pragmas' if contracts else 'off'}")
        is_bare = not (
            _NOT_BARE.search(program.source) or any(word.startswith(("-i", "-D")) for word in words)
        )
        runs = [_TO_IR] if is_bare else [_TO_IR, ("-E",), (*_AS_GCC, "-E")]
        own = program if any("-D_OPENMP" in word for word in words) else _for_one_thread(program)
        with ThreadPoolExecutor() as pool:
            done, *views = pool.map(lambda more: _clang(own, *words, *more), runs)
        if done.returncode:
            said = re.search(r".*error: .*", done.stderr.decode(errors="replace"))
            raise NoProof("reading", f"clang cannot compile {program.path}: {said and said[0]}")
        texts = [view.stdout.decode(errors="replace") for view in views]
        found = (pragma for text in texts for pragma in pragmas_in(text))
        module = parse_module(done.stdout, str(program.path))
    except InputError as error:
        raise NoProof("reading", str(error)) from None
    return Source(
        program,
        module,
        tuple(dict.fromkeys(found)),
        frozenset(restricted_externs("".join(texts[:1])) | stored_restricts(module)),
        contracts,
    )


def _for_one_thread(program: Program) -> Program:
    """This build has the new code that is for one thread, and no pragma of the loop beside it."""
    return replace(program, source=_SERIAL.sub(rb"\g<1>1", program.source))


def _compiler(program: Program) -> tuple[str, ...]:
    try:
        return _CLANG.installed(program.path).words
    except InputError:
        raise NoProof(
            "reading", "a proof of C needs clang (on Debian, the package clang-22)"
        ) from None


def _clang(program: Program, *words: str) -> subprocess.CompletedProcess[bytes]:
    """The two versions differ in the names of their files, which is no difference in meaning."""
    name = program.path.name.replace("\\", "\\\\").replace('"', '\\"')
    text = os.fsencode(f'#line 1 "{name}"\n') + program.source.removeprefix(b"\xef\xbb\xbf")
    # clang makes no code of a function that nothing names.
    names = "".join(f"(void (*)(void)){function.name}, " for function in program.functions)
    table = f"__attribute__((used)) static void (*const polyloop_all[])(void) = {{{names}0}};"
    text += f"\n\n{table}\n".encode()
    command = [*_compiler(program), "-x", "c", '-D__FILE__="source"']
    command += ["-iquote", str(program.path.parent), *words, "-o-", "-"]
    return subprocess.run(command, input=text, capture_output=True, timeout=SECONDS)
