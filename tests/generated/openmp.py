"""Small functions with OpenMP pragmas, as data and as C text."""

import random
from dataclasses import dataclass, field

HEAD = """#include <omp.h>
#define SIZE 2
int A[64], B[64], M[16][16], C[64], D[64], P[64], total;
static void note(int x) { total += x; }
"""
LOCALS = "int t = 0, k = 0, j, w[4], *R[2] = {C, D};"


@dataclass(frozen=True)
class Store:
    """Places are C text, such as `A[i + 1]`. It runs only `when` that test holds."""

    target: str
    reads: tuple = ()
    adds: bool = False
    when: str = ""

    def lines(self):
        value = " + ".join(self.reads) or "1"
        yield f"{f'if ({self.when}) ' if self.when else ''}{self.target} {'+=' if self.adds else '='} {value};"


@dataclass(frozen=True)
class Index:
    """`k += step`, or without a step, `k = i`."""

    step: int = 0

    def lines(self):
        yield f"k += {self.step};" if self.step else "k = i;"


@dataclass(frozen=True)
class Note:
    """A call that adds to the global `total`."""

    read: str

    def lines(self):
        yield f"note({self.read});"


@dataclass(frozen=True)
class Inner:
    """Two turns of `j`, which is the function's variable unless the loop `declares` one."""

    body: tuple
    declares: bool

    def lines(self):
        yield f"for ({'int ' if self.declares else ''}j = 0; j < 2; j++) {{"
        yield from lines_of(self.body)
        yield "}"


@dataclass(frozen=True)
class Block:
    """Under `critical`, `atomic`, `ordered`, `single`, `master` or `barrier`, if it `is_built`."""

    pragma: str
    body: tuple = ()
    is_built: bool = True

    def lines(self):
        pragma = f"#pragma omp {self.pragma}"
        yield from [pragma] if self.is_built else ["#ifdef OTHER", pragma, "#endif"]
        is_bare = self.pragma in ("atomic", "barrier")
        yield from lines_of(self.body) if is_bare else ["{", *lines_of(self.body), "}"]


@dataclass(frozen=True)
class Sections:
    parts: tuple
    nowait: bool

    def lines(self):
        yield f"#pragma omp sections{' nowait' if self.nowait else ''}\n{{"
        yield from lines_of(Block("section", part) for part in self.parts)
        yield "}"


@dataclass(frozen=True)
class Loop:
    """`i` takes `trips` values, `step` apart. `trips` may be `n`. With no `kind` it has no pragma.

    `sharing` has a clause for each variable that has one. If it `collapses`, `j` takes two values.
    """

    kind: str
    trips: int | str
    step: int
    body: tuple
    sharing: dict = field(default_factory=dict)
    schedule: str = ""
    chunk: int = 0
    clauses: tuple = ()
    safelen: int = 0
    linear: int = 0
    collapses: bool = False

    def lines(self, before="", more=()):
        words = [*self.clauses, *more]
        for name, clause in self.sharing.items():
            form = {"reduction": "reduction(+ : {})", "linear": f"linear({{}} : {self.linear})"}
            words.append(form.get(clause, clause + "({})").format(name))
        if self.schedule:
            size = {0: "", 2: ", SIZE"}.get(self.chunk, f", {self.chunk}")
            words.append(f"schedule({self.schedule}{size})")
        words += [f"safelen({self.safelen})"] if self.safelen else []
        words += ["collapse(2)"] if self.collapses else []
        if self.kind:
            yield f"#pragma omp {before}{self.kind} {' '.join(words)}"
        if self.step < 0:
            yield f"for (int i = {self.trips} - 1; i >= 0; i--)"
        else:
            yield f"for (int i = 0; i < {self.step} * {self.trips}; i += {self.step})"
        yield "for (j = 0; j < 2; j++) {" if self.collapses else "{"
        yield from lines_of(self.body)
        yield "}"


@dataclass(frozen=True)
class Program:
    """One team runs the `parts`, `turns` times over, unless the `form` is `simd`.

    The team has at most `threads` threads, and its `own` copy of some variables. If the function
    `hides_total`, it has a local variable of that name.
    """

    form: str
    parts: tuple
    threads: int = 0
    is_serial: bool = False
    own: tuple = ()
    turns: int = 1
    hides_total: bool = False

    @property
    def source(self):
        team = [f"num_threads({self.threads})"] if self.threads else []
        team += ["if (0)"] if self.is_serial else []
        if self.form == "region":
            team += [f"firstprivate({name})" for name in self.own]
            turns = f"for (int s = 0; s < {self.turns}; s++) " if self.turns > 1 else ""
            body = [
                f"#pragma omp parallel {' '.join(team)}",
                turns + "{",
                *lines_of(self.parts),
                "}",
            ]
        else:
            body = self.parts[0].lines("parallel " if self.form == "combined" else "", team)
        hidden = " int total = 0;" if self.hides_total else ""
        return "\n".join([HEAD + "void f(int n) {", LOCALS + hidden, *body, "}\n"])


def lines_of(statements):
    return [line for statement in statements for line in statement.lines()]


def generate(seed):
    return _Generator(seed).program()


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def chance(self, probability):
        return self.random.random() < probability

    def program(self):
        form = self.pick(["combined"] * 5 + ["region"] * 4 + ["simd"] * 2)
        self.threads = self.pick([0, 0, 0, 0, 1, 2, 2, 3, 4]) if form != "simd" else 0
        self.hides_total = self.chance(0.3)
        self.own = ()
        if form == "region":
            self.own = tuple(name for name in ("t", "k", "j") if self.chance(0.4))
            trips = self.pick([3, 4])
            parts = [self.loop("for", trips, in_region=True)]
            parts += [self.part(trips) for _ in range(self.pick([1, 1, 2]))]
            self.random.shuffle(parts)
        else:
            kind = "simd" if form == "simd" else self.pick(["for"] * 4 + ["for simd"])
            parts = [self.loop(kind, self.pick([4, 5, 6, "n"]), in_region=False)]
        is_serial = form != "simd" and self.chance(0.02)
        turns = self.pick([1, 1, 2]) if form == "region" else 1
        return Program(
            form, tuple(parts), self.threads, is_serial, self.own, turns, self.hides_total
        )

    def part(self, trips):
        kind = self.pick(["for"] * 7 + ["for simd", "", "single", "single", "master", "barrier", "sections", "all"])  # fmt: skip
        if kind in ("for", "for simd", ""):
            return self.loop(kind, trips if self.chance(0.8) else 7 - trips, in_region=True)
        if kind == "sections":
            return Sections(((self.outside(),), (self.outside(),)), self.chance(0.4))
        if kind == "all":
            return self.pick([self.outside(), Block("critical", (self.outside(),))])
        if kind == "barrier":
            return Block(kind, is_built=self.chance(0.8))
        nowait = " nowait" if kind == "single" and self.chance(0.4) else ""
        return Block(kind + nowait, (self.outside(),))

    def outside(self):
        places = ["A[0]", "A[3]", "B[1]", "B[9]", "t", "C[2]"]
        places += ["B[omp_get_thread_num()]"] * 2 if self.threads else []
        return Store(self.pick(places), (self.pick(places),), self.chance(0.3))

    def subscript(self, more):
        if self.chance(0.55):
            return "i"
        plain = ["i + 1", "i + 2", "i + 3", "i / 2", "i / 3", "2 * i", "2 * i + 1", "i % 2", "0", "i + 20"]  # fmt: skip
        return self.pick([*plain, "P[i]", *more])

    def place(self, has_j, more):
        name = self.pick(["A", "A", "B", "B", "C", "M"])
        if name == "M":
            column = self.pick(["j", "j", "j + 1", "0"] if has_j else ["0", "1", "i"])
            return "M[{}][{}]".format(*self.pick([("i", column)] * 3 + [("i + 1", column), (column, "i")]))  # fmt: skip
        return f"{name}[{self.subscript(more)}]"

    def store(self, has_j, more):
        reads = tuple(self.place(has_j, more) for _ in range(self.pick([0, 1, 1])))
        when = self.pick(["i % 2", "i == 0", "i < 2", "i % 3"]) if self.chance(0.15) else ""
        return Store(self.place(has_j, more), reads, self.chance(0.3), when)

    def loop(self, kind, trips, in_region):
        is_simd, is_shared = "simd" in kind, "for" in kind
        collapses = bool(kind) and trips != "n" and self.chance(0.12)
        trips = self.pick([2] if in_region else [2, 3]) if collapses else trips
        more = ["omp_get_thread_num()"] * 3 if self.threads and not is_simd else []
        body = [self.store(collapses, more) for _ in range(self.pick([1, 1, 2]))]
        sharing, clauses, linear = {}, [], 0

        def share(name, *choices):
            clause = self.pick(choices)
            is_allowed = name not in self.own or clause == "private"
            if kind and clause and is_allowed and (is_shared or clause != "firstprivate"):
                sharing[name] = clause

        feature = self.pick(["plain", "plain", "plain", "scalar", "sum", "index", "index", "inner", "work", "lock", "lock", "ordered", "note", "table"])  # fmt: skip
        if feature == "scalar":
            body = [Store("t", ("D[i]",)), Store("A[i]", ("t",)), *body[1:]]
            share("t", "private", "private", "lastprivate", "firstprivate", "")
        elif feature == "sum":
            body[0] = Store("t", ("B[i]",), adds=True)
            share("t", "reduction", "reduction", "reduction", "")
        elif feature == "index":
            step = self.pick([0, 1, 1, 2])
            uses = [
                Store(self.pick(["A[k]", "A[k]", "A[k + 1]", "A[i + k]"]), ("D[i]",)) for _ in body
            ]
            body = [*uses, Index(step)] if step else [Index(), *uses]
            share("k", *(["firstprivate", "linear", "linear", ""] if step else ["private", "lastprivate", ""]))  # fmt: skip
            linear = step if self.chance(0.8) else 3 - step
        elif feature == "inner" and not collapses:
            body[-1] = Inner((self.store(True, more),), self.chance(0.5))
            share("j", "private", "private", "")
        elif feature == "work" and not collapses:
            body = [Inner((Store("w[j]", ("D[i]",)),), True), Store("A[i]", ("w[0]", "w[1]"))]
            share("w", "private", "private", "firstprivate", "")
        elif feature == "lock":
            kinds = ["atomic"] if is_simd else ["atomic", "atomic", "critical", "critical", "critical(other)"]  # fmt: skip
            place = self.pick(["t", "A[0]", "A[i / 2]", "A[P[i]]"])
            updates = [(Store(place, ("D[i]",), adds=True),)] * self.pick([1, 1, 2])
            body[:1] = [Block(self.pick(kinds), update, self.chance(0.85)) for update in updates]
        elif feature == "ordered" and not in_region:
            words = self.pick(["simd", "threads simd"] if is_simd and is_shared else ["simd" if is_simd else ""])  # fmt: skip
            clauses += ["ordered"] if is_shared and words != "simd" else []
            body[0] = Block(f"ordered {words}".strip(), (Store("A[i + 1]", ("A[i]",)),))
            self.random.shuffle(body)
        elif feature == "note" and not is_simd:
            body[0] = self.pick([Note("D[i]"), Block("critical", (Note("D[i]"),))])
            if self.hides_total:
                body.insert(0, Store("total", ("D[i]",)))
                share("total", "private")
        elif feature == "table":
            body = [
                Store("R[i % 2][i / 2]", (self.pick(["D[40]", "R[i % 2][i / 2 + 1]", "A[i]"]),))
            ]
            share("R", "firstprivate", "")
        schedule = self.pick(["", "", "static", "static", "static", "dynamic", "guided", "auto", "runtime"]) if is_shared else ""  # fmt: skip
        chunk = self.pick([0, 0, 1, 2, 2, 3]) if schedule in ("static", "dynamic", "guided") else 0
        safelen = self.pick([0, 0, 2, 3]) if is_simd else 0
        is_ordinary = feature in ("plain", "scalar", "sum", "inner") and not more
        if kind and is_ordinary and not safelen and self.chance(0.08):
            clauses.append("order(concurrent)")
        clauses += ["nowait"] if in_region and is_shared and self.chance(0.5) else []
        step = self.pick([1, 1, 1, 1, -1, 2])
        return Loop(kind, trips, step, tuple(body), sharing, schedule, chunk, tuple(clauses), safelen, linear, collapses)  # fmt: skip
