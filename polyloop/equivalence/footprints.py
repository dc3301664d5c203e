"""Whether the second version touches memory that the first does not need to exist.

A pointer does not say how far it reaches. So a caller may give it no more memory than the first
version touches or points into, and a read beyond that is a fault even if its value is dropped.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress

from polyloop.equivalence.results import Seen, Suspect
from polyloop.equivalence.stepped import SteppedSearch
from polyloop.interpret.arithmetic import Undefined, Unsure
from polyloop.interpret.comparison import contrast, described
from polyloop.interpret.instructions import Machine
from polyloop.interpret.interpreter import Frame, Outcome, carried_out
from polyloop.interpret.memory import Contents, Memory
from polyloop.interpret.trials import Trial
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.syntax import bare

SIZES = (0, 1, 2, 3, 5, 9)
STEPS = 20_000
_SIZED = ("dereferenceable", "byval", "byref", "sret", "initializes")


class _Measured(Memory):
    """`extents` has the lowest and the highest offset that each object was asked to hold."""

    def __init__(self, contents: Contents, data_layout: str, width: int) -> None:
        super().__init__(contents, data_layout, width)
        self.extents: dict[str, tuple[int, int]] = {}

    def holds(self, name: str, offset: int, size: int) -> bool:
        low, high = self.extents.get(name, (0, 0))
        self.extents[name] = min(low, offset), max(high, offset + size)
        return super().holds(name, offset, size)


def overrun(
    search: SteppedSearch, suspects: Sequence[Suspect], plain: Collection[int]
) -> Seen | None:
    """`plain` has the positions of the parameters whose types promise no extent."""
    parameters = search.routine.parameters
    pointers = [
        p.name
        for at, p in enumerate(parameters)
        if at in plain and p.type == "ptr" and not any(a.startswith(_SIZED) for a in p.attributes)
    ]
    if search.obstacle or search.calls_outside or not pointers:
        return None
    equal = ({bare(p.name): size for p in parameters if p.type != "ptr"} for size in SIZES)
    for suspect in (*equal, *suspects):
        inputs, contents = search.trial(suspect)
        # Zeros in the data send branches both ways.
        contents.data = (0, 1, 2)
        with suppress(Unsure):
            if found := _overrun(search, (inputs, contents), pointers):
                return Seen("different", f"{described(inputs, contents)}{found} (interpreted)")
    return None


def _overrun(search: SteppedSearch, trial: Trial, pointers: Sequence[str]) -> str:
    (first, second), sizes = search.modules, dict[str, int]()

    def run(module: Module, lenient: bool) -> Outcome:
        def prepare(machine: Machine) -> None:
            machine.memory = _Measured(trial[1], module.data_layout, machine.width)
            machine.memory.sizes |= sizes

        routine = module.defined[search.symbol]
        return carried_out(
            module,
            routine,
            *trial,
            (),
            lenient,
            lambda machine, callee: Frame(machine, callee, STEPS, 0),
            search.routine,
            prepare,
        )

    old = run(first, lenient=False)
    assert isinstance(old.memory, _Measured)
    extents = {name: old.memory.extents.get(name, (0, 0)) for name in pointers}
    sizes |= {name: high for name, (low, high) in extents.items() if not low}
    # This raises `Unsure` if the first version overflows.
    contrast(run(first, lenient=True), old, search.manner)
    try:
        run(second, lenient=True)
    except Undefined as undefined:
        return f"and arrays as short as the first version allows, the second {undefined}"
    return ""
