"""C++ to LLVM IR, by clang's front end alone."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.compiled.compiler import Compiler, FrontEnd, Job
from polyloop.languages.compiled.flags import for_the_back_end, has, spelt
from polyloop.languages.compiled.flatten import Unit
from polyloop.languages.compiled.record import Record
from polyloop.languages.entry import Entry

CXX = FrontEnd("C++", ("clang++",), "CXX", "clang-22")
# The second keeps clang from passing over a flag of gcc's that it does not implement.
_QUIET = ("-Wno-everything", "-Werror=ignored-optimization-argument")
_UNOPTIMIZED = ("-Xclang", "-disable-llvm-passes")
_NAMED = ("-g", "-fstandalone-debug", "-fno-discard-value-names")
_LATER_STANDARDS = ("-std=gnu++20", "-std=gnu++2b")
_HAS_STANDARD = "-std=|-ansi"
_KEPT = ("-E", "-dD")
_CONDITION = re.compile(r"(?m)^[ \t]*#[ \t]*(if|el|endif)")
_LOOP = re.compile(r"\bfor\s*\(|(?<!\})(?<!\} )\bwhile\s*\((?!\s*(0|false)\s*\))")
_NO_CODE = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|R"(\w*)\([\s\S]*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"""
)


def compile_cxx(entry: Entry, file: Path, words: Sequence[str]) -> bytes:
    """`file` holds the text of the entry's file."""
    job = CXX.job(entry, words)
    is_free = not entry.command and not has(job.flags, _HAS_STANDARD)
    job, doubt = _in_its_dialect(job)
    try:
        return _compiled(job, file, doubt)
    except InputError as error:
        for other, reason in _other_attempts(job, is_free, error):
            with suppress(InputError):
                return _compiled(other, file, doubt or reason)
        raise


def _in_its_dialect(job: Job) -> tuple[Job, str]:
    """With the standard that the build's compiler takes by default, and any doubt about that."""
    named = job.named
    if named is None or named.release or not (named.version or job.entry.command):
        return job, ""
    if named.version and "Free Software Foundation" not in named.version:
        return job, f"its build uses {named.name}, and clang can stand in only for g++"
    if has(job.flags, _HAS_STANDARD) or named.name in ("clang", "clang++"):
        return job, ""
    if standard := _default_standard(named):
        return replace(job, own=((standard,), *job.own)), ""
    return job, (
        f"its build uses {named.name}, which is not installed, so its dialect is not known\n"
        "  help: name the dialect after --, as in -- -std=gnu++17"
    )


def _default_standard(compiler: Compiler) -> str | None:
    macros = compiler.says("-x", "c++", "-dM", "-E", "-")
    found = re.search(r"#define __cplusplus \d\d(\d\d)", macros)
    family = "c" if "__STRICT_ANSI__" in macros else "gnu"
    return found and f"-std={family}++{found[1].replace('97', '98')}"


def _other_attempts(job: Job, is_free: bool, error: InputError) -> Iterator[tuple[Job, str]]:
    """Other ways to read a file that does not compile, each with the doubt that it leaves."""
    # Its build must then name a later standard.
    for standard in _LATER_STANDARDS if is_free else ():
        yield replace(job, given=(*job.given, (standard,))), ""
    if rejected := re.findall(r"(?m)^\s*\S*clang\S*: error: (.*'(-[^']+)'.*)", str(error)):
        names = {name for _, name in rejected}
        reason = f"clang cannot follow its flags: {rejected[0][0].partition(' [-W')[0]}"
        own, given = ((f for f in flags if f[0] not in names) for flags in (job.own, job.given))
        yield replace(job, own=tuple(own), given=tuple(given)), reason


def _compiled(job: Job, file: Path, doubt: str) -> bytes:
    """Functions that nothing uses are compiled only if need be."""
    path, folder = job.entry.file, job.entry.folder
    flags = ["-x", "c++", *_QUIET, *job.contraction, *spelt(job.flags), *_level(job)]
    flags += [*_UNOPTIMIZED, *_NAMED]
    name = job.entry.name
    beside = [] if file == path else ["-iquote", str(path.parent.absolute())]
    if file != path:
        flags += [*beside, f"-fmacro-prefix-map={file}={name}"]
        name = str(file)

    def run(*more: str) -> bytes:
        return job.compiler.run(path, [*flags, *more, name], folder)

    def unit(*more: str) -> Unit:
        return Unit(path, job.unpinned(run(*more, "-S", "-emit-llvm", "-o-"), "cpp"))

    found, text = unit(), file.read_text(errors="replace")
    if job.foreign and job.foreign.version and not doubt and _CONDITION.search(text):
        doubt = _other_branches(job, job.foreign, text, [*beside, *_KEPT, name], run(*_KEPT))
    loops = _loop_lines(text)
    if loops - found.lines:
        loops &= _loop_lines(_own_text(run("-E")))
    if loops - found.lines:
        with suppress(InputError):
            found = unit("-femit-all-decls")
    command = *job.builder, "-O3", *spelt(for_the_back_end(job.flags))
    return found.flattened(sorted(loops - found.lines), Record(command, doubt))


def _level(job: Job) -> list[str]:
    """Without optimisation clang would forbid it for good. The macros stay as in the build."""
    levels = [flag[0] for flag in job.flags if flag[0].startswith("-O")]
    if levels and levels[-1] != "-O0":
        return []
    is_plain = levels or job.entry.command
    return ["-O2", "-U__OPTIMIZE__", "-D__NO_INLINE__"] if is_plain else ["-O2"]


def _other_branches(job: Job, gcc: Compiler, text: str, more: list[str], ours: bytes) -> str:
    """The doubt if the file tells g++ from clang, whose preprocessor gave `ours`."""
    flags = [word for flag in job.flags if flag[0] != "-target" for word in flag]
    try:
        theirs = gcc.run(job.entry.file, ["-x", "c++", *flags, *more], job.entry.folder)
    except InputError as error:
        return f"its build fails: {error}"
    lines = _branches(text, theirs) ^ _branches(text, ours)
    return f"{gcc.name} and clang differ on the condition of line {min(lines)}" if lines else ""


def _branches(text: str, preprocessed: bytes) -> set[int]:
    """The lines of the conditional directives whose code is compiled."""
    starts = [0, *(n for n, line in enumerate(text.split("\n"), 1) if _CONDITION.match(line))]
    lines = enumerate(_own_text(preprocessed).split("\n"), 1)
    kept = (n for n, line in lines if line.strip() and not line.lstrip().startswith("#pragma"))
    return {starts[bisect(starts, number) - 1] for number in kept}


def _loop_lines(text: str) -> set[int]:
    code = _NO_CODE.sub(lambda found: "\n" * found[0].count("\n"), text)
    return {number for number, line in enumerate(code.split("\n"), 1) if _LOOP.search(line)}


def _own_text(preprocessed: bytes) -> str:
    """What the preprocessor left of the main file, each line at its own number."""
    lines: dict[int, str] = {}
    main, file, number = "", "", 0
    for line in preprocessed.decode(errors="replace").split("\n"):
        if marker := re.match(r'# (\d+) "(.*)"', line):
            main, file, number = main or marker[2], marker[2], int(marker[1])
        elif file == main:
            lines[number], number = line, number + 1
    return "\n".join(lines.get(number, "") for number in range(1, max(lines, default=0) + 1))
