"""The public face of one source file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.api import inputs
from polyloop.api.nest import Nest
from polyloop.api.site import Site
from polyloop.errors import InputError
from polyloop.languages.c.join import with_neighbours_joined
from polyloop.languages.known import read_program
from polyloop.lift.find import find_nests
from polyloop.lift.surroundings import Surroundings
from polyloop.tree import program as tree

if TYPE_CHECKING:
    from polyloop.api.inputs import MachineSpec, Options, Sizes
    from polyloop.api.optimized import Optimized
    from polyloop.api.table import Table
    from polyloop.cost.loading import Spec
    from polyloop.languages.llvm.rewire import IrreducibleRegion, LoopFacts
    from polyloop.measure.verdict import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """A file of C or LLVM IR, with the permissions under which its nests are modelled."""

    _tree: tree.Program
    no_alias: bool = False
    reassociate: bool = False
    _nests: dict[str, list[Nest]] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<Program {self.path}: {', '.join(self.functions)}>"

    @property
    def path(self) -> Path:
        return self._tree.path

    @property
    def functions(self) -> list[str]:
        return [function.name for function in self._tree.functions]

    def nests(self, function: str | None = None) -> list[Nest]:
        """Every nest in source order. Those inside an unmodelled loop follow it."""
        if function is not None and function not in self.functions:
            defined = ", ".join(self.functions) or "none"
            raise InputError(
                f"{self.path}:1:1: no function is named {function}\n"
                f"  help: the file defines {defined}"
            )
        chosen = (f for f in self._tree.functions if function in (None, f.name))
        return [nest for found in chosen for nest in self._nests_of(found)]

    def _nests_of(self, function: tree.Function) -> list[Nest]:
        if function.name not in self._nests:
            around = Surroundings(function, self._tree.language, self.no_alias, self.reassociate)
            self._nests[function.name] = [
                Nest(Site(self._tree, around, found.region), found.nest, found.reason)
                for found in find_nests(around)
            ]
        return self._nests[function.name]

    def joined(self) -> Program:
        """The program with loops that directly follow each other as one nest, so that they fuse."""
        return replace(self, _tree=with_neighbours_joined(self._tree))

    def nest(self, function: str | None = None, line: int | None = None) -> Nest:
        """The nest that starts on `line`; or else the first of the deepest modelled ones."""
        nests = self.nests(function)
        found = [nest for nest in nests if line in (None, nest.line)]
        if not found:
            lines = ", ".join(str(nest.line) for nest in nests)
            advice = f"\n  help: nests start on lines {lines}" if nests else ""
            where = f" on line {line}" if line else f" in {function}" if function else ""
            raise InputError(f"{self.path}:{line or 1}:1: there is no loop nest{where}{advice}")
        return max(found, key=lambda nest: (nest.modelled, len(nest.order)))

    def natural_loops(self, function: str | None = None) -> Table[LoopFacts]:
        """For LLVM IR: each loop of the control-flow graph, with its blocks and its form."""
        from polyloop.languages.llvm.rewire import loop_facts

        return loop_facts(self._tree, function)

    def irreducible_regions(self, function: str | None = None) -> list[IrreducibleRegion]:
        """For LLVM IR: the cycles with more than one entry, which no pass touches."""
        from polyloop.languages.llvm.rewire import irreducible_regions

        return irreducible_regions(self._tree, function)

    def to_dot(self, function: str | None = None) -> str:
        """For LLVM IR: the control-flow graphs in Graphviz's language."""
        from polyloop.languages.llvm.rewire import draw

        return draw(self._tree, function)

    def optimize(
        self,
        passes: str | None = None,
        *,
        function: str | None = None,
        model: Spec = "locality",
        sizes: Sizes = None,
        machine: MachineSpec = None,
        options: Options = None,
        parallel: bool = False,
    ) -> Optimized:
        """Run a pipeline on every nest, as `polyloop opt` does."""
        from polyloop.api.optimized import optimize

        return optimize(
            self, passes, function, inputs.setting(model, options, machine, sizes, parallel)
        )

    def verify(
        self,
        other: Program,
        function: str | None = None,
        *,
        sizes: Sizes = None,
        compiler: str | None = None,
        progress: bool = False,
    ) -> Verdict:
        """Build and run both versions. The verdict is true only if they compute the same.

        With `progress`, a long run says on standard error what it is doing.
        """
        from polyloop.measure.verify import verify

        return verify(
            self._tree,
            other._tree,
            function,
            sizes=inputs.checked_sizes(sizes),
            compiler=compiler,
            no_alias=self.no_alias,
            reassociate=self.reassociate,
            progress=progress,
        )


def read(
    path: str | os.PathLike[str],
    flags: Sequence[str] = (),
    *,
    source: str | bytes | None = None,
    no_alias: bool = False,
    reassociate: bool = False,
) -> Program:
    """Read C, or LLVM IR (`.ll`, `.bc`). `flags` are a compiler's, such as `-I` and `-D`.

    `source` stands in for the file's contents. `no_alias` promises that arrays do not overlap,
    and `reassociate` allows floating-point reductions to be reordered.
    """
    if isinstance(flags, str):
        raise InputError(f"give the flags as a list, such as {flags.split()}")
    content = source.encode() if isinstance(source, str) else source
    return Program(read_program(Path(path), flags, content), no_alias, reassociate)
