"""The polyhedral model of one nest. Everything reads it, and nothing mutates it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import islpy as isl

from polyloop.tree.code import Code
from polyloop.tree.expr import Expr, Symbol
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import NOWHERE, Block, Jump, Label, Origin, Return
from polyloop.tree.summary import Summary
from polyloop.tree.threads import Construct
from polyloop.tree.types import Type

if TYPE_CHECKING:
    from polyloop.nest.tiling import Tiling


@dataclass(frozen=True, eq=False)
class Affine(Expr):
    """A piecewise affine value. Counters appear in it as isl parameters, named by their `key`.

    If `wraps`, the value is to be reduced to the range of the type; otherwise it lies in it.
    """

    value: isl.PwAff
    type: Type
    wraps: bool = False


@dataclass(frozen=True, eq=False)
class Counter:
    """The identity of a loop, which survives transformations.

    For a source loop, `symbol` is its variable and `value` that variable's closed form; a loop
    without a counter counts its iterations. `part_of` is the loop that a tile or strip loop cuts.
    `count` is the number of iterations before the present one.
    """

    name: str
    key: str = ""
    step: int = 1
    origin: Origin = NOWHERE
    symbol: Symbol | None = None
    value: Affine | None = None
    part_of: Counter | None = None
    count: isl.PwAff | None = None

    @property
    def root(self) -> Counter:
        return self.part_of or self


@dataclass(frozen=True, eq=False)
class Parameter:
    """An integer that does not change in the nest.

    `known` is its value in this build, as for a macro. `typical` guides costs only. Where
    evaluating `value` could fail, `safe` holds the parameter values at which the source does so.
    One that `is_found` by the guard's scan of a table has its value only in the new loops.
    """

    name: str
    value: Expr
    known: int | None = None
    typical: int | None = None
    safe: isl.Set | None = None
    is_only_tested: bool = False
    """Whether it is known to bear on the guard alone, as the size of the source's tiles does."""
    is_found: bool = False


@dataclass(frozen=True)
class Stride:
    """`bytes` times the product of `factors`. A factor is None where nothing tells it."""

    bytes: int
    factors: tuple[isl.PwAff | None, ...] = ()


@dataclass(frozen=True, eq=False)
class Array:
    """The cells that accesses with one `root` and one path of fields reach. Scalars have rank 0.

    `pattern` prints a cell, as in `s[{}].a[{}]`. `offset` is the sum of the fields' offsets. In a
    delinearized array, the first `split` + 1 subscripts come from one flat subscript. The first
    `rows` subscripts choose a pointer, as `i` does in `A[i][j]` for a `double **A`.

    One with `private` counters has a copy for each of their iterations, and gets real storage
    when the nest is lowered. Those counters are the first coordinates of its cells, and a scalar's
    subscripts. `last` maps statements to the instances whose values the source must end up with.
    """

    name: str
    root: Expr | None
    element: Type
    pattern: str
    strides: tuple[Stride, ...] = ()
    extents: tuple[isl.PwAff | None, ...] = ()
    offset: int = 0
    split: int = 0
    rows: int = 0
    private: tuple[Counter, ...] | None = None
    last: Mapping[str, isl.Set] = field(default_factory=dict)
    panel: int = 0
    """If any, its rows are cut into pieces of this length, and those of one column lie together."""
    is_ring: bool = False
    """Whether its real storage holds only the rows that are in use at one time."""
    flat: tuple[int, ...] = ()
    """The lengths of rows that accesses run past. As many subscripts are zero, and the next one
    counts from the start of the array."""
    base: Expr | None = None
    """What its first subscript is applied to: the root, or a field of that."""

    @property
    def shown(self) -> str:
        """Its name as the source has it, such as `p.x`."""
        return self.pattern.replace("[{}]", "")

    @property
    def memory(self) -> object:
        """Equal for arrays that lie in one block, as the fields in an array of structs do."""
        return self if self.private else (self.root or self, self.rows)


@dataclass(frozen=True, eq=False)
class Entry:
    """An integer that a subscript takes from a table which the nest does not write.

    The source surely makes the `load` at all values of the `counters` in `where`, so the guard may.
    In isl, `key` names the value, and `least` and `most` the ends that the guard finds.
    """

    table: str
    key: str
    load: Expr
    counters: tuple[Counter, ...]
    where: isl.Set
    least: str
    most: str


@dataclass(frozen=True, eq=False)
class Lookup:
    """The `formulas` of subscripts with `entries` in them, and the `place` with their loads.

    Unless it `is_sure`, the formulas may leave their rows, and serve only for estimates.
    """

    formulas: tuple[isl.PwAff, ...]
    is_sure: bool
    place: Expr
    entries: tuple[Entry, ...] = ()


@dataclass(frozen=True, eq=False)
class Margin:
    """Tables that are read where the `counter` is in `where`, which is from `first` to `last`.

    Except for `width` values at either end, each entry is the counter plus its offset.
    """

    counter: Counter
    where: isl.Set
    first: isl.PwAff
    last: isl.PwAff
    width: Parameter
    offsets: tuple[tuple[Entry, Parameter], ...]


@dataclass(frozen=True, eq=False)
class Access:
    """`relation` maps the instances that may make the access to the cells that they may touch.

    `subscripts` has None where a subscript is not affine. The access is `certain` if all those
    instances make it. `place` is the source expression, the call that makes it, or None for an
    access that only stands for a possible overlap. Dependences between accesses with the same
    `relaxed` operator are dropped, as the reduction may run in any order. A read `is_fed` by a
    write of its own instance.
    """

    array: Array
    write: bool
    relation: isl.Map
    subscripts: tuple[isl.PwAff | None, ...]
    certain: bool = True
    place: Expr | None = None
    relaxed: str | None = None
    is_fed: bool = False
    lookup: Lookup | None = None

    @property
    def exact(self) -> bool:
        """Whether this is a must-access."""
        return self.certain and all(index is not None for index in self.subscripts)


@dataclass(frozen=True, eq=False)
class Statement:
    """Loop-free code with its instances, one for each value of the `counters` in `domain`.

    `body` runs only where all `guards`, which test flags set from data, hold. `bindings` gives
    the closed forms of the variables in it that have no storage. `source` and `position` give the
    source order: by the indices of the common loops, and then by position. `unreached` lists the
    variables that it has no access to: its own temporaries, and those in code that never runs.
    """

    name: str
    counters: tuple[Counter, ...]
    domain: isl.Set
    accesses: tuple[Access, ...]
    source: tuple[tuple[Counter, isl.PwAff], ...]
    position: float
    body: Block = ()
    guards: tuple[Expr, ...] = ()
    bindings: Mapping[Symbol, Expr] = field(default_factory=dict)
    origin: Origin = NOWHERE
    unreached: tuple[Symbol, ...] = ()


@dataclass(frozen=True, eq=False)
class Leaf:
    """A statement's instances in `part`, or all of them."""

    statement: str
    part: isl.Set | None = None


@dataclass(frozen=True, eq=False)
class Band:
    """A loop of the schedule: it runs `body` for rising values of each statement's `index`.

    A loop over tiles or strips moves by `tile` each time. A `flipped` one runs against the
    direction of its counter. `threads` runs the iterations at once, with OpenMP.

    The other fields choose among ways to emit the same order. `unrolled`: as `copies` of the body.
    `independent`: tell the compiler if no iteration depends on another. `scalars`: keep cells in
    variables. `vectors`: run this many vectors of iterations at once, if they are independent.

    While a pass runs that was given this one copy of a loop, it answers to the name `picked`.
    """

    counter: Counter
    index: Mapping[str, isl.PwAff]
    body: tuple[Band | Leaf, ...]
    tile: int | None = None
    flipped: bool = False
    threads: bool = False
    unrolled: bool = False
    copies: int = 1
    independent: bool = False
    scalars: bool = False
    vectors: int = 0
    picked: str = ""

    @property
    def sign(self) -> int:
        """-1 if the index is the negation of the emitted counter, which then counts down."""
        return 1 if (self.counter.step > 0) != self.flipped else -1


Tree = tuple[Band | Leaf, ...]


@dataclass(frozen=True)
class Buffer:
    """Memory on the heap that the emitted code needs, with the product of `extents` cells."""

    symbol: Symbol
    extents: tuple[Affine, ...]


@dataclass(frozen=True)
class Final:
    """The value that a variable without storage has after the nest, where the nest sets it."""

    symbol: Symbol
    where: isl.Set
    value: Expr


@dataclass(frozen=True)
class Exit:
    """A way out of the nest other than its end.

    It is taken if the selector holds `code`; or, with the selector unset, for the parameter
    values in `where`.
    """

    leave: Jump | Return
    code: int | None
    where: isl.Set


@dataclass(frozen=True, eq=False)
class Region:
    """The memory that the nest reaches from one root: `cells` of `array`, or the whole object.

    If the array has `rows`, then `root` is its first row's pointer, and `cells` holds the
    subscripts that choose a row, followed by the one within it. If there are `products`, the
    subscript is a sum of multiples of them, and `cells` holds the multipliers. The guard must
    then test that they are `small`.
    """

    root: Expr
    array: Array
    cells: isl.Set | None
    written: bool
    products: tuple[tuple[isl.PwAff, ...], ...] = ()
    small: isl.Set | None = None

    @property
    def rows(self) -> int:
        return self.array.rows

    @property
    def key(self) -> tuple[Expr, bool]:
        """A pointer in memory and the cells that it points to have one root."""
        return self.root, self.cells is None


@dataclass(frozen=True)
class Assumptions:
    """What the model takes for granted, which the run-time guard tests.

    `holds` restricts the parameters, for the `reasons` given. The regions in each pair of `apart`
    do not overlap, nor do the rows of a region that is paired with itself. `pinned` parameters
    have their known values. `pins` are conditions on the build, and `loads` the parameter
    values at which the guard may read pointers from memory. `given` is the part of `holds` that
    the code before the nest ensures, as it does the `equalities` of pointers.
    """

    holds: isl.Set
    reasons: tuple[str, ...] = ()
    apart: tuple[tuple[Region, Region], ...] = ()
    pinned: frozenset[str] = frozenset()
    pins: tuple[str, ...] = ()
    loads: tuple[isl.Set, ...] = ()
    given: isl.Set | None = None
    equalities: tuple[Expr, ...] = ()
    scanned: tuple[Entry, ...] = ()
    """Those whose ends the regions name, or the `limits` that the ends must keep."""
    limits: tuple[isl.Set, ...] = ()
    margins: tuple[Margin, ...] = ()


NO_HEAP = "the new code needs memory, but here `calloc` and `free` may not be the library's"


@dataclass(frozen=True, eq=False)
class Boundary:
    """The values and the control that flow into the nest and out of it. No pass changes them."""

    snapshots: tuple[tuple[Symbol, Expr], ...] = ()
    """Variables that hold values from before the nest."""
    locals: tuple[Symbol, ...] = ()
    """Variables that the new code must declare."""
    live: frozenset[Symbol] = frozenset()
    """The variables that may be read afterwards."""
    scratch: frozenset[Symbol] = frozenset()
    """The arrays, and pointers to memory, whose cells nothing else reads or writes."""
    finals: tuple[Final, ...] = ()
    exits: tuple[Exit, ...] = ()
    selector: Symbol | None = None
    ends: bool = True
    """Whether control can reach the nest's end."""
    jumps: int = 0
    """The number of early exits in the source."""


@dataclass(frozen=True, eq=False)
class Site:
    """Where the nest stands, and what is allowed there. No pass changes it."""

    counters: Mapping[Label, Counter] = field(default_factory=dict)
    """The counter of each source loop, by the label behind that loop."""
    constructs: tuple[Construct, ...] = ()
    """Those around the nest and in it."""
    summaries: tuple[Summary, ...] = ()
    """Those that stand for its calls."""
    fixed: str | None = None
    """Why it can be analysed, but not written anew as a whole. It completes "the loop ..."."""
    reassociate: bool = False
    allocates: bool = True
    """Whether new code may take memory from the heap."""
    has_errno: bool = True
    """Whether new code can read and set `errno`."""
    written: Callable[[Mapping[int, str]], Code | None] | None = None
    """The function's `lister`, with the user's permissions."""
    untiled: Callable[[frozenset[Label]], Tiling] | None = None
    """It lifts the nest without its loops over tiles, but for those behind the given labels."""
    was_tiled: bool = False
    """Whether this is that nest, so that the `source` order of its statements is not the file's."""


@dataclass(frozen=True, eq=False)
class Nest:
    """What is computed, where, and in which order. Passes change the fields from `schedule` on.

    A pass that splits statements or gives them other storage renews the `statements` too.
    """

    statements: tuple[Statement, ...]
    parameters: tuple[Parameter, ...]
    types: isl.Set
    """What holds of the parameters with no assumption, such as the ranges of their types."""
    assumptions: Assumptions
    boundary: Boundary
    site: Site

    schedule: Tree
    around: tuple[Tree, Tree] = ((), ())
    """What runs before and after, while a search looks at one part of the schedule."""
    buffers: tuple[Buffer, ...] = ()
    wide: bool = False
    worthwhile: tuple[Expr, ...] = ()
    """Where one of these fails, the new code would be right but no faster."""
    changed: bool = False
    """Whether it is to be emitted."""
    recipe: tuple[Step, ...] = ()
    """The steps that rebuild it from the source."""
    remarks: tuple[Remark, ...] = ()

    @property
    def whole(self) -> Tree:
        return (*self.around[0], *self.schedule, *self.around[1])

    @cached_property
    def by_name(self) -> dict[str, Statement]:
        return {statement.name: statement for statement in self.statements}

    @property
    def arrays(self) -> list[Array]:
        return list(dict.fromkeys(a.array for s in self.statements for a in s.accesses))
