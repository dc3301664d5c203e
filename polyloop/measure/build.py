"""Compile a program and its driver into an executable."""

from __future__ import annotations

import codecs
import hashlib
import json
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
from polyloop.measure.driver import appended_driver, separate_driver
from polyloop.measure.signature import Signature, shared_globals
from polyloop.tree.program import Program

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
_HARNESS = Path(__file__).with_name("harness.c")


class BuildError(InputError):
    """The compiler refused a program."""


@dataclass(frozen=True)
class Executable:
    """`missing` are the functions that the program names but nothing defines."""

    path: Path
    signatures: tuple[Signature, ...]
    missing: tuple[str, ...] = ()


def find_compiler(compiler: str | None, *programs: Program) -> str:
    """The command to use: the one given, else clang for LLVM IR, else `$CC` or `cc`."""
    if compiler:
        choices = [compiler]
    elif any(program.language == "llvm" for program in programs):
        choices = [*(f"clang-{version}" for version in range(30, 14, -1)), "clang"]
    else:
        choices = [os.environ["CC"]] if os.environ.get("CC") else ["cc", "gcc", "clang"]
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
) -> Executable:
    """Build `target`, which can call each of the functions. Its folder holds the by-products."""
    common = [*flags, *_openmp(program), "-w", "-no-pie", str(_harness(compiler, target.parent))]
    own = _own_flags(program)
    variables: list[str] = []
    missing: list[str] = []
    for _ in range(2):
        sources = _sources(program, signatures, variables, target)
        stubs = [f"-Wl,--defsym={name}=polyloop_missing" for name in missing]
        done = _compile(compiler, [*sources, *common, *stubs, *own, "-lm", "-o", str(target)])
        if done.returncode == 0:
            return Executable(target, tuple(signatures), tuple(missing))
        undefined = set(re.findall(r"undefined (?:reference to .|symbol: )(\w+)", done.stderr))
        if not undefined:
            break
        variables = sorted(undefined.intersection(shared_globals(signatures)))
        missing = sorted(undefined.difference(variables))
    lines = done.stderr.strip().splitlines()
    errors = [line for line in lines if "error" in line] or lines
    raise BuildError("\n  ".join([f"{compiler} cannot build {program.path}:", *errors[:4]]))


def preprocessed(program: Program, compiler: str) -> str:
    """The file on disk with its headers, and without any file names."""
    done = _compile(compiler, ["-E", "-P", "-xc", str(program.path), *_own_flags(program)])
    return done.stdout.replace(str(program.path.parent), "")


def _own_flags(program: Program) -> list[str]:
    """These come last for the linker's sake, so they must not override the build's choices."""
    return [f for f in program.flags if not re.match(r"-O|-Werror|-ffp-contract|-fsyntax-only", f)]


def _sources(
    program: Program, signatures: Sequence[Signature], undefined: Sequence[str], target: Path
) -> list[str]:
    unit = target.with_name(f"{target.name}.c")
    if program.language == "llvm":
        module = target.with_name(f"{target.name}.ll")
        module.write_bytes(_exported(program.source))
        unit.write_text(separate_driver(signatures))
        return [str(module), str(unit)]
    name = json.dumps(str(program.path), ensure_ascii=False)
    unit.write_bytes(
        os.fsencode(f"#line 1 {name}\n")
        + program.source.removeprefix(codecs.BOM_UTF8)
        + f'\n\n#line 1 "<driver>"\n{appended_driver(signatures, undefined)}'.encode()
    )
    return ["-iquote", str(program.path.absolute().parent), str(unit)]


def _exported(module: bytes) -> bytes:
    """The IR with its internal names made linkable, and its functions opted in to ASan."""
    module = re.sub(rb"(?m)^(define |@\S+ = )internal ", rb"\1", module)
    return re.sub(rb"(?m)^(define .*?\)(?: \w*unnamed_addr)?)( [^()]*\{)$", _opt_in, module)


def _opt_in(header: re.Match[bytes]) -> bytes:
    return header[1] + b" sanitize_address" + header[2]


def _openmp(program: Program) -> list[str]:
    directives = set(re.findall(rb'(?:#\s*pragma\s+|_Pragma\s*\(\s*")omp\s+(\w+)', program.source))
    if directives - {b"simd"} or re.search(rb"<omp\.h>|@__kmpc_", program.source):
        return ["-fopenmp"]
    return ["-fopenmp-simd"] if directives else []


def _harness(compiler: str, folder: Path) -> Path:
    digest = hashlib.sha256(compiler.encode() + _HARNESS.read_bytes()).hexdigest()
    target = folder / f"harness-{digest[:12]}.o"
    if not target.exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            fresh = Path(scratch, target.name)
            done = _compile(compiler, ["-fPIC", "-c", str(_HARNESS), "-o", str(fresh)])
            if done.returncode:
                raise BuildError(f"{compiler} cannot build the test driver:\n{done.stderr}")
            fresh.replace(target)
    return target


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
