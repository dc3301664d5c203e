"""The user's flags for C++ and Fortran. All are passed on but those known not to matter."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.c.read.flags import Flag, expanded
from polyloop.languages.suffixes import HEADERS, SOURCES

_FOLDERS = ("-I", "-J", "-iquote", "-isystem", "-idirafter", "-fintrinsic-modules-path")
_FILES = ("-include-pch", "-include", "-imacros")
_JOINED = (*_FOLDERS, *_FILES, "-D", "-U", "-x", "-o", "-l", "-L", "-MF", "-MT", "-MQ", "-MJ")
_SEPARATE = {
    "-target", "-arch", "--param", "-mllvm", "-mmlir", "-isysroot", "--sysroot", "-Xclang",
    "-Xflang", "-Xlinker", "-Xassembler", "--serialize-diagnostics", "-z", "-B", "-iprefix",
    "-iwithprefix", "-iwithprefixbefore", "-imultilib", "-iframework", "-ivfsoverlay",
}  # fmt: skip
_SYNONYMS = {
    "--include": "-include", "--imacros": "-imacros", "--include-directory": "-I", "--output": "-o",
    "--define-macro": "-D", "--undefine-macro": "-U", "--target": "-target", "-module-dir": "-J",
    "--std": "-std",
}  # fmt: skip
_NO_MATTER = re.compile(
    r"""
    # What the compiler writes, and what it says.
      -([cSEovw]|M[MDPG]{0,2}|M[FTQJ]|MMD|-?save-temps.*|emit-llvm|pipe|[gR].*|W(?!a,).*
        |pedantic.*|-serialize-diagnostics|-write-(user-)?dependencies|Qunused-arguments)
    | -f(no-)?(syntax-only|diagnostics-.*|color-diagnostics|message-length=.*|analyzer|opt-info.*
        |(max-errors|error-limit)=.*|dump-.*|time-(trace|report).*|stack-usage|pch-.*
        |(save-)?optimization-record.*|discard-value-names|debug-prefix-map=.*|var-tracking.*)
    # Linking.
    | -([lLz]|Xlinker|static.*|shared.*|rdynamic|(no-)?pie|fuse-ld=.*)
    # The optimiser's switches, and the counts that guide it.
    | -(p|pg|-?coverage|-param.*|mllvm)
    | -f(no-)?((fat-)?lto.*|profile-.*|test-coverage|coverage-.*|unroll.*|peel-loops|loop-.*|tree-.*
        |inline.*|ipa-.*|sched.*|graphite.*|vect-cost-model.*|version-loops-for-stride
        |expensive-optimizations|predictive-commoning|prefetch-loop-arrays)
    """,
    re.VERBOSE,
)
_OF_THE_OBJECT = re.compile(
    r"-(gdwarf.*|gz.*|fdebug-prefix-map=.*|f(no-)?(unroll-loops|inline(-functions)?|tree-\w*-?vectorize))"
)
_INPUTS = {*SOURCES, *HEADERS, ".o", ".a", ".so"}
# These have done their work once there is IR.
_FOR_THE_TEXT = re.compile(
    r"""-([DUIJxO].*|i[a-z].*|std=.*|ansi|nostdinc.*|undef|(no)?cpp|X[cf]lang|fintrinsic-modules-path
    |stdlib=.*|f(file|macro)-prefix-map=.*)""",
    re.VERBOSE,
)


def passed_on(words: Iterable[str], folder: Path, is_final: bool = False) -> list[Flag]:
    """Of the words of a command that runs in `folder`, without the compiler and its inputs.

    If it `is_final`, the IR is to give the same object as the command, but for the new code.
    """
    return [
        flag
        for flag in _with_headers(list(_flags(_unwrapped(expanded(words, folder)))), folder)
        if not _NO_MATTER.fullmatch(flag[0]) or (is_final and _OF_THE_OBJECT.fullmatch(flag[0]))
        if flag[0].startswith("-") or Path(flag[0]).suffix not in _INPUTS
    ]


def anchored(flags: Iterable[Flag], folder: Path) -> list[Flag]:
    """With paths that hold outside `folder`. A file may also lie along the search path."""
    return [
        (name, os.path.abspath(folder / value[0]))
        if name in _FOLDERS or (name in _FILES and (folder / value[0]).exists())
        else (name, *value)
        for name, *value in flags
    ]


def for_the_back_end(flags: Iterable[Flag]) -> list[Flag]:
    """Those that a build of the IR needs again, such as `-fPIC`."""
    return [flag for flag in flags if not _FOR_THE_TEXT.fullmatch(flag[0])]


def has(flags: Iterable[Flag], pattern: str) -> bool:
    return any(re.match(pattern, flag[0]) for flag in flags)


def spelt(flags: Iterable[Flag]) -> list[str]:
    words: list[str] = []
    for name, *value in flags:
        if name == "-include":
            # The driver would prefer a precompiled header, which only its own flags can read.
            words += ["-Xclang", name, "-Xclang", *value]
        else:
            words += [f"--target={value[0]}"] if name == "-target" else [name, *value]
    return words


def _unwrapped(words: Iterable[str]) -> Iterator[str]:
    """Without `-Xclang` around the flags that name a header."""
    text = "\0".join(["", *words])
    text = re.sub(r"\0-Xclang(\0-include(?:-pch)?)\0-Xclang(?=\0)", r"\1", text)
    return iter(text.replace("\0-Xpreprocessor\0", "\0").split("\0")[1:])


def _flags(words: Iterator[str]) -> Iterator[Flag]:
    for word in words:
        if word.startswith("@"):
            raise InputError(f"cannot read the response file {word[1:]}")
        long, _, value = word.partition("=")
        if name := _SYNONYMS.get(long):
            value = value or next(words, "")
            yield (f"-std={value}",) if name == "-std" else (name, value)
        elif name := next((name for name in _JOINED if word.startswith(name)), None):
            yield name, word.removeprefix(name).removeprefix("=") or next(words, "")
        elif word == "-Ofast":
            yield from (("-O3",), ("-ffast-math",))
        elif word != "--":
            yield (word, next(words, "")) if word in _SEPARATE else (word,)


def _with_headers(flags: Sequence[Flag], folder: Path) -> Iterator[Flag]:
    """A precompiled header is read from its source."""
    for flag in flags:
        if flag[0] != "-include-pch":
            yield flag
        elif (folder / (header := os.path.splitext(flag[1])[0])).is_file():
            yield from {("-include", header)} - set(flags)
        else:
            raise InputError(
                f"cannot read the precompiled header {flag[1]}\n"
                "  help: name the header that it was made from with -include"
            )
