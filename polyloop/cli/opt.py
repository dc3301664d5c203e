"""`polyloop opt`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from polyloop.api.files import write_atomically
from polyloop.api.patch import patch_root
from polyloop.api.program import Program
from polyloop.cli import batch
from polyloop.cli.accounts import accounts
from polyloop.cli.options import (
    PATH,
    Costing,
    Reading,
    costing_options,
    files_argument,
    limit_option,
    reading_options,
    strategy_option,
)
from polyloop.cli.output import Record, warn_of_unused_sizes
from polyloop.cost.search_limits import SearchLimits, search_limits
from polyloop.errors import InputError
from polyloop.languages.known import is_compiled, language_of
from polyloop.languages.suffixes import IR, MLIR
from polyloop.rewriting.entries import sources


@dataclass(frozen=True)
class Job:
    """The options. For many files, `output` is a folder that mirrors the tree under `root`."""

    function: str | None
    root: Path | None
    patch_root: Path
    output: Path | None
    remarks: Path | None
    limits: SearchLimits
    diff: bool
    emit: str | None
    passes: str | None
    parallel: bool
    verbose: bool
    verify: bool
    compiler: str | None
    strategy: str | None
    profile: Path | None
    costing: Costing

    def __call__(self, program: Program) -> batch.Report:
        show = "diff" if self.diff else None if self.output or self.root else "code"
        builder = () if self.emit else language_of(program._tree).build_command(program._tree)
        warn_of_unused_sizes(program, self.function, self.costing.sizes)
        result = program.optimize(
            self.passes,
            function=self.function,
            **vars(self.costing),
            parallel=self.parallel,
            strategy=self.strategy,
            limits=self.limits,
            profile=self.profile,
        )
        for note in result.notes if result.nests else ():
            click.echo(f"{program.path}: warning: {note}", err=True)
        verdict = None
        if self.verify and result.changed:
            # In a folder, the progress that is shown is that of the files.
            verdict = result.check(compiler=self.compiler, progress=self.root is None)
        checked: Record = {"verified": None, "proved": None} if self.verify else {}
        if verdict is not None:
            checked = {"verified": verdict.tests.outcome, "proved": bool(verdict.proof)}
        told = accounts(result, self.passes, self.verbose)
        records = [record | checked for record, _ in told]
        if verdict is not None and not verdict:
            error = f"{program.path}: nothing is written, since the verdict is {verdict}"
            unwritten = [record | {"changed": False} for record in records]
            return batch.Report(
                unwritten, status=1 if verdict.tests.outcome == "different" else 2, error=error
            )
        compiled = is_compiled(program.path)
        if compiled and self.diff:
            raise InputError(f"{program.path}: there is no patch, since the output is LLVM IR")
        code = result.diff(self.patch_root) if self.diff else result.code
        output = self.output
        if output and self.root:
            output /= program.path.resolve().relative_to(self.root)
            output = output.with_name(f"{output.name}.ll") if compiled else output
        if self.emit and (compiled or program.has_graphs or program.path.suffix in MLIR):
            if self.diff or (output and (output.suffix in IR | MLIR or is_compiled(output))):
                raise InputError(
                    f"{program.path}: --emit c is for reading, and cannot replace IR or its source"
                )
            code = result.to_c().encode()
            if output:
                write_atomically(output, code)
        elif output:
            result.write(output, parents=bool(self.root))
        # The loops of one macro would all say the same.
        remarks = list(dict.fromkeys(text for _, text in told))
        for region in program.irreducible_regions(self.function) if program.has_graphs else ():
            remarks.append(f"{program.path}:{region.line}: {region}")
        remarks += [f"{program.path}: {verdict}"] if verdict else []
        if builder and (output or show):
            remarks.append(_how_to_build(builder, program.path, output))
        return batch.Report(
            records,
            "\n".join(remarks),
            fields={show: code.decode(errors="replace")} if show else {},
            code=code if show else None,
            remarks=result.remarks_yaml() if self.remarks else "",
        )


def _how_to_build(builder: Sequence[str], source: Path, output: Path | None) -> str:
    command = shlex.join([*builder, "-c", str(output or source.with_suffix(".ll").name)])
    return f"{source}: the output is LLVM IR; build it in place of this file with: {command}"


@click.command("opt")
@files_argument
@click.option(
    "-o",
    "--output",
    type=PATH,
    help="The file to write; for many files, a folder.",
)
@click.option("--diff", is_flag=True, help="Print a patch instead of the code.")
@click.option(
    "--emit", type=click.Choice(["c"]), help="Print the nests of IR, C++ or Fortran as C."
)
@click.option("--passes", metavar="TEXT", help="A pipeline, such as interchange(i,j),unroll(j,4).")
@click.option("--parallel", is_flag=True, help="Allow OpenMP threads.")
@click.option(
    "--remarks",
    type=PATH,
    metavar="FILE",
    help="Write the remarks as LLVM's YAML too.",
)
@click.option("--verbose", is_flag=True, help="Give every remark, with its name and its costs.")
@click.option("--verify", is_flag=True, help="Write nothing that is neither tested nor proved.")
@click.option("--compiler", metavar="COMMAND", help="For --verify [default: as `verify`].")
@click.option(
    "--profile", type=PATH, metavar="PATH", help="gcov's counts of a real run: a file or a folder."
)
@strategy_option
@limit_option
@costing_options
@reading_options
def command(
    files: tuple[Path, ...],
    output: Path | None,
    remarks: Path | None,
    limits: dict[str, str],
    reading: Reading,
    **options: Any,
) -> None:
    """Rewrite the loops, with a remark for every nest. Without -o, print the code."""
    if options["compiler"] and not options["verify"]:
        raise click.UsageError("--compiler is for --verify")
    many, paths = (
        batch.is_batch(files),
        [Path(os.path.realpath(s.path)) for s in sources(files, writes=True)],
    )
    if remarks and remarks.resolve() in (*paths, output and output.resolve()):
        raise InputError(
            f"{remarks}: the remarks would overwrite code; give them a file of their own"
        )
    if remarks and not remarks.resolve().parent.is_dir():
        raise InputError(f"{remarks}: cannot write the file: its folder does not exist")
    if remarks and remarks.is_dir():
        raise InputError(f"{remarks}: cannot write the remarks: it is a folder")
    if many and output and output.exists() and not output.is_dir():
        raise InputError(f"{output}: for many files, the output must be a folder")
    root = Path(os.path.commonpath([path.parent for path in paths])) if many else None
    if (
        many
        and len(files) == 1
        and files[0].is_dir()
        and all(p.is_relative_to(files[0].resolve()) for p in paths)
    ):
        root = files[0].resolve()
    top = patch_root(paths)
    job = Job(reading.function, root, top, output, remarks, search_limits(limits), **options)
    reports = batch.run(files, reading, job, writes=True)
    if job.diff and top != Path.cwd() and any(report.code for report in reports):
        click.echo(f"note: apply the patch in {top}", err=True)
    if remarks and not all(report.error for report in reports):
        write_atomically(remarks, "".join(report.remarks for report in reports).encode())
    batch.finish(reports)
