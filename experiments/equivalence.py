"""Proofs that a mutant computes what the right code does. None of them runs either."""

import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import lru_cache

import islpy as isl
import sympy

import polyloop
from polyloop.tree.expr import Binary, Cast, Const, Expr, Select, Symbol, Unary, Var, symbols, walk
from polyloop.tree.program import Program
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    If,
    Jump,
    Loop,
    Opaque,
    Place,
    Stmt,
    blocks,
    expressions,
    statements,
)
from polyloop.tree.types import INT, Int, integer

ALL = isl.Set("{ : }")
SIGNED = {"int": INT, "short": integer(16), "signed char": integer(8)}


def proof(right: str, edit: tuple[int, int, str]) -> str:
    """Why the code is equivalent with the text from one offset to another replaced, or nothing."""
    start, end, text = edit
    mutant = right[:start] + text + right[end:]
    tree_of(mutant)  # Raises unless it is C.
    line = right.count("\n", 0, start) + 1
    function = [f.name for f in tree_of(right).functions if f.origin.line <= line][-1]
    if commute(right, mutant):
        return "The two statements touch different cells."
    if text in SIGNED and fits(right, function, end, SIGNED[text]):
        return "isl shows that the narrower type holds every value, and that no sum overflows."
    if text not in SIGNED and same_instances(right, mutant, function):
        return "isl shows that every statement runs for the same values of the same counters."
    return ""


def proof_by_compiler(right: str, mutant: str) -> str:
    for compiler in filter(shutil.which, ("clang-22", "gcc")):
        if assembly(compiler, right) == assembly(compiler, mutant) != "":
            return f"`{compiler} -O2` gives the same assembly."
    return ""


def assembly(compiler: str, code: str) -> str:
    command = [compiler, "-O2", "-ffp-contract=off", "-w", "-S", "-xc", "-", "-o", "-"]
    return subprocess.run(command, input=code, capture_output=True, text=True).stdout


@lru_cache(maxsize=64)
def tree_of(code: str) -> Program:
    """With the pins, which hold in this build, as 1. No line moves."""
    pin = r"(#define POLYLOOP_(?:IS|TYPE|NUMBER)\(.*?\))(?:.*\\(\n))?.*"
    return polyloop.read("mutant.c", source=re.sub(pin, r"\1 1\2", code))._tree


def commute(right: str, mutant: str) -> bool:
    """Two exchanged statements, where each written cell is a constant away from the other's.

    Arrays with different names are apart: the code is under `restrict` or a guard.
    """
    pairs = zip(right.splitlines(), mutant.splitlines(), strict=False)
    changed = [(a.strip(), b.strip()) for a, b in pairs if a != b]
    if len(changed) != 2 or changed[0] != changed[1][::-1]:
        return False
    for writer, other in changed:
        name, cell = re.match(r"(?:[a-z]+ )*(\w+)((?:\[[^]]*\])*)", writer).groups()
        for subscripts in re.findall(rf"\b{name}\b((?:\[[^]]*\])*)", other):
            ours, theirs = (re.findall(r"\[([^]]*)\]", text) for text in (cell, subscripts))
            if not any(map(constant_apart, ours, theirs)):
                return False
    return True


def constant_apart(first: str, second: str) -> bool:
    text = re.sub(r"\(long\)", "", f"({first}) - ({second})")
    if not re.fullmatch(r"[-+*\w ()]*", text):
        return False
    gap = sympy.expand(re.sub(r"\b(?=[A-Za-z_])", "v_", text))
    return bool(gap.is_Integer and gap != 0)


def same_instances(right: str, mutant: str, function: str) -> bool:
    ours, theirs = (list(Instances(code, function)) for code in (right, mutant))
    return len(ours) == len(theirs) and all(
        a == b and first.is_equal(second)
        for (a, first), (b, second) in zip(ours, theirs, strict=True)
    )


def fits(right: str, function: str, at: int, narrow: Int) -> bool:
    """Whether the variable named at this offset could have the narrow type."""
    name, line = re.match(r" (\w+)", right[at:])[1], right.count("\n", 0, at) + 1
    code = Instances(right, function)
    declared = (
        s for s in statements(code.body) if isinstance(s, Declare) and s.origin.line == line
    )
    variable = next((s.symbol for s in declared if s.symbol.name == name), None)
    for _ in code:
        pass
    if variable is None or not isinstance(variable.type, Int) or not variable.type.signed:
        return False
    for stmt, where in code.reached:
        for kind, value in code.ranges:
            where &= within(value, kind)
        parts = (part for expr in expressions(stmt) for part in walk(expr))
        sums = (p for p in parts if isinstance(p, Binary | Unary) and p.op in "+-*<<")
        needs = [
            (s, INT)
            for s in sums
            if s.op != "<" and isinstance(s.type, Int) and variable in symbols(s)
        ]
        if isinstance(stmt, Assign) and stmt.target == Var(variable):
            needs.append((stmt.value, narrow))
        if not all(where.is_subset(within(code.value(expr), kind)) for expr, kind in needs):
            return False
    return True


def within(value: isl.PwAff, kind: Int) -> isl.Set:
    low, high = (isl.PwAff(f"{{ [({end})] }}") for end in (kind.low, kind.high))
    return value.ge_set(low) & value.le_set(high)


def spelled(node: object) -> str:
    """The same for equal code from two readings, types included."""
    if isinstance(node, Symbol):
        return f"{node.name}:{spelled(node.type)}"
    if isinstance(node, tuple):
        return f"({', '.join(map(spelled, node))})"
    if not is_dataclass(node):
        return str(node)
    parts = (getattr(node, f.name) for f in fields(node) if f.name != "origin")
    return f"{type(node).__name__}{spelled(tuple(parts))}"


class Instances:
    """Each statement, with the values of the enclosing counters and parameters at which it runs.

    Loop control and the constants that hold a bound become sets. All else must be spelled alike.
    A value that is not affine is a parameter of its own, named by its spelling and its place.
    """

    def __init__(self, code: str, function: str) -> None:
        tree = tree_of(code)
        found = next(f for f in tree.functions if f.name == function)
        self.body, self.source = found.body, tree.source
        targets = (s.target for s in statements(self.body) if isinstance(s, Assign))
        self.writes = Counter(target.symbol for target in targets if isinstance(target, Var))
        self.values: dict[Symbol, isl.PwAff] = {}
        self.place = 0
        self.reached: list[tuple[Stmt, isl.Set]] = []
        integers = (p for p in found.parameters if isinstance(p.type, Int))
        self.ranges = [(p.type, parameter(p.name)) for p in integers]

    def __iter__(self) -> Iterator[tuple[str, isl.Set]]:
        return self.block(self.body, ALL)

    def block(self, block: Block, where: isl.Set) -> Iterator[tuple[str, isl.Set]]:
        for stmt in block:
            self.place += 1
            self.reached.append((stmt, where))
            match stmt:
                case Loop(
                    (Declare(counter), Assign(Var(), start) as first),
                    (
                        If(leave, (Jump(),), ()) as test,
                        *body,
                        Assign(Var(stepped), following) as last,
                    ),
                ) if (
                    stepped is counter
                    and self.writes[counter] == 2
                    and (step := step_of(following, counter))
                ):
                    at = self.values[counter] = parameter(f"counter {self.place}")
                    taken = at.sub(self.value(start)).scale_val(isl.Val(1 if step > 0 else -1))
                    on_grid = taken.nonneg_set() & taken.mod_val(isl.Val(abs(step))).zero_set()
                    # A generated test bounds the counter on one side, so it fails for good.
                    inside = (where & on_grid).subtract(self.holds(leave)).coalesce()
                    self.reached += [(first, where), (test, inside), (last, inside)]
                    yield f"loop {spelled(counter)} {step}", ALL
                    yield from self.block(tuple(body), inside)
                case Assign(Var(symbol), value) if self.is_affine_constant(symbol, value):
                    self.values[symbol] = self.value(value)
                    yield spelled(symbol if "_end" in symbol.name else stmt), ALL
                case If(condition, then, otherwise):
                    holds = self.holds(condition)
                    yield from self.block(then, where & holds)
                    yield from self.block(otherwise, where.subtract(holds))
                case Declare() | Place():
                    yield spelled(stmt), ALL
                case Opaque():
                    yield self.source[stmt.origin.start : stmt.origin.end].decode(), where
                case _ if blocks(stmt):
                    yield type(stmt).__name__, where
                    for inner in blocks(stmt):
                        yield from self.block(inner, where)
                case _:
                    yield spelled(stmt), where

    def is_affine_constant(self, symbol: Symbol, value: Expr) -> bool:
        is_integer = isinstance(symbol.type, Int) and symbol.type.signed
        return is_integer and symbol.const and self.writes[symbol] == 1 and not loads(value)

    def value(self, expr: Expr) -> isl.PwAff:
        is_signed = isinstance(expr.type, Int) and expr.type.signed
        match expr:
            case Const(int(number)):
                return isl.PwAff(f"{{ [({number})] }}")
            case Var(symbol) if symbol in self.values:
                return self.values[symbol]
            case Var(symbol) if not self.writes[symbol] and symbol.storage == "parameter":
                return parameter(symbol.name)
            case Cast(inner, Int(signed=True) as to) if isinstance(inner.type, Int) and to.holds(
                inner.type
            ):
                return self.value(inner)
            case Cast(inner, Int(signed=True) as to) if isinstance(inner.type, Int):
                # Unchanged where it fits, and elsewhere anything.
                exact = self.value(inner)
                other = parameter(f"{self.place} {spelled(expr)}")
                inside = within(exact, to)
                return exact.intersect_params(inside).union_add(
                    other.intersect_params(ALL.subtract(inside))
                )
            case Select(condition, then, otherwise):
                holds = self.holds(condition)
                chosen = self.value(then).intersect_params(holds)
                return chosen.union_add(self.value(otherwise).intersect_params(ALL.subtract(holds)))
            case Unary("-", inner) if is_signed:
                return self.value(inner).neg()
            case Binary(op, left, right) if is_signed and op in ("+", "-", "*", "/", "%"):
                a, b = self.value(left), self.value(right)
                if op in "+-" or b.is_cst() or (op == "*" and a.is_cst()):
                    return {"+": a.add, "-": a.sub, "*": a.mul, "/": a.tdiv_q, "%": a.tdiv_r}[op](b)
        return parameter(f"{self.place} {spelled(expr)}")

    def holds(self, condition: Expr) -> isl.Set:
        match condition:
            case Unary("!", inner):
                return ALL.subtract(self.holds(inner))
            case Binary("&&", left, right):
                return self.holds(left) & self.holds(right)
            case Binary("||", left, right):
                return self.holds(left) | self.holds(right)
            case Binary(op, left, right) if op in RELATIONS and isinstance(left.type, Int):
                return RELATIONS[op](self.value(left), self.value(right))
        return self.value(condition).non_zero_set()


RELATIONS = {
    "<": isl.PwAff.lt_set,
    "<=": isl.PwAff.le_set,
    ">": isl.PwAff.gt_set,
    ">=": isl.PwAff.ge_set,
    "==": isl.PwAff.eq_set,
    "!=": isl.PwAff.ne_set,
}


def step_of(following: Expr, counter: Symbol) -> int:
    match following:
        case Binary(
            "+" | "-" as op,
            Var(symbol),
            Const(int(step)) | Cast(Const(int(step))),
            Int(signed=True),
        ):
            return (step if op == "+" else -step) if symbol is counter else 0
    return 0


def loads(expr: Expr) -> bool:
    return "Index" in spelled(expr) or "Member" in spelled(expr)


def parameter(key: str) -> isl.PwAff:
    name = f"p{abs(hash(key))}"
    return isl.PwAff(f"[{name}] -> {{ [({name})] }}")
