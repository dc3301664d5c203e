"""C expressions. Their side effects are hoisted into statements that run first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from polyloop import limits
from polyloop.errors import PolyloopError
from polyloop.languages.c.emit.literals import literal
from polyloop.languages.c.read.declarations import Declarations
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.structs import copy_by_fields, is_alike_in_every_build
from polyloop.languages.c.read.syntax import first_place, is_assignment
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.expr import (
    ZERO,
    AddressOf,
    Binary,
    Call,
    Const,
    Expr,
    Index,
    Member,
    Select,
    Symbol,
    Unary,
    Var,
    Verbatim,
    converted,
    element,
    is_load,
    negation,
    root_name,
    symbols,
    walk,
)
from polyloop.tree.stmt import NOWHERE, Assign, Block, Declare, Evaluate, If, Origin, Stmt
from polyloop.tree.types import (
    INT,
    ArrayOf,
    Complex,
    Float,
    Int,
    Other,
    Pointer,
    Record,
    Type,
    pointee,
)

_LITERALS = {"INTEGER_LITERAL", "FLOATING_LITERAL", "CHARACTER_LITERAL"}


class Unsupported(PolyloopError):
    """Code that the tree cannot express. The message completes "the loop ..."."""


def _is_address(kind: Type) -> bool:
    return isinstance(kind, Pointer | ArrayOf)


class ExpressionReader:
    """`block` reads the statements of a GNU statement expression, `call` reads a call, and `fill`
    gives a new variable the values in a list.

    `alone` is the part of the present expression, if any, beside which nothing is evaluated, and
    `unused` the one whose value is dropped.
    """

    def __init__(self, unit: Unit, typical: Mapping[Cursor, int]) -> None:
        self.unit, self.macros, self._signed_wraps = unit, unit.macros, unit.flags.wraps
        self.declarations = Declarations(unit, self.without_effects, typical)
        self.block: Callable[[list[Cursor]], Block] = lambda nodes: ()
        self.call: Callable[[Cursor, Type], Expr] = lambda node, kind: ZERO
        self.fill: Callable[[Expr, Cursor], None] = lambda place, node: None
        self.lent: set[Cursor] = set()
        """The uses of `&` that went to inlined functions, which can do only what the tree shows."""
        self.beyond_text: set[int] = set()
        """The offsets of the statements whose callees use variables that they are not given."""
        self.alone: Cursor | None = None
        self.unused: Cursor | None = None
        self.origin = NOWHERE
        self._effects: list[Stmt] | None = None
        self._depth = 0

    @contextmanager
    def hoisting(self, effects: list[Stmt] | None, origin: Origin) -> Iterator[None]:
        """Append side effects to `effects`; with None, refuse them."""
        saved = self._effects, self.origin
        self._effects, self.origin = effects, origin
        try:
            yield
        finally:
            self._effects, self.origin = saved

    def hoist(self, *statements: Stmt) -> None:
        if self._effects is None:
            raise Unsupported("has a side effect in a type")
        self._effects.extend(statements)

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """Hoist the side effects only if all goes well."""
        effects: list[Stmt] = []
        with self.hoisting(effects, self.origin):
            yield
        if effects:
            self.hoist(*effects)

    def _apart(self, node: Cursor) -> tuple[Block, Expr]:
        """Read an operand that may be skipped, so that its side effects must not be hoisted."""
        effects: list[Stmt] = []
        with self.hoisting(effects, self.origin):
            result = self.value(node)
        return tuple(effects), result

    def _chosen(self, test: Expr, arms: list[tuple[Block, Expr]], kind: Type) -> Expr:
        """A variable with the value of the first arm if `test` holds, or else of the second."""
        result = Var(Symbol("chosen", kind, stands_for="?:"))
        then, otherwise = ((*effects, self._store(result, value)) for effects, value in arms)
        self.hoist(Declare(result.symbol, self.origin), If(test, then, otherwise, self.origin))
        return result

    def without_effects(self, node: Cursor) -> Expr | None:
        try:
            with self.hoisting(None, self.origin):
                return self.value(node)
        except Unsupported:
            return None

    def saved(self, value: Expr, name: str) -> Expr:
        """A variable that keeps the present value."""
        kind = Pointer(pointee(value.type)) if _is_address(value.type) else value.type
        copy = Symbol(name, kind, stands_for=root_name(value))
        self.hoist(Declare(copy, self.origin), Assign(Var(copy), value, self.origin))
        return Var(copy)

    def discard(self, node: Cursor) -> None:
        """Read an expression whose value is not used."""
        while node.kind == "PAREN_EXPR" or (
            node.kind in ("CSTYLE_CAST_EXPR", "UNARY_OPERATOR") and node.type.spelling == "void"
        ):
            node = node.children[-1]
        if node.operator == ",":
            for part in node.children:
                self.discard(part)
        elif node.kind == "StmtExpr":
            self.hoist(*self.block(node.children[0].children))
        elif node.operator == "=" and node.type_kind == "RECORD":
            target = self.value(node.children[0])
            self.copy(target, node.children[1], is_whole=isinstance(target, Var))
        elif node.kind == "CONDITIONAL_OPERATOR" and node.type.spelling == "void":
            test, then, otherwise = node.children
            self.hoist(
                If(self.value(test), self.block([then]), self.block([otherwise]), self.origin)
            )
        elif is_assignment(node):
            self.hoist(self._assignment(node, is_statement=True))
        else:
            self.unused = node
            if not isinstance(value := self.whole(node), Const | Var):
                self.hoist(Evaluate(value, self.origin))

    def copy(
        self, target: Expr, source: Cursor, is_whole: bool = True, is_new: bool = False
    ) -> None:
        """Of a struct. A source that `is_whole` is no operand. Nothing leads to a new target."""
        if is_whole and not self._depth:
            self.alone = source.stripped()
        place = self.operand(source)
        _refuse_calls(target, place)
        is_alike = place.type == target.type and is_alike_in_every_build(source.type, self.macros)
        if not (pairs := is_alike and copy_by_fields(target, place, is_new)):
            raise Unsupported(f"assigns a whole {_describe(target.type)}")
        self.hoist(*(Assign(*pair, self.origin) for pair in pairs))

    def operand(self, node: Cursor) -> Expr:
        """Its value; or for a struct, a place that holds it."""
        if node.type_kind != "RECORD":
            return self.value(node)
        node, kind = node.stripped(), self.declarations.type(node.type)
        if node.kind not in ("COMPOUND_LITERAL_EXPR", "CONDITIONAL_OPERATOR"):
            return self.value(node)
        result = Var(Symbol("value", kind))
        self.hoist(Declare(result.symbol, self.origin))
        with self._deeper():
            if node.kind == "COMPOUND_LITERAL_EXPR":
                self.fill(result, node.children[-1])
                return result
            test, arms = self.value(node.children[0]), [list[Stmt](), list[Stmt]()]
            for effects, arm in zip(arms, node.children[1:], strict=True):
                with self.hoisting(effects, self.origin):
                    self.copy(result, arm, is_new=True)
        self.hoist(If(test, tuple(arms[0]), tuple(arms[1]), self.origin))
        return result

    def _assignment(self, node: Cursor, is_statement: bool = False) -> Assign:
        op, target = str(node.operator), self.value(node.children[0])
        _refuse_calls(target)
        if op == "=":
            read = self.whole if is_statement and isinstance(target, Var) else self.value
            return self._store(target, read(node.children[1]))
        promoted = INT if isinstance(target.type, Int) and target.type.bits < 32 else target.type
        if node.kind == "UNARY_OPERATOR":
            op, kind = op[1], promoted
            amount: Expr = Const(1, kind if isinstance(kind, Int) else INT)
            if isinstance(kind, Float):
                amount = converted(amount, kind, implicit=True)
        else:
            op, amount = op[:-1], self.value(node.children[1])
            kind = promoted if op in ("<<", ">>") or _is_address(target.type) else amount.type
        if isinstance(target.type, Complex) or isinstance(amount.type, Complex):
            # A real operand stays real, and C converts the rest by itself.
            return self._store(target, Binary(op, target, amount, Complex("_Complex", 0)))
        left = converted(target, kind, implicit=True)
        return self._store(target, Binary(op, left, amount, kind, self._wraps(kind)))

    def assign(self, target: Expr, value: Expr) -> None:
        self.hoist(self._store(target, value))

    def _store(self, target: Expr, value: Expr) -> Assign:
        if type(target.type) in (Record, Other, ArrayOf):
            raise Unsupported(f"assigns a whole {_describe(target.type)}")
        if not _is_address(value.type) or not _is_address(target.type):
            value = converted(value, target.type, implicit=True)
        return Assign(target, value, self.origin)

    def _wraps(self, kind: Type) -> bool:
        return isinstance(kind, Int) and (self._signed_wraps or not kind.signed)

    def whole(self, node: Cursor) -> Expr:
        """The value of an expression that is no operand of another."""
        if not self._depth:
            self.alone = node.stripped()
        return self.value(node)

    @contextmanager
    def in_callee(self) -> Iterator[None]:
        """Within this, expressions are no operands of the present one."""
        depth, self._depth = self._depth, 0
        try:
            with self.declarations.afresh():
                yield
        finally:
            self._depth = depth

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        try:
            if self._depth > limits.EXPRESSION_DEPTH:
                raise Unsupported(f"has an expression over {limits.EXPRESSION_DEPTH} levels deep")
            yield
        finally:
            self._depth -= 1

    def value(self, node: Cursor) -> Expr:
        with self._deeper():
            if node.type.get_canonical().is_volatile_qualified():
                raise Unsupported("accesses a volatile object, whose order is observable")
            return self._value(node)

    def _value(self, node: Cursor) -> Expr:
        kind = self.declarations.type(node.type)
        if node.kind in _LITERALS or node.kind == "PAREN_EXPR":
            named = self.macros.constant(node) if isinstance(kind, Int | Float) else None
            if named:
                return Const(named[1], kind, named[0])
        match node.kind, node.children:
            case "PAREN_EXPR", [inner]:
                return self.value(inner)
            case form, _ if form in _LITERALS:
                return self._literal(node, kind)
            case "IMAGINARY_LITERAL", [inner]:
                part = self._literal(inner, self.declarations.type(inner.type))
                return Verbatim(
                    f"(__extension__ {literal(part)}i)",
                    kind,
                )
            case "CXX_UNARY_EXPR", _:
                return self._size(node, kind)
            case "DECL_REF_EXPR", _:
                return self._name(node, kind)
            case form, [*_, inner] if form == "CSTYLE_CAST_EXPR" or node.is_implicit:
                return self._conversion(node, inner, kind)
            case "ARRAY_SUBSCRIPT_EXPR", [first, second]:
                return self._element(self.value(first), self.value(second))
            case "MEMBER_REF_EXPR", [base]:
                return self._member(node, self.operand(base))
            case "CONDITIONAL_OPERATOR", [condition, then, otherwise]:
                test = self.value(condition)
                arms = [self._apart(arm) for arm in (then, otherwise)]
                if any(effects for effects, _ in arms):
                    return self._chosen(test, arms, kind)
                return Select(test, arms[0][1], arms[1][1], kind)
            case "CALL_EXPR", _:
                return self.call(node, kind)
            case "StmtExpr", [body] if body.children and body.children[-1].is_expression:
                return self._last_value(body.children)
        if node.operator:
            return self._operation(node, node.operator, kind)
        if node.kind == "UNEXPOSED_EXPR":
            raise Unsupported("has `va_arg`, `a ?: b` or another built-in expression")
        raise Unsupported(f"has a {node.kind.lower().replace('_', ' ')}, which is not modelled")

    def _last_value(self, nodes: list[Cursor]) -> Expr:
        """Of a statement expression. It is read at once, before another operand can change it."""
        first = self.block(nodes[:-1])
        self.hoist(*first)
        last, value = self._apart(nodes[-1])
        self.hoist(*last)
        own = {stmt.symbol for stmt in first if isinstance(stmt, Declare)}
        is_own = own.issuperset(symbols(value)) and not any(map(is_load, walk(value)))
        if is_own or not (first or last):
            return value
        if type(value.type) in (Record, Other):
            raise Unsupported(f"uses a whole {_describe(value.type)} as a value")
        return self.saved(value, "value")

    def _literal(self, node: Cursor, kind: Type) -> Const:
        value = node.evaluate()
        if isinstance(kind, Float) and kind.bits > 64:
            raise Unsupported("has a `long double` constant")
        if not isinstance(value, int | float):
            raise Unsupported("has a constant of a type that is not modelled")
        return Const(value, kind)

    def _size(self, node: Cursor, kind: Type) -> Expr:
        """`sizeof`, kept by name where new code can name its operand. Pins hold the others."""
        value = node.evaluate()
        if not isinstance(value, int):
            raise Unsupported("takes the size of a variable-length array")
        for inner in node.children[-1:]:
            is_scalar = isinstance(self.declarations.type(inner.type), Int | Float | Pointer)
            if not is_scalar and inner.type.get_size() == value:
                if not (found := first_place(inner)):
                    raise Unsupported("takes the size of something that has no name")
                root, is_in_callee = found[0], self.declarations.is_in_callee
                is_local = root.kind == "VAR_DECL" or (root.kind == "PARM_DECL" and is_in_callee)
                if root.lives_forever or not is_local:
                    return Const(value, kind, f"sizeof({found[1]})")
        return Const(value, kind)

    def _name(self, node: Cursor, kind: Type) -> Expr:
        declaration = node.referenced
        if declaration is None or declaration.kind == "FUNCTION_DECL":
            raise Unsupported(f"uses the function `{node.name}` as a value")
        if declaration.kind == "ENUM_CONSTANT_DECL":
            return Const(declaration.cursor.enum_value, kind, node.name)
        symbol = self.declarations.symbol(declaration)
        constant = symbol.const and symbol.storage == "global" and isinstance(kind, Int)
        if constant and isinstance(value := node.evaluate(), int):
            # The caller may hide the name, which is needed only if another build can differ.
            definition = declaration.definition or declaration
            is_number = self.declarations.is_in_callee and self.macros.is_plain(definition)
            return Const(value, kind, None if is_number else node.name)
        return Var(symbol)

    def _conversion(self, node: Cursor, inner: Cursor, kind: Type) -> Expr:
        operand, implicit = self.value(inner), node.kind == "UNEXPOSED_EXPR"
        if implicit and _is_address(kind) and _is_address(operand.type):
            same = self.declarations.type(inner.type)
            if _is_address(same) and pointee(same) == pointee(kind):
                return operand
        if type(kind) in (Other, Record):
            raise Unsupported(f"uses a whole {_describe(kind)} as a value")
        if (
            isinstance(kind, Pointer)
            and isinstance(kind.target, ArrayOf)
            and not kind.target.extent
        ):
            raise Unsupported("casts to a pointer to rows of run-time length; cast before the loop")
        return converted(operand, kind, implicit)

    def _element(self, base: Expr, index: Expr) -> Index:
        base, index = (index, base) if _is_address(index.type) else (base, index)
        if not _is_address(base.type):
            raise Unsupported(f"subscripts a {_describe(base.type)}")
        return element(base, index)

    def _member(self, node: Cursor, base: Expr) -> Expr:
        base = element(base) if _is_address(base.type) else base
        declaration = node.referenced
        assert declaration
        if (
            not isinstance(base.type, Record)
            or declaration.cursor.semantic_parent.is_anonymous_record_decl()
        ):
            raise Unsupported("accesses a union or an anonymous struct")
        field = self.declarations.field(declaration)
        if type(field.type) is Other:
            raise Unsupported(f"accesses the {field.type.name} `{field.name}`")
        return Member(base, field.name, field.offset, field.type)

    def _operation(self, node: Cursor, op: str, kind: Type) -> Expr:
        if op == ",":
            self.discard(node.children[0])
            return self.value(node.children[1])
        if is_assignment(node):
            store = self._assignment(node)
            if op in ("x++", "x--"):
                name = f"{store.target.symbol.name}_" if isinstance(store.target, Var) else ""
                before = self.saved(store.target, f"{name}before")
                self.hoist(store)
                return before
            if any(isinstance(part, Index) for part in list(walk(store.target))[1:]):
                # The store might change the cells that its own subscripts read.
                result = self.saved(store.value, "stored")
                self.hoist(Assign(store.target, result, self.origin))
                return result
            self.hoist(store)
            return store.target
        if type(kind) is Other:
            raise Unsupported(f"computes with `{kind.name}`")
        left = self.value(node.children[0])
        if node.kind == "UNARY_OPERATOR":
            match op:
                case "+":
                    return left
                case "*":
                    return element(left)
                case "&":
                    return AddressOf(left, Pointer(left.type))
            return Unary(op, left, kind, self._wraps(kind))
        if op in ("&&", "||"):
            return self._logical(op, left, node.children[1])
        right = self.value(node.children[1])
        if _is_address(kind):
            left, right = (left, right) if _is_address(left.type) else (right, left)
            kind = Pointer(pointee(left.type))
        return Binary(op, left, right, kind, self._wraps(kind))

    def _logical(self, op: str, left: Expr, node: Cursor) -> Expr:
        effects, right = self._apart(node)
        if not effects:
            return Binary(op, left, right, INT, self._wraps(INT))
        truth = Unary("!", Unary("!", right, INT), INT)
        arms: list[tuple[Block, Expr]] = [(effects, truth), ((), Const(int(op == "||"), INT))]
        return self._chosen(left if op == "&&" else negation(left), arms, INT)


def _refuse_calls(*places: Expr) -> None:
    """The tree names these places more than once."""
    for part in (part for place in places for part in walk(place)):
        if isinstance(part, Call) and part.obstacle:
            raise Unsupported(part.obstacle)


def _describe(kind: Type) -> str:
    return f"`{kind.name}`" if isinstance(kind, Int | Float | Record | Other) else "array"
