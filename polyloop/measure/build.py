"""Compile a program and its driver into an executable."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.builder import Driven
from polyloop.languages.known import builder_of, language_for
from polyloop.languages.probes import Probed
from polyloop.languages.signature import Signature, shared_globals
from polyloop.tree.program import ALWAYS, Program
from polyloop.tree.threads import ONE_THREAD

OPTIMIZED = ("-O3", "-march=native")
EXACT = ("-O1", "-ffp-contract=off")
# An array parameter with an extent of 0 is undefined by the letter, but size 0 must be tried.
SANITIZERS = (
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
    "-fsanitize-recover=vla-bound",
)
BOUNDED = ("-O2", "-fsanitize=bounds", "-fsanitize-undefined-trap-on-error")
COMPILE_SECONDS = 120
# These would set two builds of one text apart.
_STAMPS = (
    '-D__BASE_FILE__="main.c"',
    '-D__DATE__="Jan  1 1970"',
    '-D__TIME__="00:00:00"',
    '-D__TIMESTAMP__="Thu Jan  1 00:00:00 1970"',
)
_NO_THREADS = "-fno-openmp"
_SPAWNING = frozenset({"pthread_create", "thrd_create"})
_HARNESS = Path(__file__).with_name("harness.c")
# The user's flags that would undo the build's own, or turn the driver's extensions into errors.
_OVERRIDING = re.compile(
    r"-O|-Werror|-W?pedantic|-ffp-contract|-fsyntax-only|-f(no-)?sanitize|-static$|-flto|-pie$"
)


class BuildError(InputError):
    """The compiler refused a `program`."""

    program: Program | None = None


@dataclass(frozen=True)
class Executable:
    """`missing` are the functions that the program names but nothing defines."""

    path: Path
    signatures: tuple[Signature, ...]
    missing: tuple[str, ...] = ()
    probes: int = 0
    is_threaded: bool = False


def find_compiler(compiler: str | None, *programs: Program) -> str:
    """The command to use: the one given, or else one that can build all the programs."""
    picky = (builder for builder in map(builder_of, programs) if builder.is_picky)
    choices = [compiler] if compiler else next(picky, language_for(_HARNESS).builder).compilers
    for choice in choices:
        if shutil.which(choice) or shutil.which(choice.strip().partition(" ")[0]):
            return choice
    raise InputError(f"cannot find the compiler {choices[-1]}; install it, or name another")


@cache
def compiler_version(compiler: str) -> str:
    return _compile(compiler, ["--version"]).stdout.partition("\n")[0]


@cache
def complaint(compiler: str, flags: tuple[str, ...]) -> str:
    """Why the compiler cannot build even an empty program with these flags, or nothing."""
    with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
        source = Path(folder, "empty.c")
        source.write_text("int main(void) { return 0; }\n")
        done = _compile(compiler, [str(source), *flags, "-o", str(source.with_suffix(""))])
    return (done.stderr.partition("\n")[0] or f"{compiler} fails") if done.returncode else ""


def build(
    program: Program,
    signatures: Sequence[Signature],
    compiler: str,
    flags: Sequence[str],
    target: Path,
    probed: Probed | None = None,
) -> Executable:
    """Build `target`, which can call each of the functions. Its folder holds the by-products."""
    harness = target.with_name(f"{target.name}.harness.o")
    harness.write_bytes(_harness(compiler))
    common = [*flags, *_openmp(program), "-w", "-no-pie", "-Wl,--no-demangle", str(harness)]
    # Fast arithmetic would let the compiler itself make two right versions differ.
    own = [*_own_flags(program), *(("-fno-fast-math", "-ffp-contract=off") if probed else ())]
    variables: list[str] = []
    missing: list[str] = []
    for _ in range(2):
        sources = builder_of(program).sources(
            program, Driven(signatures, variables, probed), target
        )
        stubs = [f'-Wl,--defsym="{name}"=polyloop_missing' for name in missing]
        done = _compile(compiler, [*sources, *common, *stubs, *own, "-lm", "-o", str(target)])
        if done.returncode == 0:
            probes = len(probed.probes) if probed else 0
            spawns = any(signature.callees & _SPAWNING for signature in signatures)
            is_threaded = spawns or "-fopenmp" in (*_openmp(program), *own)
            return Executable(target, tuple(signatures), tuple(missing), probes, is_threaded)
        names = re.findall(r"undefined (?:reference to .(.*)'|symbol: (.*))", done.stderr)
        if not (undefined := {gnu or lld for gnu, lld in names}):
            break
        variables = sorted(undefined.intersection(_variables(program, signatures)))
        missing = sorted(undefined.difference(variables))
    raise _refusal(compiler, program, done.stderr)


def preprocessed(program: Program, compiler: str) -> str:
    """The file on disk with its headers, and without any file names."""
    done = _compile(compiler, ["-E", "-P", "-xc", str(program.path), *_own_flags(program)])
    return done.stdout.replace(str(program.path.parent), "")


def expanded(
    program: Program, compiler: str, flags: Sequence[str], target: Path, sources: Sequence[str]
) -> str:
    """What `build` would compile of the sources, after the preprocessor and with line markers."""
    options = [*flags, *_openmp(program), "-w", *_own_flags(program)]
    done = _compile(compiler, ["-E", *sources, *options, "-o", str(target)])
    if done.returncode:
        raise _refusal(compiler, program, done.stderr)
    return target.read_bytes().decode(errors="surrogateescape")


def _refusal(compiler: str, program: Program, said: str) -> BuildError:
    lines = said.strip().splitlines()
    errors = [line for line in lines if re.search("error|undefined", line)] or lines
    refusal = BuildError("\n  ".join([f"{compiler} cannot build {program.path}:", *errors[:4]]))
    refusal.program = program
    return refusal


def _own_flags(program: Program) -> list[str]:
    """These come last for the linker's sake, so they must not override the build's choices."""
    kept = [flag for flag in program.flags if not _OVERRIDING.match(flag)]
    return [f"-D{ALWAYS}", *kept, *_STAMPS]


def _variables(program: Program, signatures: Sequence[Signature]) -> list[str]:
    constants = (symbol.name for signature in signatures for symbol in signature.constants)
    return [
        *shared_globals(signatures),
        *constants,
        *builder_of(program).extern_variables(program),
    ]


def alike_in_threads(*programs: Program) -> list[Program]:
    """None is built with OpenMP unasked, if that would leave out the new code of one."""
    is_serial = any(f"#if {ONE_THREAD}".encode() in program.source for program in programs)
    return [without_threads(program) if is_serial else program for program in programs]


def without_threads(program: Program) -> Program:
    """It is built with OpenMP only if its own flags ask for that."""
    return replace(program, flags=(_NO_THREADS, *program.flags))


def _openmp(program: Program) -> list[str]:
    if _NO_THREADS in program.flags:
        return []
    directives = set(re.findall(rb'(?:#\s*pragma\s+|_Pragma\s*\(\s*")omp\s+(\w+)', program.source))
    if directives - {b"simd"} or re.search(rb"<omp\.h>|@__kmpc_", program.source):
        return ["-fopenmp"]
    return ["-fopenmp-simd"] if directives else []


@cache
def _harness(compiler: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
        target = Path(folder, "harness.o")
        done = _compile(compiler, ["-O1", "-fPIE", "-c", str(_HARNESS), "-o", str(target)])
        if done.returncode:
            raise BuildError(f"{compiler} cannot build the test driver:\n{done.stderr}")
        return target.read_bytes()


def _compile(compiler: str, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    command = [compiler] if shutil.which(compiler) else shlex.split(compiler)
    try:
        return subprocess.run(
            [*command, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=COMPILE_SECONDS,
            env=os.environ | {"LC_ALL": "C"},
        )
    except subprocess.TimeoutExpired:
        raise BuildError(f"{compiler} did not finish within {COMPILE_SECONDS} s") from None
