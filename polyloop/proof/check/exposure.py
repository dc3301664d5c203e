"""Where it matters that a value is poison: where it reaches a branch, memory or an event."""

from __future__ import annotations

from functools import reduce
from itertools import takewhile

from polyloop.proof.code import Value
from polyloop.proof.live import liveness
from polyloop.proof.model.conditions import any_of, both, either, may, must, negated
from polyloop.proof.model.frames import Frame
from polyloop.proof.model.run import Run
from polyloop.proof.model.space import forgotten
from polyloop.proof.model.terms import Term, Truth

_SINKS = ("branch", "load", "store", "event", "require", "allocate")
_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_CROSSING = (
    "extractelement",
    "insertelement",
    "shufflevector",
    "insertvalue",
    "extractvalue",
    "bitcast",
    "pure",
)


class Exposure:
    """For the first version it is where that is sure, and for the second where it may be so.

    In C, what would be poison is undefined at once.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._world, self._sure = run, run.world, run.side == 0
        self._found: dict[Value, Term] = {}

    def of(self, value: Value, traps: bool = False) -> Term:
        if self._run.function.is_c or traps or value.opcode in _SINKS:
            return self._run.executed(value)
        if value not in self._found:
            self._found[value] = self._world.false if self._sure else self._run.executed(value)
            uses = (self._through(value, user) for user in self._run.function.users[value])
            self._found[value] = both(
                self._run.executed(value),
                any_of([*uses, *self._handed_on(value)], self._world.false),
            )
        return self._found[value]

    def _handed_on(self, value: Value) -> list[Term]:
        """A phi becomes an input of the later stretches that use anything which it flows into."""
        run = self._run
        is_leaf = any(value in liveness(run.function).leaves(stop) for stop in run.exits)
        return [self._world.true] if is_leaf and not self._sure else []

    def _through(self, value: Value, user: Value) -> Term:
        run, world, label = self._run, self._world, user.block or ""
        unknown = world.false if self._sure else world.true
        if user.opcode == "event" and label in run.exits:
            arriving = any_of(
                (run.root.edge(source, label) for source in run.exits[label]), world.false
            )
            return self._outward(arriving, run.root, run.frame_of(value))
        is_late = user.block not in run.members and user in run.computed
        if (label not in run.members and not is_late) or (
            label == run.start and user.opcode in ("phi", "event")
        ):
            # A later stretch computes it again, unless it goes through a leaf.
            is_handed = label in run.exits and user.opcode == "phi"
            return unknown if is_handed else world.false
        if (label not in run.frames and not is_late) or user.opcode in (
            "renew",
            "release",
            "multiple",
            "span",
        ):
            return world.false
        frame = run.frame_of(user)
        if user.opcode == "promise" or (self._sure and user.opcode in ("freeze", *_CROSSING)):
            return unknown
        if user.opcode == "phi":
            return reduce(
                either,
                (
                    self._along(value, user, at)
                    for at, own in enumerate(user.operands)
                    if own is value
                ),
            )
        condition = self.of(user, user.opcode in _DIVISIONS and value is user.operands[1])
        if user.opcode in ("load", "store") and len(user.operands) > 1 + (user.opcode == "store"):
            condition = both(
                condition,
                frame.value(user.operands[-1]) if value is not user.operands[-1] else world.true,
            )
        if (
            user.opcode == "select"
            and value is not user.operands[0]
            and user.operands[1] is not user.operands[2]
        ):
            test = frame.value(user.operands[0])
            condition = both(condition, test if value is user.operands[1] else negated(test))
        if user.opcode in _CROSSING or user.lanes != value.lanes:
            condition = Truth(
                forgotten((must if self._sure else may)(condition), world.space.lane, 1)
            )
        return self._outward(condition, frame, run.frame_of(value))

    def _along(self, value: Value, phi: Value, at: int) -> Term:
        run, source, label = self._run, phi.detail[at], phi.block or ""
        frame, home = run.frames[label], run.frame_of(value)
        if source not in run.frames:
            return self._world.false
        if not (frame.loop and frame.head == label):
            return self._outward(both(self.of(phi), frame.edge(source, label)), frame, home)
        assert frame.parent and frame.iterations
        is_latch = source in frame.loop
        outer = frame if is_latch else frame.parent
        condition = outer.edge(source, label)
        points = (must if self._sure else may)(self.of(phi))
        condition = both(condition, Truth(frame.iterations.before(points, is_latch)))
        return self._outward(condition, outer, home)

    def _outward(self, condition: Term, frame: Frame, home: Frame) -> Term:
        """From the points of one frame to those of the frame that has the value."""
        loops = frame.site.loops
        shared = len(
            list(
                takewhile(
                    lambda pair: pair[0] == pair[1], zip(loops, home.site.loops, strict=False)
                )
            )
        )
        if shared < len(loops):
            condition = Truth(
                forgotten((must if self._sure else may)(condition), shared, len(loops) - shared)
            )
        while home.parent and home.iterations and len(home.site.loops) > shared:
            condition, home = both(condition, Truth(home.iterations.ends)), home.parent
        return condition
