"""A pipeline over all the nests of a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.api.files import write_atomically
from polyloop.api.nest import Nest
from polyloop.api.patch import patch, patch_root
from polyloop.api.program import Program
from polyloop.api.site import lowered, working_on
from polyloop.cost.setting import Setting
from polyloop.errors import Differs, InputError, Unknown
from polyloop.languages.known import read_program, require_expressible, spliced
from polyloop.tree.remark import Remark
from polyloop.passes import pipeline
from polyloop.passes.text import parse
from polyloop.tree.remark import Step
from polyloop.search.default.strategy import fell_back
from polyloop.transform.names import NoSuchLoop
from polyloop.tree.program import GENERATED
from polyloop.tree.stmt import Block, Loop, Scop

if TYPE_CHECKING:
    from polyloop.measure.verdict import Verdict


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

    def program(self) -> Program:
        """The rewritten file, read again."""
        before = self._before
        return replace(before, _tree=read_program(before.path, before._tree.flags, self.code))

    def diff(self, root: str | os.PathLike[str] | None = None) -> bytes:
        """A patch for `patch -p1` or `git apply`, run in `root`.

        That is by default the present folder, or for a file outside it, the top of its repository.
        """
        old = self._before._tree
        return patch(old.path, old.source, self.code, Path(root or patch_root([old.path])))

    def to_c(self) -> str:
        """The rewritten C file; for LLVM IR, each modelled nest as C, for reading."""
        if self._before._tree.language == "c":
            return self.code.decode(errors="replace")
        modelled = (nest for nest in self.nests if nest.modelled)
        return "\n".join(f"// {n.function}, line {n.line}\n{n.to_c()}" for n in modelled)

    def remarks_yaml(self) -> str:
        """The remarks as LLVM's optimization records."""
        from polyloop.api.remarks import as_yaml

        return as_yaml(self.nests)

    def verify(self, *, compiler: str | None = None, progress: bool = False) -> Verdict:
        """`Program.verify` of the file against its rewritten version."""
        after = self.program()
        return self._before.verify(after, self._function, compiler=compiler, progress=progress)

    def write(
        self, path: str | os.PathLike[str], parents: bool = False, *, verify: bool = False
    ) -> None:
        """Replace the file atomically. With `parents`, make its folders if they are missing.

        With `verify`, changed code that does not pass raises `Differs`, and nothing is written.
        """
        if verify and self.changed and not (verdict := self.verify()):
            raise Differs(f"{path} is not written: {verdict}")
        code = self.code
        if self._before._tree.language == "llvm":
            from polyloop.languages.llvm.rewire import encoded

            code = encoded(code, Path(path))
        write_atomically(Path(path), code, parents)


def optimize(
    program: Program, passes: str | None, function: str | None, setting: Setting
) -> Optimized:
    steps = pipeline.default_pipeline(setting) if passes is None else parse(passes)
    steps, graph_steps = _by_level(program, steps, setting)
    unused = [step for step in steps if pipeline.loops_named(step)]
    nests, replacements = [], dict[Loop | Scop, Block]()
    joins = any(step.name in ("fuse", "shift") for step in steps)
    for nest in (program.joined() if joins else program).nests(function):
        if nest.modelled:
            nest, block, used = _run(nest, steps, setting)
            replacements |= {nest._source.region: block} if nest.changed else {}
            unused = [step for step in unused if step not in used]
        else:
            _refuse_if_named(nest, steps)
        nests.append(nest)
    if unused:
        raise _no_such_loops(program, nests, unused[0])
    if graph_steps:
        from polyloop.languages.llvm.rewire import rewire

        code, nests = rewire(program._tree, replacements, nests, graph_steps)
    else:
        code = spliced(program._tree, replacements) if replacements else program._tree.source
    return Optimized(code, tuple(nests), program, function)


def _by_level(
    program: Program, steps: list[Step], setting: Setting
) -> tuple[list[Step], list[Step]]:
    """The steps for each nest's model, and those for the control-flow graphs that result.

    The model is the same whatever a loop's form, so nothing is lost by rotating last.
    """
    graph_steps = [step for step in steps if step.name in ("rotate", "unify-exits")]
    if program._tree.language != "llvm":
        if any(step.name == "rotate" for step in steps):
            raise InputError(f"{program.path}: rotate is for LLVM IR; no pass needs it on C")
        return steps, []
    if setting.parallel:
        raise InputError(f"{program.path}: OpenMP threads can be added only to C, not to LLVM IR")
    return [step for step in steps if step not in graph_steps], graph_steps


def _run(nest: Nest, steps: Sequence[Step], setting: Setting) -> tuple[Nest, Block, list[Step]]:
    """The new nest, its code, and the steps with arguments that applied to it."""
    inner, used = nest._model, []
    try:
        with working_on(nest._site):
            for step in steps:
                used += [step] if step.arguments else []
                try:
                    inner = pipeline.run_step(inner, _by_counter(step, nest), setting)
                except NoSuchLoop as absent:
                    used.pop()
                    remark = Remark(step.name, "NotApplied", f"{step} does not apply: {absent}")
                    inner = replace(inner, remarks=(*inner.remarks, remark))
        with working_on(nest._site):
            block = lowered(inner) if inner.changed else ()
            if inner.changed:
                require_expressible(nest._source.program, nest._source.region, block)
    except Unknown as unknown:
        if used:
            raise
        if Step("optimize") in steps:
            plainer = [Step("interchange") if step.name == "optimize" else step for step in steps]
            reason = f"its plan could not be carried out: {unknown.message}"
            return _run(replace(nest, _inner=fell_back(nest._model, reason)), plainer, setting)
        remark = Remark("emit", "NotApplied", unknown.message)
        inner = replace(nest._model, remarks=(*nest._model.remarks, remark))
        block = ()
    if not inner.remarks:
        inner = replace(inner, remarks=(Remark("optimize", "NotApplied", "nothing to change"),))
    return replace(nest, _inner=inner), block, used


def _by_counter(step: Step, nest: Nest) -> Step:
    """In LLVM IR a loop also answers to the name of its header block."""
    if nest._source.program.language != "llvm":
        return step
    named, names = pipeline.loops_named(step), {}
    for counter, (loop, _) in zip(nest.loops, nest._source.loops(), strict=True):
        names[f"%{loop.name}"] = f"{counter}@{loop.origin.line}"
        if loop.name not in nest.loops and not loop.name.isdigit():
            names[loop.name] = names[f"%{loop.name}"]
    return replace(
        step, arguments=tuple(names.get(a, a) if a in named else a for a in step.arguments)
    )


def _refuse_if_named(nest: Nest, steps: Sequence[Step]) -> None:
    """A step that names an unmodelled loop cannot be carried out."""
    loops = [loop for loop, _ in nest._source.loops()]
    names = [
        {name, f"{name}@{loop.origin.line}"} for name, loop in zip(nest.loops, loops, strict=True)
    ]
    for step in steps:
        wanted = set(pipeline.loops_named(step))
        if wanted & names[0] and wanted <= set().union(*names) and loops[0].obstacle != GENERATED:
            with working_on(nest._site):
                raise Unknown(f"cannot {step}: {nest.reason}")


def _no_such_loops(program: Program, nests: Sequence[Nest], step: Step) -> InputError:
    where = nests[0]._source.where if nests else f"{program.path}:1:1"
    listed = "; ".join(f"{', '.join(nest.loops)} (line {nest.line})" for nest in nests[:12])
    advice = f"the nests have the loops {listed}" if nests else "there are no loops here"
    return InputError(f"{where}: no nest has the loops that {step} names\n  help: {advice}")
