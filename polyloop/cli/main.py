"""The `polyloop` command, and its exit statuses."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from typing import Any

import click

from polyloop.cli.output import failure
from polyloop.processes import continue_in_child

# Each is the `command` of the module with that name, which is imported only when it runs.
COMMANDS = [
    "loops",
    "deps",
    "rank",
    "misses",
    "opt",
    "cc",
    "report",
    "tune",
    "verify",
    "prove",
    "converge",
    "audit",
    "models",
    "study",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"polyloop.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """All that follows `--` is for the C reader and the compiler."""
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["flags"] = tuple(args[end + 1 :])
        return super().parse_args(ctx, args[:end])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            status, message = failure(error, "polyloop")
            click.echo(message, err=True)
            ctx.exit(status)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="polyloop")
def cli() -> None:
    """Exact dependences, cost models and checked loop transformations, for C and LLVM IR.

    Exit status: 0 for success, 1 if the answer is no, 2 for bad input or usage.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    # A source line in a message may hold bytes that the terminal's encoding does not have.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    words = sys.argv[1:]
    # A study keeps its own workers apart, and a caller that gives arguments keeps its process.
    if arguments is None and words[:1] != ["study"] and hasattr(os, "fork"):
        inputs = takewhile(lambda word: word not in ("-o", "--output", "--"), words[1:])
        continue_in_child(", ".join(filter(os.path.exists, inputs)) or "polyloop")
        # Most objects live as long as their file, so frequent collections find nothing.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    cli(arguments, prog_name="polyloop")
