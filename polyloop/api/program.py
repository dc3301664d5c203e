"""The public face of one source file."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.analysis.witness import Illegal
from polyloop.api import inputs
from polyloop.api.files import write_atomically
from polyloop.api.nest import Nest, face_of
from polyloop.api.patch import patch, patch_root
from polyloop.api.results import natural_loop_table
from polyloop.equivalence.results import Equivalence
from polyloop.errors import Differs, InputError, Unknown
from polyloop.languages.known import language_of, read_program
from polyloop.lift.declared import declarations
from polyloop.rewriting.linking import Linked
from polyloop.rewriting.location import working_on
from polyloop.rewriting.placed import parts_of, regrouped
from polyloop.rewriting.unit import Unit
from polyloop.tree import program as tree

if TYPE_CHECKING:
    from polyloop.api.inputs import Limits, MachineSpec, Options, Sizes
    from polyloop.api.table import Table
    from polyloop.cost.loading import Spec
    from polyloop.equivalence.checking import Checked
    from polyloop.languages.graphs import Graphs, IrreducibleRegion, LoopFacts
    from polyloop.measure.verdict import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """A file of C or LLVM IR, with the permissions under which its nests are modelled."""

    _unit: Unit

    @property
    def _tree(self) -> tree.Program:
        return self._unit.program

    def __repr__(self) -> str:
        return f"<Program {self.path}: {', '.join(self.functions)}>"

    @property
    def path(self) -> Path:
        return self._tree.path

    @property
    def no_alias(self) -> bool:
        return self._unit.no_alias

    @property
    def reassociate(self) -> bool:
        return self._unit.reassociate

    @property
    def whole_program(self) -> bool:
        return self._unit.whole_program

    @property
    def touches(self) -> Mapping[str, Sequence[str]]:
        return self._unit.touches

    @property
    def functions(self) -> list[str]:
        return [function.name for function in self._tree.functions]

    def nests(self, function: str | None = None) -> list[Nest]:
        """Every nest in source order. Those inside an unmodelled loop follow it."""
        return list(map(Nest, self._unit.nests(function)))

    def joined(self) -> Program:
        """The program with loops that directly follow each other as one nest, so that they fuse."""
        return Program(self._unit.joined())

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

    @property
    def has_graphs(self) -> bool:
        """Whether it has control-flow graphs, as LLVM IR does."""
        return language_of(self._tree).graphs is not None

    @property
    def _graphs(self) -> Graphs:
        if (graphs := language_of(self._tree).graphs) is None:
            raise InputError(f"{self.path}: only LLVM IR (.ll, .bc) has a control-flow graph")
        return graphs

    def natural_loops(self, function: str | None = None) -> Table[LoopFacts]:
        """For LLVM IR: each loop of the control-flow graph, with its blocks and its form."""
        return natural_loop_table(self._graphs.natural_loops(self._tree, function))

    def irreducible_regions(self, function: str | None = None) -> list[IrreducibleRegion]:
        """For LLVM IR: the cycles with more than one entry, which no pass touches."""
        return self._graphs.irreducible(self._tree, function)

    def to_dot(self, function: str | None = None) -> str:
        """For LLVM IR: the control-flow graphs in Graphviz's language."""
        return self._graphs.to_dot(self._tree, function)

    def to_svg(
        self, function: str | None = None, *, passes: str | None = None, sizes: Sizes = None
    ) -> str:
        """Each nest's iteration space after the passes; or, if one is illegal, its witness."""
        from polyloop.draw import svg

        try:
            nests = (
                self.nests(function)
                if passes is None
                else self.optimize(passes, function=function).nests
            )
        except Illegal as illegal:
            return svg.document([svg.refusal(illegal)])
        pictures = []
        for nest in nests:
            place = f"{nest.function}, line {nest.line}"
            try:
                with working_on(None):
                    pictures.append(svg.picture(nest._model, inputs.checked_sizes(sizes), place))
            except Unknown as unknown:
                pictures.append(svg.note(f"{place} is not drawn: {unknown.message}"))
        return svg.document(pictures or [svg.note("no loops")])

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
        strategy: str | Callable[..., Nest] | None = None,
        limits: Limits = None,
        profile: str | os.PathLike[str] | None = None,
    ) -> Optimized:
        """Run a pipeline on every nest, as `polyloop opt` does.

        A `profile`, a file or a folder of gcov's, tells the sizes and which nests are cold.
        """
        from polyloop.passes.text import parse
        from polyloop.rewriting.builds import rewritten_for_all
        from polyloop.search.steps import default_pipeline

        setting = inputs.setting(model, options, machine, sizes, parallel, limits, strategy)
        steps = default_pipeline(setting) if passes is None else parse(passes)
        unit = self._unit if profile is None else self._unit.profiled(os.fspath(profile))
        code, nests = rewritten_for_all(unit, function, steps, setting, face_of)
        hottest = sorted(nests, key=lambda nest: -(unit.focus.share(nest) or 0.0))
        return Optimized(code, tuple(map(Nest, hottest)), Program(unit), function)

    def tune(
        self,
        function: str | None = None,
        *,
        seconds: float = 60,
        model: Spec = "locality",
        sizes: Sizes = None,
        machine: MachineSpec = None,
        options: Options = None,
        strategy: str | Callable[..., Nest] | None = None,
        limits: Limits = None,
        compiler: str | None = None,
        progress: bool = False,
    ) -> Tuned:
        """The fastest verified version that it measures, as `polyloop tune` finds it."""
        from polyloop.measure.timing import bench, main_kernel
        from polyloop.progress import reporting
        from polyloop.rewriting.tuning import Tuning

        if not 0 < seconds < inf:
            raise InputError(f"the time limit must be a positive number of seconds, not {seconds}")
        deadline = time.monotonic() + seconds
        setting = inputs.setting(model, options, machine, sizes, False, limits, strategy)
        setting.model.cost([])  # Refuses a model that gives no costs.
        modelled = {nest.function for nest in self.nests(function) if nest.modelled}
        if not modelled:
            reasons = "".join(f"\n  line {n.line}: {n.reason}" for n in self.nests(function)[:5])
            raise InputError(f"{self.path}: there is no modelled loop nest to tune{reasons}")
        name = min(modelled) if len(modelled) == 1 else main_kernel(self._tree, modelled)
        plain = self.optimize(function=name, sizes=sizes, machine=setting.machine).nests
        with (
            reporting(progress, "tune") as report,
            bench(self._tree, name, setting.sizes, compiler) as rig,
        ):

            def verify(code: bytes) -> Checked:
                return self._checked(code, name, compiler, sizes=rig.sizes)

            sources = self._unit.nests(name)
            run = Tuning(
                self._tree, parts_of(sources), rig, setting, face_of, deadline, report, verify
            )
            source, usual, winner = run.run(parts_of(nest._placed for nest in plain))
        return Tuned(
            winner.code,
            tuple(map(Nest, regrouped(sources, winner.nests))),
            self,
            name,
            function=name,
            seconds=winner.seconds,
            speedup=source.seconds / winner.seconds,
            speedup_over_opt=usual.seconds / winner.seconds,
            noise=run.noise,
            sizes=dict(rig.sizes),
            command=rig.command,
            timed=len(run.versions) - 1,
            interrupted=run.is_interrupted,
            verified=run.checked.tests.outcome if run.checked else None,
            proved=bool(run.checked and run.checked.proof),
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

    def prove(
        self,
        other: Program,
        function: str | None = None,
        *,
        run: bool = True,
        compiler: str | None = None,
        progress: bool = False,
    ) -> Equivalence:
        """A verdict on each function. The result is true only if all are proved equivalent.

        Where there is no proof, both versions are run in search of a witness, if `run` allows.
        """
        from polyloop.equivalence.functions import compared_functions
        from polyloop.equivalence.judge import judged

        found = judged(
            self._tree,
            other._tree,
            compared_functions(self._tree, other._tree, function),
            no_alias=self.no_alias,
            reassociate=self.reassociate,
            run=run,
            compiler=compiler,
            progress=progress,
        )
        return Equivalence(tuple(found))

    def _checked(
        self,
        code: bytes,
        function: str | None,
        compiler: str | None,
        progress: bool = False,
        sizes: Mapping[str, int] | None = None,
    ) -> Checked:
        from polyloop.equivalence.checking import checked

        return checked(
            self._tree,
            self._unit.reread(code).program,
            function,
            no_alias=self.no_alias,
            reassociate=self.reassociate,
            sizes=sizes,
            compiler=compiler,
            progress=progress,
        )


@dataclass(frozen=True, eq=False)
class Optimized:
    """The rewritten file, and every nest as it now is, with its remarks."""

    code: bytes
    nests: tuple[Nest, ...]
    _before: Program
    _function: str | None = None

    @property
    def changed(self) -> bool:
        return self.code != self._before._tree.source

    @property
    def shares(self) -> tuple[float | None, ...]:
        """Each nest's share of the profile's work, by which the nests are ordered."""
        return tuple(self._before._unit.focus.share(nest._placed) for nest in self.nests)

    @property
    def notes(self) -> list[str]:
        """What is to be said of the whole file, as that the profile does not fit it."""
        counts = self._before._unit.focus.counts
        return [f"{counts.doubt}, so sizes are guessed"] if counts and counts.doubt else []

    @property
    def recipe(self) -> str:
        """The pass text that gives each nest its schedule again."""
        return ",".join(filter(None, dict.fromkeys(nest.recipe for nest in self.nests)))

    def program(self) -> Program:
        """The rewritten file, read again."""
        return Program(self._before._unit.reread(self.code))

    def diff(self, root: str | os.PathLike[str] | None = None) -> bytes:
        """A patch for `patch -p1` or `git apply`, run in `root`.

        That is by default the present folder, or for a file outside it, the top of its repository.
        """
        old = self._before._tree
        return patch(old.path, old.source, self.code, Path(root or patch_root([old.path])))

    def to_c(self) -> str:
        """The rewritten C file; for LLVM IR, each modelled nest as C, for reading."""
        if (text := language_of(self._before._tree).as_c(self.code)) is not None:
            return text
        modelled = (nest for nest in self.nests if nest.modelled)
        return "\n".join(f"// {n.function}, line {n.line}\n{n.to_c()}" for n in modelled)

    def remarks_yaml(self) -> str:
        """The remarks as LLVM's optimization records."""
        from polyloop.api.remarks import as_yaml

        return as_yaml(self.nests)

    def verify(self, *, compiler: str | None = None, progress: bool = False) -> Verdict:
        """Build and run the file before and after. Raises `Differs` unless they agree."""
        from polyloop.api.compare import required

        after = self.program()
        return required(
            self._before.verify(after, self._function, compiler=compiler, progress=progress)
        )

    def check(self, *, compiler: str | None = None, progress: bool = False) -> Checked:
        """Try a `proof` beside the `tests`, as `opt --verify` does. True if it may be written."""
        return self._before._checked(self.code, self._function, compiler, progress)

    def write(
        self, path: str | os.PathLike[str], parents: bool = False, *, verify: bool = False
    ) -> None:
        """Replace the file atomically. With `parents`, make its folders if they are missing.

        With `verify`, changed code that does not pass raises `Differs`, and nothing is written.
        """
        if verify and self.changed and not (verdict := self.check()):
            raise Differs(f"{path} is not written: {verdict}")
        code = language_of(self._before._tree).encoded(self.code, Path(path))
        write_atomically(Path(path), code, parents)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuned(Optimized):
    """The winner among the `timed` versions, with its time in the final rounds.

    `speedup` is over the source. By `noise`, one version differed from itself in those rounds.
    `verified` is the outcome of the winner's tests, unless the winner is the source.
    """

    function: str
    seconds: float
    speedup: float
    speedup_over_opt: float
    noise: float
    sizes: dict[str, int]
    command: str
    timed: int
    interrupted: bool
    verified: str | None
    proved: bool


def read(
    path: str | os.PathLike[str],
    flags: Sequence[str] = (),
    *,
    source: str | bytes | None = None,
    no_alias: bool = False,
    reassociate: bool = False,
    others: Sequence[str | os.PathLike[str]] = (),
    whole_program: bool = False,
    touches: Sequence[str] | Mapping[str, Sequence[str]] = (),
) -> Program:
    """Read C, or LLVM IR (`.ll`, `.bc`). `flags` are a compiler's, such as `-I` and `-D`.

    `source` stands in for the file's contents. `no_alias` promises that arrays do not overlap,
    and `reassociate` allows floating-point reductions to be reordered. Calls into the `others`,
    C files with the same flags, are summarized; `whole_program` promises that those are linked.
    `touches` names functions that touch nothing of a loop's but what their arguments point to, or
    maps each to the global variables that it touches as well. It is trusted.
    """
    if isinstance(others, str | os.PathLike):
        raise InputError(f"give the other files as a list, such as {[str(others)]}")
    if isinstance(flags, str):
        raise InputError(f"give the flags as a list, such as {flags.split()}")
    content = source.encode() if isinstance(source, str) else source
    linked = Linked([(Path(f), tuple(flags)) for f in others]) if others or whole_program else None
    program = read_program(Path(path), flags, content)
    declared = declarations(touches)
    return Program(Unit(program, no_alias, reassociate, whole_program, linked, touches=declared))
