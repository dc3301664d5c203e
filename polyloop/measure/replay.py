"""Run a real LLVM's loop interchange again and again, and read off the loop orders."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from polyloop.errors import InputError
from polyloop.languages.known import builder_of
from polyloop.tree.program import Program

CANONICAL = (
    "sroa,instcombine,simplifycfg,loop(loop-rotate),instcombine,simplifycfg,loop-simplify,lcssa"
)
_CLANG = "-Xclang -disable-llvm-passes -S -emit-llvm -o - -x c -"
# In LLVM 15, only the first of these says which function it is in.
_PRINT = "print<domtree>,print<loops>"
_INTERCHANGE = f"function(loop(loop-interchange),{_PRINT})"
_SECONDS = 60

# The options of the LLVM models, and the flags that mean the same.
_FLAGS = {
    "line_size": "-cache-line-size",
    "threshold": "-loop-interchange-threshold",
    "default_trip_count": "-default-trip-count",
    "temporal_reuse_threshold": "-temporal-reuse-threshold",
}
_RULES = {"cache", "instorder", "vectorize", "ignore"}

Names = tuple[str, ...]
_Chain = tuple[tuple[str, str], ...]
"""The header and the latch of nested loops, outermost first."""


class Crash(InputError):
    """A tool was ended by a signal, as LLVM's interchange is on some valid input."""


class Overdue(InputError):
    """A tool was stopped, since it took too long."""


@dataclass(frozen=True)
class Opt:
    """An installed `opt`."""

    program: str
    version: int

    def run(self, ir: bytes, passes: str, flags: Sequence[str] = ()) -> tuple[bytes, str]:
        """The new IR, and what the passes printed."""
        done = _run([self.program, "-S", f"-passes={passes}", *flags], ir)
        return done.stdout, done.stderr.decode(errors="replace")

    def canonical(self, program: Program) -> bytes:
        """The program in the form that the interchange pass expects."""
        flags = "-O1", "-femit-all-decls", "-gline-tables-only"
        return self.in_loop_form(self.unoptimized(program, *flags))

    def unoptimized(self, program: Program, *flags: str) -> bytes:
        """Its IR, on which no pass has run. The `flags` are for a C compiler."""
        if (arguments := builder_of(program).to_llvm(program)) is None:
            return program.source
        return _run([self._clang(), *arguments, *flags, *_CLANG.split()], program.source).stdout

    def in_loop_form(self, ir: bytes) -> bytes:
        # From 18 on, a bare `instcombine` fails if one round leaves it something to do.
        lenient = "instcombine<no-verify-fixpoint>" if self.version >= 18 else "instcombine"
        return self.run(ir, CANONICAL.replace("instcombine", lenient))[0]

    def flags(self, options: Mapping[str, object]) -> list[str]:
        """What a model's options come to, as far as this version has flags for them."""
        flags = [f"{flag}={options[name]}" for name, flag in _FLAGS.items() if name in options]
        if options.get("delinearization_checks") is False:
            flags.append("-da-disable-delinearization-checks")
        rules = str(options.get("rules", "")).replace(" ", "")
        if self.version >= 22 and set(rules.split(",")) <= _RULES:
            flags.append(f"-loop-interchange-profitabilities={rules}")
        return flags

    def _clang(self) -> str:
        """Its own version's, or an older one, whose IR it can read."""
        names = [f"clang-{version}" for version in range(self.version, 14, -1)]
        beside = re.sub(r"opt(?=[^/]*$)", "clang", self.program)
        names = names if beside == self.program else [beside, *names]
        if found := next(filter(shutil.which, names), None):
            return found
        raise InputError(
            f"C for {self.program} needs clang-{self.version}, or an older clang from 15 on"
        )


@cache
def find_opt(name: str) -> Opt:
    if not shutil.which(name):
        raise InputError(f"cannot find {name}; on Debian, opt-22 is in the package llvm-22")
    found = re.search(rb"LLVM version (\d+)", _run([name, "--version"], b"").stdout)
    if not found or int(found[1]) < 15:
        raise InputError(f"{name} is not the `opt` of LLVM 15 or later")
    return Opt(name, int(found[1]))


@dataclass(frozen=True)
class Target:
    """Nested loops of a function, outermost first, with the source line of each."""

    function: str
    names: Names
    lines: tuple[int, ...]


def replay(
    opt: Opt, ir: bytes, targets: Sequence[Target], flags: Sequence[str]
) -> list[list[Names] | str]:
    """For each target, its order, and then the order after each run until one repeats.

    Where there is no such sequence, the reason stands in its place. Each run is a new process.
    """
    ir, printed = opt.run(ir, f"instnamer,{_PRINT}")
    chains, lines = _chains(printed), _loop_lines(ir.decode(errors="replace"))
    headers = {t: _headers(t, chains.get(t.function, []), lines) for t in targets}
    runs = {target: [target.names] for target in targets if headers[target]}
    failures = dict.fromkeys(targets, "does not have these loops once it has simplified the code")
    while pending := [target for target, seen in runs.items() if seen[-1] not in seen[:-1]]:
        functions = list(dict.fromkeys(target.function for target in pending))
        ir, after = _interchanged(opt, ir, functions, list(chains), flags)
        for target in pending:
            if target.function not in after:
                failures[target] = f"crashes on this function in run {len(runs.pop(target))}"
                continue
            names = headers[target]
            orders = (tuple(names[h] for h, _ in c if h in names) for c in after[target.function])
            runs[target].append(max(orders, key=len))
    return [runs.get(target) or failures[target] for target in targets]


def _interchanged(
    opt: Opt, ir: bytes, chosen: list[str], functions: list[str], flags: Sequence[str]
) -> tuple[bytes, dict[str, list[_Chain]]]:
    """One run on the chosen functions, and the loops of those on which `opt` does not crash."""
    skipping = [
        f"-force{'-remove' * (name in chosen)}-attribute={name}:{attribute}"
        for name in functions
        for attribute in ("noinline", "optnone")
    ]
    try:
        ir, printed = opt.run(ir, f"forceattrs,{_INTERCHANGE}", [*flags, *skipping])
    except Crash:
        found: dict[str, list[_Chain]] = {}
        middle = len(chosen) // 2
        for half in (chosen[:middle], chosen[middle:]) if middle else ():
            ir, chains = _interchanged(opt, ir, half, functions, flags)
            found |= chains
        return ir, found
    return ir, {name: chains for name, chains in _chains(printed).items() if name in chosen}


def _headers(
    target: Target, chains: list[_Chain], lines: Mapping[tuple[str, str], int]
) -> dict[str, str]:
    """The loops' names by header block, which a loop keeps when it moves. Empty if in doubt."""
    depth = len(target.names)
    found = [chain[-depth:] for chain in chains if len(chain) >= depth > 0]
    if any(target.lines) and lines:
        found = [
            c
            for c in found
            if tuple(lines.get((target.function, latch)) for _, latch in c) == target.lines
        ]
    if len(found) != 1:
        return {}
    return {header: name for (header, _), name in zip(found[0], target.names, strict=True)}


def _chains(printed: str) -> dict[str, list[_Chain]]:
    """For each function, the way down to each of its loops."""
    chains: dict[str, list[_Chain]] = {}
    parts = re.split(r"(?m)^DominatorTree for function: (.*)$", printed)
    for function, text in zip(parts[1::2], parts[2::2], strict=True):
        chain: _Chain = ()
        chains[function] = []
        for depth, blocks in re.findall(r"Loop at depth (\d+) containing: (.*)", text):
            header, latch = (
                re.findall(rf"%([^,<]+)(?:<\w+>)*<{role}>", blocks)[0]
                for role in ("header", "latch")
            )
            chain = (*chain[: int(depth) - 1], (header, latch))
            chains[function].append(chain)
    return chains


def _loop_lines(ir: str) -> dict[tuple[str, str], int]:
    """The source line of each loop, by function and latch."""
    locations = dict(re.findall(r"(?m)^!(\d+) = (?:distinct )?!DILocation\(line: (\d+)", ir))
    starts = dict(re.findall(r"(?m)^!(\d+) = distinct !\{!\1, !(\d+)", ir))
    lines, function, block = {}, "", ""
    for line in ir.splitlines():
        if found := re.match(r'define [^@]*@"?([^("]+)', line):
            function = found[1]
        elif found := re.match(r"(\S+):", line):
            block = found[1]
        elif (found := re.search(r"!llvm.loop !(\d+)", line)) and starts.get(found[1]) in locations:
            lines[function, block] = int(locations[starts[found[1]]])
    return lines


def _run(command: list[str], given: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        # LLVM prints its analyses word by word, and a pipe would wake this process for each.
        with tempfile.TemporaryFile() as errors:
            done = subprocess.run(
                command, input=given, stdout=subprocess.PIPE, stderr=errors, timeout=_SECONDS
            )
            errors.seek(0)
            done.stderr = errors.read()
    except subprocess.TimeoutExpired:
        raise Overdue(f"{command[0]} did not finish within {_SECONDS} s") from None
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error}") from None
    if done.returncode < 0:
        raise Crash(f"{command[0]} crashed")
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()[:4]
        raise InputError("\n".join([f"{command[0]} failed with status {done.returncode}:", *said]))
    return done
