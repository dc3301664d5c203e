"""Whether the statements of a new nest, as clang reads them, are the ones that were meant.

Braces are passed over, since all that they decide is which declaration a name is bound to.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from polyloop.languages.c.check.expressions import Expressions, peeled
from polyloop.languages.c.check.names import Differs, Names
from polyloop.languages.c.check.values import essential, shape_of
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.syntax import parameters_of
from polyloop.languages.c.read.text import words_of
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Bytes,
    Call,
    Const,
    Expr,
    SizeOf,
    Symbol,
    Var,
    Verbatim,
)
from polyloop.tree.kernel import Routine
from polyloop.tree.slices import Dealt, Team
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    For,
    If,
    Jump,
    Let,
    Loop,
    Original,
    Return,
    Scop,
    Stmt,
    assigned,
    statements,
)
from polyloop.tree.types import INT, VOID, ArrayOf, Pointer, Type, arrays_in


def flattened(nodes: Iterable[Cursor]) -> Iterator[Cursor]:
    """Without braces, empty statements and hints."""
    for node in nodes:
        if node.kind in ("COMPOUND_STMT", "NULL_STMT", "UNEXPOSED_STMT"):
            yield from flattened(child for child in node.children if "ATTR" not in child.kind)
        else:
            yield node


class Statements:
    """For the code that replaces `region`, in a function of this `result`.

    `original` checks the nest as it was, which it takes from the front of the statements left.
    A kernel has none.
    """

    def __init__(
        self,
        source: bytes,
        region: Loop | Scop,
        result: Type,
        names: Names,
        expressions: Expressions,
        original: Callable[[Original, deque[Cursor]], None] | None,
    ) -> None:
        self._source, self._result, self._original = source, result, original
        self._names, self._expressions, self._check = names, expressions, expressions.check
        self._exits = {stmt.target for stmt in statements([region]) if isinstance(stmt, Jump)}
        self._loops = 0

    def routine(self, routine: Routine, node: Cursor) -> None:
        declared = parameters_of(node)
        if len(declared) != len(routine.parameters):
            raise Differs("the kernel has other parameters", node)
        for meant, own in zip(routine.parameters, declared, strict=True):
            if self._expressions.shape(own) != shape_of(meant.type):
                raise Differs(f"`{own.name}` has another type", own)
            if own.type.is_restrict_qualified() and not meant.is_apart:
                raise Differs(f"`{own.name}` may overlap another pointer", own)
            # libclang lists the extents innermost first.
            written = [child for child in reversed(own.children) if child.is_expression]
            extents = [array.extent for array in arrays_in(meant.type) if array.extent]
            if len(written) != len(extents):
                raise Differs(f"`{own.name}` has other rows", own)
            for extent, part in zip(extents, written, strict=True):
                self._check(extent, part, only_value=True)
            assert own.referenced
            self._names.bound[meant.symbol] = own.referenced
        self.block(routine.body, node.children[-1])

    def block(self, block: Block, node: Cursor) -> None:
        left = deque(flattened([node]))
        try:
            for stmt in block:
                self._statement(stmt, left)
        except IndexError:
            raise Differs("a statement is missing", node) from None
        if left:
            raise Differs("there is a statement too many", left[0])

    def _statement(self, stmt: Stmt, left: deque[Cursor]) -> None:
        if isinstance(stmt, Team):
            self._pragma(stmt.lines, left[0])
        if isinstance(stmt, Let):
            return self._let(stmt, left)
        if isinstance(stmt, For):
            return self._loop(stmt, left)
        if isinstance(stmt, Original) and self._original:
            return self._original(stmt, left)
        node = left.popleft()
        match stmt, node.kind, node.children:
            case Assign(target, value), _, _:
                self._assignment(target, value, node)
            case Evaluate(Verbatim()), "DECL_STMT", [name] if name.kind == "TYPEDEF_DECL":
                pass
            case Evaluate(value), _, _:
                self._check(value, node, then=VOID)
            case If(condition, then, otherwise), "IF_STMT", [test, first, *second] if bool(
                second
            ) == bool(otherwise):
                self._check(condition, test, only_value=True)
                for arm, part in zip((then, otherwise), (first, *second), strict=False):
                    self.block(arm, part)
            case Jump(label), "BREAK_STMT" | "CONTINUE_STMT" | "GOTO_STMT" as form, named:
                spelling = " ".join([form[:-5].lower(), *(part.name for part in named)])
                is_caught = self._loops and not named and label in self._exits
                if spelling != label.spelling or is_caught:
                    raise Differs("a jump leads elsewhere", node)
            case Return(None), "RETURN_STMT", []:
                pass
            case Return(Expr() as value), "RETURN_STMT", [part]:
                self._check(value, part, then=self._result)
            case _:
                raise Differs("a statement has another form", node)
        return None

    def _assignment(self, target: Expr, value: Expr, node: Cursor) -> None:
        if isinstance(target, Bytes):
            is_copy = isinstance(value, Bytes)
            to, source = (AddressOf(place, Pointer(place.type)) for place in (target, value))
            name = "__builtin_memmove" if is_copy else "__builtin_memset"
            arguments = to, source if is_copy else Const(0, INT), SizeOf(target)
            return self._check(Call(name, arguments, Pointer(VOID)), node)
        if node.operator == "=":
            self._check(target, node.children[0])
            return self._check(value, node.children[1], then=target.type)
        whole, types = peeled(value)
        if not (isinstance(whole, Binary) and node.operator == f"{whole.op}="):
            raise Differs("an assignment has another form", node)
        own, kind = shape_of(target.type), shape_of(whole.type)
        if essential([*types, own], False) != essential([kind, own], False):
            raise Differs("a value has another type", node)
        self._check(target, node.children[0])
        self._check(whole.left, node.children[0], then=whole.type)
        self._expressions.modulus(whole, self._expressions.shape(node.children[1]), node)
        return self._expressions.right_operand(whole, whole.right, node.children[1], None)

    def _declared(self, symbol: Symbol, node: Cursor) -> Cursor:
        """The variable that the statement declares."""
        variable = node.children[-1] if node.kind == "DECL_STMT" else node
        if variable.kind != "VAR_DECL" or variable.lives_forever:
            raise Differs(f"`{symbol.name}` is not declared", node)
        kind, ctype = symbol.type, variable.type.get_canonical()
        while isinstance(kind, ArrayOf) and isinstance(kind.extent, Const):
            if ctype.kind.name != "CONSTANTARRAY" or ctype.element_count != kind.extent.value:
                raise Differs(f"`{symbol.name}` has another length", node)
            kind, ctype = kind.element, ctype.element_type
        if self._expressions.shape(variable) != shape_of(symbol.type):
            raise Differs(f"`{symbol.name}` has another type", node)
        assert variable.referenced
        return variable.referenced

    def _let(self, let: Let, left: deque[Cursor]) -> None:
        outer = self._names.bound
        self._names.bound = bound = dict(outer)
        for symbol, value in let.bindings:
            if self._is_shared(symbol, value, let):
                assert isinstance(value, Var)
                bound[symbol] = bound.get(value.symbol, value.symbol)
                continue
            variable = self._declared(symbol, node := left.popleft())
            first = variable.initializer
            if (first is None) != (value is None):
                raise Differs(f"`{symbol.name}` starts with another value", node)
            if first and value and first.kind != "INIT_LIST_EXPR":
                self._check(value, first, then=symbol.type)
            bound[symbol] = variable
        for stmt in let.body:
            self._statement(stmt, left)
        self._names.bound = outer

    def _is_shared(self, symbol: Symbol, value: Expr | None, let: Let) -> bool:
        """Whether a variable of the same name can stand for it, since neither changes."""
        if not (isinstance(value, Var) and value.type == symbol.type):
            return False
        is_namesake = self._names.bound.get(value.symbol, value.symbol).name == symbol.name
        return is_namesake and {symbol, value.symbol}.isdisjoint(assigned(let.body))

    def _loop(self, loop: For, left: deque[Cursor]) -> None:
        node, outer = left.popleft(), self._names.bound
        if loop.step:
            # C89 declares the counter before the loop.
            declaration, node = (node, left.popleft()) if node.kind == "DECL_STMT" else (None, node)
            if node.kind != "FOR_STMT" or len(node.children) != 4:
                raise Differs("a loop has another form", node)
            first, test, advance, body = node.children
            counter = self._declared(loop.counter, declaration or first)
            start = (first if declaration else counter).children[-1]
            self._check(loop.start, start, then=loop.counter.type)
            self._names.bound = outer | {loop.counter: counter}
            if declaration:
                self._check(Var(loop.counter), first.children[0])
            self._advance(loop, advance)
        elif node.kind == "WHILE_STMT":
            test, body = node.children
        else:
            raise Differs("a loop has another form", node)
        self._check(loop.test, test, only_value=True)
        if isinstance(loop, Dealt):
            self._pragma(loop.lines, node)
        if loop.threads:
            self._clauses(loop, node)
        self._loops += 1
        self.block(loop.body, body)
        self._loops -= 1
        self._names.bound = outer

    def _advance(self, loop: For, node: Cursor) -> None:
        counter, op = Var(loop.counter), node.operator or ""
        amount = node.children[1].evaluate() if op in ("+=", "-=") else 1
        step = {"x++": 1, "+=": amount, "x--": -1, "-=": isinstance(amount, int) and -amount}
        if step.get(op) != loop.step:
            raise Differs("a loop has another step", node)
        self._check(counter, node.children[0])

    def _pragma(self, lines: tuple[str, ...], node: Cursor) -> None:
        """The lines stand before the loop, or before the braces that start with the statement."""
        before, meant = self._source[: node.start].rstrip(b"{ \t\r\n"), "".join(lines)
        written = b"".join(before.split()).decode(errors="surrogateescape")
        if not written.endswith("".join(meant.split())):
            raise Differs("a pragma is missing", node)

    def _clauses(self, loop: For, node: Cursor) -> None:
        """libclang does not show OpenMP, so the pragma is read as text."""
        pragma = self._source[: node.start].rpartition(b"#pragma omp")[2].partition(b"\n")[0]
        named = set(words_of(pragma.decode(errors="surrogateescape")))
        for symbol in loop.private:
            if (own := self._names.bound.get(symbol)) is None or own.name not in named:
                raise Differs(f"the threads share `{symbol.name}`", node)
