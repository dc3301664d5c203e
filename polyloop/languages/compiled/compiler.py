"""Finding and running the front end that stands for the compiler of the user's build."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.c.read.flags import Flag, split_command, target_of
from polyloop.languages.compiled.flags import anchored, has, passed_on
from polyloop.languages.entry import Entry

SECONDS = 300
RELEASE = 22
"""That of the LLVM which reads and writes the IR. No earlier compiler can build the output."""

_ERROR_LINES = 12


@dataclass(frozen=True)
class Compiler:
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        return Path(self.words[0]).name

    @property
    def version(self) -> str:
        """Empty if it is not installed."""
        return self.says("--version")

    @property
    def release(self) -> int:
        """That of a clang or a flang, and 0 for any other."""
        found = re.search(r"[cf]lang(?:-new)? version (\d+)", self.version)
        return int(found[1]) if found else 0

    @property
    def is_llvm(self) -> bool:
        return bool(self.release if self.version else re.search("[cf]lang", self.name))

    def says(self, *arguments: str) -> str:
        """What it prints for an empty input, or nothing if it fails."""
        program = shutil.which(self.words[0])
        return _said((program, *self.words[1:], *arguments)) if program else ""

    def run(self, path: Path, arguments: Sequence[str], folder: Path) -> bytes:
        """What it prints. Raises `InputError` with its messages, in which `path` is the file."""
        program = os.path.abspath(shutil.which(self.words[0]) or self.words[0])
        try:
            done = subprocess.run(
                [program, *self.words[1:], *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=folder,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{path}: {self.name} did not finish within {SECONDS} s") from None
        except OSError as error:
            raise InputError(f"{path}: cannot run {self.name}: {error.strerror}") from None
        if done.returncode:
            own = rf"(?m)(?:^|(?<= )){re.escape(arguments[-1])}(?=:|$)"
            said = re.sub(own, lambda _: str(path), done.stderr.decode(errors="replace"))
            lines = said.splitlines()[:_ERROR_LINES] or [f"it ended with status {done.returncode}"]
            raise InputError("\n  ".join([f"{path}: {self.name} cannot compile it:", *lines]))
        return done.stdout


@cache
def _said(command: tuple[str, ...]) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")


@dataclass(frozen=True)
class FrontEnd:
    """`variable` in the environment may name the compiler of a build that has no database."""

    title: str
    names: tuple[str, ...]
    variable: str
    package: str

    def installed(self, path: Path) -> Compiler:
        # No later release than the one that reads the IR is preferred.
        versions = [f"-{n}" for n in (*range(RELEASE, 14, -1), *range(RELEASE + 1, 31))]
        suffixes = [versions[0], "", *versions[1:]]
        for name in (stem + suffix for suffix in suffixes for stem in self.names):
            if shutil.which(name):
                return Compiler((name,))
        raise InputError(
            f"{path}: reading {self.title} needs {self.names[0]}, which is not installed\n"
            f"  help: install it (on Debian, the package {self.package}), "
            f"or name it in ${self.variable}"
        )

    def job(self, entry: Entry, words: Sequence[str]) -> Job:
        """`words` are the flags that the user gave to polyloop."""
        try:
            given = passed_on(words, Path())
            if not entry.command:
                named = tuple(shlex.split(os.environ.get(self.variable, "")))
                return Job(self, entry, Compiler(named) if named else None, (), tuple(given))
            program, own = split_command(entry.command)
            flags = passed_on(own, entry.folder, entry.is_final)
        except (InputError, ValueError) as error:
            raise InputError(f"{entry.file}: {error}") from None
        program = os.path.abspath(entry.folder / program) if "/" in program else program
        compiler = Compiler((program,))
        if not compiler.release:
            flags = [*target_of(compiler.name), *flags]
        return Job(self, entry, compiler, tuple(flags), tuple(anchored(given, Path())))


@dataclass(frozen=True)
class Job:
    """One file as its build compiles it: by `named`, if that is known, with the entry's `own`
    flags and then those that were `given` to polyloop.
    """

    front_end: FrontEnd
    entry: Entry
    named: Compiler | None
    own: tuple[Flag, ...]
    given: tuple[Flag, ...]

    @property
    def flags(self) -> tuple[Flag, ...]:
        return *self.own, *self.given

    @property
    def compiler(self) -> Compiler:
        """The one that makes the IR."""
        if self.named and self.named.release:
            return self.named
        return self.front_end.installed(self.entry.file)

    @property
    def foreign(self) -> Compiler | None:
        """The build's compiler, if it is no clang or flang."""
        return None if self.named is None or self.named.is_llvm else self.named

    @property
    def builder(self) -> tuple[str, ...]:
        """The command that can build the output."""
        compiler = self.compiler
        if compiler.release >= RELEASE:
            return compiler.words
        return (f"{self.front_end.names[0]}-{RELEASE}",)

    @property
    def contraction(self) -> list[str]:
        """Where nothing tells the processor, choosing one later must change no result."""
        is_known = self.entry.command or has(self.flags, "-m|-target")
        return [] if is_known else ["-ffp-contract=off"]

    def unpinned(self, ir: bytes, language: str) -> bytes:
        """Without the processor that the front end assumes, if the flags name none."""
        if self.entry.is_final or has(self.flags, "-m(arch|cpu)="):
            return ir
        target = [f"--target={flag[1]}" for flag in self.flags if flag[0] == "-target"]
        # In Fortran only a flag can ask for more than the front end assumes.
        is_plain = language == "f90" and not has(self.flags, "-m")
        plain = (
            ir.decode(errors="replace")
            if is_plain
            else _plain_function(self.compiler, language, *target)
        )
        kinds = "target-cpu|target-features" + ("" if has(self.flags, "-mtune=") else "|tune-cpu")
        assumed = {text.encode() for text in re.findall(rf' "(?:{kinds})"="[^"]*"', plain)}

        def without(group: re.Match[bytes]) -> bytes:
            kept = group[0]
            for attribute in assumed:
                kept = kept.replace(attribute, b"")
            # LLVM accepts a reference to a missing group, but no empty group.
            return b"" if kept.endswith(b"{ }") else kept

        return re.sub(rb"(?m)^attributes #.*", without, ir)


@cache
def _plain_function(compiler: Compiler, language: str, *flags: str) -> str:
    """The IR that the compiler makes of an empty function by default."""
    with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
        file = Path(folder, f"empty.{language}")
        file.write_text("void f() {}\n" if language == "cpp" else "subroutine f\nend\n")
        arguments = [*flags, "-S", "-emit-llvm", "-o", "-", file.name]
        return compiler.run(file, arguments, Path(folder)).decode(errors="replace")
