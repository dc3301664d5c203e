"""Whether a run depends on memory that was never set, which the sanitizers do not see."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from polyloop.measure.build import EXACT, BuildError, Executable, build
from polyloop.measure.image import Image
from polyloop.measure.outputs import difference
from polyloop.measure.process import Run, started
from polyloop.tree.program import Program


@dataclass
class Littered:
    """The first version, with other bytes in its variables, its stack and its heap."""

    program: Program
    usual: Executable
    compiler: str

    def agrees(self, image: Image, run: Run, patience: float) -> bool:
        """Whether it leaves the memory that the `usual` build left in this run."""
        if self.usual.is_threaded:
            return True
        with started(self._executable, littered=True) as runner:
            other = runner.run(image, patience)
        return not difference(image, run, replace(other, printed=run.printed, empty_array=False))

    @cached_property
    def _executable(self) -> Executable:
        """The variables of IR lie on the stack, but a compiler of C gives them any value."""
        program, usual = self.program, self.usual
        if any(function.rules.is_text for function in program.functions):
            exact = replace(program, flags=(*program.flags, "-fno-fast-math"))
            flags = *EXACT, "-ftrivial-auto-var-init=pattern"
            with suppress(BuildError):
                target = usual.path.with_name("littered")
                return build(exact, usual.signatures, self.compiler, flags, target)
        return usual
