"""The races of a generated OpenMP program, by running its threads under every schedule.

It interprets the generator's data, and uses nothing of polyloop. For each size of the team and
each two of its threads, it tries each way to give them the shared work, and compares the cells
that they touch between two barriers. Without `num_threads`, teams go up to one thread more than
the longest loop has iterations.
"""

import math
import re
from functools import cache
from itertools import combinations, pairwise, permutations, product
from typing import NamedTuple

from generated.openmp import Block, Index, Inner, Loop, Note, Sections, Store

P = [cell // 2 for cell in range(64)]
"""What the array of that name holds."""


class Touch(NamedTuple):
    """`follows` is the last iteration whose `ordered` block the thread has entered, and `precedes`
    the next whose block it will leave."""

    cell: tuple
    writes: bool
    locks: frozenset
    follows: float = -math.inf
    precedes: float = math.inf


def racing(program, n):
    """The names of the variables that have a race."""
    return _Oracle(program, n).found


@cache
def _parsed(place):
    name, _, rest = place.partition("[")
    subscripts = rest[:-1].split("][") if rest else []
    return name, [_formula(text) for text in subscripts], re.findall(r"\b[jk]\b", rest)


@cache
def _formula(text):
    return compile(text.replace("/", "//").replace("omp_get_thread_num()", "me"), "", "eval")


def _conflict(first, second):
    return first.cell == second.cell and (first.writes or second.writes)


def _ordered(first, second):
    return first.precedes < second.follows or second.precedes < first.follows


def _chunkings(loop, count, size):
    """Each way to cut the iterations into chunks, with each chunk's thread if that is fixed."""

    def cut(lengths, owners=None):
        ends = [min(sum(lengths[:at]), count) for at in range(len(lengths) + 1)]
        chunks = [tuple(range(*pair)) for pair in pairwise(ends)]
        return [(chunk, owners and owners[at]) for at, chunk in enumerate(chunks) if chunk]

    if "order(concurrent)" in loop.clauses or loop.schedule in ("", "auto", "runtime"):
        return [cut([1] * count)]
    if loop.schedule == "dynamic":
        return [cut([loop.chunk or 1] * count)]
    if loop.schedule == "guided":
        found = []
        for divisor in (size, 2 * size):
            lengths = []
            while sum(lengths) < count:
                lengths.append(max(loop.chunk or 1, math.ceil((count - sum(lengths)) / divisor)))
            found.append(cut(lengths))
        return found
    if loop.chunk:
        return [cut([loop.chunk] * count, [at % size for at in range(count)])]
    longer = combinations(range(size), count % size)
    even = [[count // size + (at in chosen) for at in range(size)] for chosen in longer]
    return [cut(lengths, range(size)) for lengths in [*even, [math.ceil(count / size)] * size]]


class _Oracle:
    def __init__(self, program, n):
        self.program, self.n, self.found = program, n, set()
        self.parts = program.parts * program.turns
        self.run = cache(self._run)
        longest = max(len(self.points(part)) for part in self.parts if isinstance(part, Loop))
        most = 1 if program.is_serial or program.form == "simd" else program.threads
        for size in range(1, (most or max(longest + 1, 5)) + 1):
            for pair in combinations(range(size), 2) if size > 1 else [(0, None)]:
                self.follow(size, pair)

    def points(self, loop):
        trips = self.n if loop.trips == "n" else loop.trips
        values = [abs(loop.step) * at for at in range(trips)][:: 1 if loop.step > 0 else -1]
        return list(product(values, range(2) if loop.collapses else [None]))

    def follow(self, size, pair):
        """A state is each thread's `k`, and the static blocks so far. What was touched on the ways
        to one state can be pooled, since the same futures follow all of them."""
        states = {((0, 0), frozenset()): (frozenset(), frozenset())}
        for at, part in enumerate(self.parts):
            following = {}
            for (indices, blocks), (past, other_past) in states.items():
                for shares, chosen in self.shares(part, size, pair, blocks):
                    (k, new), (other_k, other_new) = (
                        self.run(at, *own) for own in zip(pair, shares, indices, strict=True)
                    )
                    self.compare(new, other_new | other_past)
                    self.compare(past, other_new)
                    key = (k, other_k), chosen
                    mine, theirs = following.get(key, (frozenset(), frozenset()))
                    following[key] = mine | past | new, theirs | other_past | other_new
            states = dict.fromkeys(following, (frozenset(),) * 2) if _waits(part) else following

    def compare(self, mine, theirs):
        shared = {touch.cell for touch in mine if touch.cell[0] not in self.found}
        for second in (touch for touch in theirs if touch.cell in shared):
            for first in mine:
                if _conflict(first, second) and not (first.locks & second.locks or _ordered(first, second)):  # fmt: skip
                    self.found.add(first.cell[0])

    def shares(self, part, size, pair, blocks):
        """The chunks that the two threads may get. Like static loops are cut alike."""
        is_shared = isinstance(part, Loop) and "for" in part.kind
        if is_shared:
            count = len(self.points(part))
            ways = _chunkings(part, count, size)
        elif isinstance(part, Loop):
            ways = None
            whole = (tuple(range(len(self.points(part)))),)
        elif isinstance(part, Sections):
            ways = [[((at,), None) for at in range(len(part.parts))]]
        elif isinstance(part, Block) and part.pragma.startswith(("single", "master")):
            ways = [[((0,), 0 if part.pragma == "master" else None)]]
        else:
            ways, whole = None, ((0,),)
        if ways is None:
            yield (whole, whole), blocks
            return
        is_tied = is_shared and part.kind == "for" and part.schedule == "static" and not part.chunk
        is_tied = is_tied and "order(concurrent)" not in part.clauses
        anyone = [thread for thread in pair if thread is not None]
        anyone += ["another"] if size > 2 and len(ways[0]) <= 5 else []
        for number, way in enumerate(ways):
            if is_tied and dict(blocks).get(count, number) != number:
                continue
            for owners in product(*([owner] if owner is not None else anyone for _, owner in way)):
                given = list(zip(way, owners, strict=True))
                shares = [tuple(chunk for (chunk, _), owner in given if owner == me) for me in pair]
                yield shares, blocks | {(count, number)} if is_tied else blocks

    def _run(self, at, me, chunks, k):
        """The thread's `k` after its share of a part, and what it has touched."""
        if me is None:
            return k, frozenset()
        part, thread = self.parts[at], _Thread(self.program, me, k)
        if isinstance(part, Loop):
            self.found |= thread.loop(part, at, self.points(part), chunks)
        elif isinstance(part, Sections):
            for (index,) in chunks:
                thread.block(part.parts[index])
        elif chunks:
            thread.block([part])
        return thread.values["k"] if "k" in self.program.own else 0, frozenset(thread.touches)


def _waits(part):
    if isinstance(part, Loop):
        return "for" in part.kind and "nowait" not in part.clauses
    if isinstance(part, Sections):
        return not part.nowait
    return isinstance(part, Block) and part.pragma in ("single", "barrier") and part.is_built


class _Thread:
    """`owners` tells whose copy a name means. A shared `k` or `j` has the values that this thread
    alone would give it."""

    def __init__(self, program, me, k):
        self.program, self.me = program, me
        self.values = {"me": me, "k": k, "P": P}
        self.owners = dict.fromkeys(program.own, me)
        self.touches, self.locks = [], frozenset()
        self.follows, self.number = -math.inf, None

    def touch(self, name, subscripts=(), writes=False, is_atomic=False, is_global=False):
        # The table may be copied, but its rows are not.
        owner = None if name == "R" else self.owners.get(name)
        if name == "total" and (is_global or not self.program.hides_total):
            owner = "global"
        locks = self.locks | {"atomic"} if is_atomic else self.locks
        self.touches.append(Touch((name, owner, *subscripts), writes, locks, self.follows))

    def access(self, place, writes=False, is_atomic=False):
        name, subscripts, variables = _parsed(place)
        for variable in variables:
            self.touch(variable)
        self.touch(name, [eval(s, {}, self.values) for s in subscripts], writes, is_atomic)

    def block(self, statements, is_atomic=False):
        for statement in statements:
            match statement:
                case Store(target, reads, adds, when):
                    is_run = not when or eval(_formula(when), {}, self.values)
                    for place in reads if is_run else ():
                        self.access(place)
                    for writes in ([False, True] if adds else [True]) if is_run else ():
                        self.access(target, writes, is_atomic)
                case Index(step):
                    self.values["k"] = self.values["k"] + step if step else self.values["i"]
                    self.touch("k", writes=True)
                case Note(read):
                    self.access(read)
                    self.touch("total", writes=True, is_global=True)
                case Inner(body, declares):
                    outer = self.owners
                    self.owners = outer | {"j": (self.me, self.number)} if declares else outer
                    for self.values["j"] in range(2):
                        self.touch("j", writes=True)
                        self.block(body)
                    self.owners = outer
                case Block():
                    self.governed(statement)
            self.end_statement(statement)

    def end_statement(self, statement):
        """Vector code finishes each assignment in all lanes before it starts the next."""
        if isinstance(statement, Store | Index | Note):
            self.touches.append(Touch(("", self.me), False, frozenset()))

    def governed(self, block):
        words, outer = block.pragma.split() if block.is_built else [""], self.locks
        in_turn = words[0] == "ordered" and words[1:] != ["simd"]
        self.follows = self.number if in_turn else self.follows
        self.locks |= {words[0]} if words[0].startswith("critical") else set()
        self.locks |= {("lanes", self.me)} if words[0] == "ordered" and "simd" in words else set()
        self.block(block.body, is_atomic=words == ["atomic"])
        self.locks = outer
        if in_turn:
            self.touches = [t._replace(precedes=min(t.precedes, self.number)) for t in self.touches]

    def loop(self, loop, at, points, chunks):
        """Run these chunks, and give the variables on which the lanes of a vector race."""
        is_simd, outer, k = "simd" in loop.kind, self.owners, self.values["k"]
        sharing = loop.sharing | ({"j": "private"} if loop.collapses else {})
        is_whole = self.program.form != "region"
        for name in (name for name, c in sharing.items() if c in ("firstprivate", "linear")):
            if name != "R" and not is_whole:
                for cell in [(cell,) for cell in range(4)] if name == "w" else [()]:
                    self.locks = frozenset({("clause", at)})
                    self.touch(name, cell)
        self.locks, lanes = frozenset(), {}
        for self.number in (number for chunk in chunks for number in chunk):
            start = len(self.touches)
            self.owners = outer | {
                name: (self.me, at, self.number if is_simd and clause != "firstprivate" else None)
                for name, clause in sharing.items()
            }
            self.values["i"], self.values["j"] = points[self.number]
            if sharing.get("k") == "linear":
                self.values["k"] = k + self.number * loop.linear
            self.block(loop.body)
            lanes[self.number] = self.touches[start:]
        self.owners, self.values["k"] = outer, k if "k" in sharing else self.values["k"]
        if loop.collapses and is_simd:
            sharing["j"] = "lastprivate"
        for name, clause in () if is_whole else sharing.items():
            if clause == "reduction" or (clause in ("lastprivate", "linear") and len(points) - 1 in lanes):  # fmt: skip
                self.locks = frozenset({("clause", at)})
                self.touch(name, writes=True)
        return _in_lanes(loop, chunks, lanes) if is_simd else set()


def _in_lanes(loop, chunks, lanes):
    """Any iterations of a chunk that lie within `safelen` may share a vector."""
    if loop.schedule in ("", "auto", "runtime") or "order(concurrent)" in loop.clauses:
        runs = [number for chunk in chunks for number in chunk]
        chunks = [
            range(a, b + 1) for a, b in combinations(runs, 2) if set(range(a, b)) <= set(runs)
        ]
    found = set()
    for early, late in {pair for chunk in chunks for pair in permutations(chunk, 2)}:
        if 0 < late - early < (loop.safelen or math.inf):
            for (first, time), (second, other_time) in product(_timed(lanes[early]), _timed(lanes[late])):  # fmt: skip
                is_kept = time < other_time and "order(concurrent)" not in loop.clauses
                if _conflict(first, second) and not (first.locks & second.locks or is_kept):
                    found.add(first.cell[0])
    return found


def _timed(touches):
    """Each with the number of its assignment, and then 0 for the loads and 1 for the store."""
    count = 0
    for touch in touches:
        count += touch.cell[0] == ""
        yield touch, (count, touch.writes)
