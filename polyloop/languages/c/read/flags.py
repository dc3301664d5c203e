"""A compiler's flags. Each is understood, or harmless, or else a reason to leave nests alone."""

from __future__ import annotations

import platform
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from polyloop.errors import InputError

Flag = tuple[str, ...]
"""A flag, with its value if that is a word of its own."""

_PATHS = (
    "-include-pch", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot",
    "--sysroot", "-iprefix", "-I", "-L",
)  # fmt: skip
_VALUES = ("-D", "-U", "-x", "-iwithprefixbefore", "-iwithprefix", "-MF", "-MT", "-MQ", "-MJ")
_SEPARATE = {"-o", "-target", "-arch", "--param", "-Xlinker", "-Xassembler", "-mllvm", "-l"}
_SYNONYMS = {
    "--include": "-include", "--imacros": "-imacros", "--include-directory": "-I",
    "--define-macro": "-D", "--undefine-macro": "-U", "--target": "-target",
    "--sysroot": "--sysroot",
}  # fmt: skip
_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
_RESPONSE_DEPTH = 8

# These say what a compiler writes, and would send a build of ours elsewhere.
_OUTPUT = re.compile(r"-(c|S|E|o.*|M[MDPG]{0,2}|M[FTQJ]|MMD|save-temps.*|fsyntax-only|emit-llvm)")
# These change types or macros, in a way that libclang knows.
_READ = re.compile(
    r"""-(D|U|I|i[a-z]+|-sysroot|nostdinc|undef|-?std=.*|ansi|trigraphs|O.*|target|arch|pthread|m.*
    |f(no-)?((un)?signed-char|short-(enums|wchar)|pack-struct(=\d+)?|pic|PIC|pie|PIE|fast-math
      |math-errno|finite-math-only|gnu89-inline|ms-extensions|asm|freestanding|hosted|builtin.*
      |dollars-in-identifiers|gnuc-version=.*|bracket-depth=.*|stack-protector.*|exceptions))""",
    re.VERBOSE,
)
# These change neither what a file says nor what it computes, or only give the compiler a freedom.
_HARMLESS = re.compile(
    r"""-(W.*|w|pedantic.*|g.*|pipe|v|R.*|p|pg|-?coverage|-param.*|[lL].*|X(linker|assembler)
    |static.*|shared|rdynamic|(no-)?pie|no-canonical-prefixes|Qunused-arguments|mllvm
    |m(no-)?(indirect-branch.*|function-return=.*|preferred-stack-boundary=.*|avx256-split-.*)
    |f(no-)?(tree-.*|loop-.*|inline.*|unroll.*|peel-loops|(slp-)?vectorize|vect-cost-model.*|ipa-.*
      |align-.*|sched.*|prefetch-loop-arrays|predictive-commoning|graphite.*|expensive-optimizations
      |(fat-)?lto.*|profile-.*|test-coverage|coverage-.*|sanitize.*|analyzer|opt-info.*|dump-.*
      |diagnostics-.*|color-diagnostics|message-length=.*|(max-errors|error-limit)=.*|permissive
      |omit-frame-pointer|optimize-sibling-calls|(function|data)-sections|visibility.*|common|plt
      |semantic-interposition|(asynchronous-)?unwind-tables|stack-(clash-protection|usage)|ident
      |cf-protection.*|(debug|file|macro)-prefix-map=.*|delete-null-pointer-checks|use-ld=.*
      |fp-contract=.*|trapping-math|signed-zeros|(associative|reciprocal)-math|pch-.*|openmp-simd
      |unsafe-math-optimizations|excess-precision=.*|strict-flex-arrays.*|trivial-auto-var-init=.*)
    |f(no-(trapv|rounding-math|openmp|wrapv)|strict-(aliasing|overflow)))|.*\.(a|o|so)""",
    re.VERBOSE,
)
_WRAPS = {"-fwrapv", "-fno-strict-overflow"}
_UNTYPED = "-fno-strict-aliasing"
_OPENMP = re.compile(r"-fopenmp(=.*)?")
# With the x87's wider registers, a value depends on whether it went through memory.
_X87 = re.compile(r"-m(fpmath=(?!sse$).*|no-sse2?|pc\d+)")


@dataclass(frozen=True)
class CompilerFlags:
    flags: tuple[Flag, ...]

    @property
    def for_reading(self) -> list[str]:
        """libclang's arguments."""
        words: list[str] = []
        for flag in self.flags:
            if _OPENMP.fullmatch(flag[0]):
                # With OpenMP switched on, libclang hides the statements under a directive.
                words.append("-D_OPENMP=201511")
            elif flag[0] == "-include":
                # The driver would prefer a precompiled header, which only its maker can read.
                words += ["-Xclang", flag[0], "-Xclang", flag[1]]
            elif _READ.fullmatch(flag[0]) and not (_is_harmless(flag) or _X87.fullmatch(flag[0])):
                words += flag
        return words

    @property
    def for_building(self) -> tuple[str, ...]:
        return tuple(word for flag in self.flags for word in flag)

    @property
    def unknown(self) -> str | None:
        """The first flag that is neither understood nor harmless."""
        return next((" ".join(flag) for flag in self.flags if not _is_known(flag)), None)

    @property
    def wraps(self) -> bool:
        """Whether signed overflow may be defined. Code for that is right either way."""
        return any(flag[0] in _WRAPS for flag in self.flags)

    @property
    def strict_aliasing(self) -> bool:
        return (_UNTYPED,) not in self.flags

    def has_builtin(self, name: str) -> bool:
        """Whether the name means the standard function, whoever declares it."""
        off = ("-ffreestanding", "-fno-builtin", f"-fno-builtin-{name}")
        return not any(flag[0] in off for flag in self.flags)

    def with_options(self, options: Iterable[str]) -> CompilerFlags:
        """With those that the source itself sets, by pragma or attribute."""
        return CompilerFlags((*self.flags, *((option,) for option in options)))


def _is_harmless(flag: Flag) -> bool:
    return flag == ("-x", "c") or bool(_HARMLESS.fullmatch(flag[0]))


def _is_known(flag: Flag) -> bool:
    name = flag[0]
    understood = _READ.fullmatch(name) or _OPENMP.fullmatch(name) or name in (*_WRAPS, _UNTYPED)
    return bool(understood and not _X87.fullmatch(name)) or _is_harmless(flag)


def is_understood(option: str) -> bool:
    return _is_known((option,))


def parse_flags(words: Sequence[str]) -> CompilerFlags:
    flags = tuple(_flags(words, Path()))
    for name, *value in flags:
        if name.startswith("@"):
            raise InputError(f"cannot read the response file {name[1:]}")
        if name == "-include-pch":
            raise InputError(
                f"cannot read the precompiled header {value[0]}\n"
                "  help: name the header that it was made from with -include"
            )
    return CompilerFlags(flags)


def flags_of_command(command: Sequence[str], folder: Path, file: Path) -> tuple[str, ...]:
    """The flags that bear on `file`, of a command that runs in `folder`."""
    program, words = split_command(command)
    compiler = Path(program).name
    language = [("-x", "c++")] if "++" in compiler else []
    found = (
        flag
        for flag in (*language, *target_of(compiler), *_flags(words, folder))
        if not _is_harmless(flag) and realpath(folder / flag[0]) != realpath(file)
    )
    return tuple(word for flag in found for word in flag)


def split_command(command: Sequence[str]) -> tuple[str, list[str]]:
    """The compiler and its arguments."""
    compiler, *words = command[1:] if Path(command[0]).name in _LAUNCHERS else command
    return compiler, words


def target_of(compiler: str) -> Iterator[Flag]:
    """A cross compiler has its target in its name."""
    names = r"gcc|cc|[gc]\+\+|clang(?:\+\+)?|gfortran|flang"
    if found := re.fullmatch(rf"((\w+)(-[\w.]+)*)-({names})(-[\d.]+)?(\.exe)?", compiler):
        is_native = found[2] == platform.machine() and platform.system().lower() in found[1]
        if not is_native and (found[3] or found[2] in ("avr", "msp430")):
            yield "-target", found[1]


def _flags(words: Iterable[str], folder: Path) -> Iterator[Flag]:
    """In one spelling each, with paths that hold outside `folder`."""
    rest = (word for word in expanded(words, folder) if word not in ("-Xpreprocessor", "-Xclang"))
    found: list[Flag] = []
    for word in rest:
        long, _, value = word.partition("=")
        name = _SYNONYMS.get(long)
        if name is None:
            name = next((n for n in (*_PATHS, *_VALUES) if word.startswith(n)), word)
            value = word.removeprefix(name)
        takes_value = name in (*_PATHS, *_VALUES, *_SEPARATE)
        value = value or next(rest, "") if takes_value else ""
        # An included file is looked for along the search path too.
        is_path = name not in ("-include", "-imacros") or (folder / value).exists()
        if not _OUTPUT.fullmatch(name):
            value = str(folder / value) if name in _PATHS and is_path else value
            found.append((name, value) if takes_value else (name,))
    for flag in found:
        if flag[0] == "-include-pch" and (header := Path(flag[1]).with_suffix("")).is_file():
            yield from {("-include", str(header))} - set(found)
        else:
            yield flag


def expanded(words: Iterable[str], folder: Path, depth: int = _RESPONSE_DEPTH) -> Iterator[str]:
    """With the contents of response files, and with the flags for the preprocessor."""
    for word in words:
        if word.startswith("@"):
            path = folder / word[1:]
            try:
                inner = shlex.split(path.read_text("utf-8-sig", errors="surrogateescape"))
                yield from expanded(inner, folder, depth - 1) if depth else [f"@{path}"]
            except (OSError, ValueError):
                yield f"@{path}"
        elif word.startswith("-Wp,"):
            # The preprocessor's own -MD takes a file.
            yield from re.sub(r",-MM?D,", ",-MF,", word).split(",")[1:]
        else:
            yield word
