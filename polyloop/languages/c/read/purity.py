"""Which functions touch no memory, so that calls to them may be reordered."""

from __future__ import annotations

import re
from collections.abc import Sequence

from polyloop import limits
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.text import within
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.errors import COMPLEX, EXACT, REAL, errors_of
from polyloop.tree.expr import Expr
from polyloop.tree.threads import QUERIES


def _family(names: str, suffixes: Sequence[str], kinds: Sequence[str]) -> dict[str, str]:
    pairs = list(zip(suffixes, kinds, strict=True))
    return {name + suffix: kind for name in names.split() for suffix, kind in pairs}


_FLOATS = ("", "f", "l"), ("DOUBLE", "FLOAT", "LONGDOUBLE")
_INTEGERS = ("", "l", "ll"), ("INT", "LONG", "LONGLONG")
_COMPLEX = ("", "f", "l"), ("COMPLEX",) * 3
_SETS_ERRNO = _family(" ".join(REAL), *_FLOATS)
_SETS_ERRNO |= _family(" ".join(COMPLEX), *_COMPLEX)
# Each standard function, with the type of its first parameter.
_STANDARD = _SETS_ERRNO | _family(" ".join(EXACT), *_FLOATS) | _family("ffs", *_INTEGERS)
_STANDARD |= _family("cimag conj creal", *_COMPLEX)
_STANDARD |= {"abs": "INT", "labs": "LONG", "llabs": "LONGLONG"}
_STANDARD |= dict.fromkeys(("memset", "memcpy", "memmove"), "POINTER")
# These are known only with the prefix `__builtin_`.
_BUILTIN = {
    *_family("huge_val inf", *_FLOATS), *_family("clz ctz popcount parity", *_INTEGERS),
    "isnan", "isinf", "isinf_sign", "isfinite", "signbit", "expect", "prefetch",
}  # fmt: skip
# No subscript, field, assembly or attribute is among these.
_HARMLESS = {
    "PARM_DECL", "VAR_DECL", "TYPE_REF", "COMPOUND_STMT", "DECL_STMT", "NULL_STMT", "IF_STMT",
    "SWITCH_STMT", "CASE_STMT", "DEFAULT_STMT", "FOR_STMT", "WHILE_STMT", "DO_STMT", "BREAK_STMT",
    "CONTINUE_STMT", "RETURN_STMT", "INTEGER_LITERAL", "FLOATING_LITERAL", "CHARACTER_LITERAL",
    "PAREN_EXPR", "UNEXPOSED_EXPR", "CSTYLE_CAST_EXPR", "UNARY_OPERATOR", "BINARY_OPERATOR",
    "COMPOUND_ASSIGNMENT_OPERATOR", "CONDITIONAL_OPERATOR", "DECL_REF_EXPR", "CALL_EXPR",
}  # fmt: skip
_ON_ARITHMETIC = re.compile(r"pragma (STDC|clang fp|float_control|GCC (optimize|\w+_options))\b")


def has_pragma(function: Cursor, unit: Unit) -> bool:
    """Whether its body holds one, which may synchronise threads or govern its arithmetic."""
    body = function.definition
    return bool(body and unit.pragmas.inside(body.file, body.start, unit.macros.end(body)))


def computes_alike(callee: Cursor, caller: Cursor, unit: Unit) -> bool:
    """Whether the pragmas in force are the same for both, so that code can move between them."""
    macros = unit.macros
    first, last = sorted((macros.reached_at(callee), caller.start))
    last = macros.end(caller) if last == caller.start else last
    between = list(unit.pragmas.inside(unit.file, first, last))
    if callee.file != unit.file or any(
        directive.name == "include" for directive in within(unit.text.directives, first, last)
    ):
        for file in macros.texts.keys() - {unit.file}:
            between += unit.pragmas.inside(file, 0, limits.FILE_BYTES)
    return not any(_ON_ARITHMETIC.match(" ".join(pragma.words)) for pragma in between)


class Purity:
    def __init__(self, unit: Unit) -> None:
        self._unit, self._macros = unit, unit.macros
        self._known: dict[Cursor, bool] = {}
        self._errors: dict[Cursor, frozenset[str]] = {}

    def library_name(self, function: Cursor) -> str | None:
        """The name of the standard function or built-in that it is, if that one is known."""
        name, definition = function.name.removeprefix("__builtin_"), function.definition
        if name != function.name:
            return name if name in _STANDARD or name in _BUILTIN else None
        if name not in _STANDARD or (definition and not definition.is_system):
            return None
        if function.is_system:
            return name
        # A function of the user's may have a standard name, in a file that lacks that header.
        kind = function.type.get_canonical()
        parameters = kind.argument_types() if kind.kind.name == "FUNCTIONPROTO" else []
        first = [parameter.kind.name for parameter in parameters][:1]
        is_standard = first == [_STANDARD[name]] and self._unit.flags.has_builtin(name)
        return name if is_standard and not self._unit.mark_on(function) else None

    def only_reads(self, function: Cursor) -> bool:
        """Whether it is declared `pure` or `const` in every build."""
        is_said = any(child.kind in ("PURE_ATTR", "CONST_ATTR") for child in function.children)
        is_said &= not has_pragma(function, self._unit)
        return is_said and not self._macros.is_conditional(function, -1)

    def is_query(self, function: Cursor) -> bool:
        return function.name in QUERIES and not function.definition

    def sets_errno(self, function: Cursor) -> bool:
        """Whether it may do so, in a file where any pointer could lead to `errno`."""
        return self.library_name(function) in _SETS_ERRNO and self._unit.points_to_errno

    def errors(self, function: Cursor, first: Expr | None = None) -> frozenset[str]:
        """What a pure function may leave in `errno`, given its `first` argument."""
        if name := self.library_name(function):
            return errors_of(name, first) if self._unit.has_math_errno else frozenset()
        if function not in self._errors:
            self._errors[function] = frozenset()
            parts = function.definition.descendants() if function.definition else ()
            callees = (part.referenced for part in parts if part.kind == "CALL_EXPR")
            self._errors[function] = frozenset().union(*map(self.errors, filter(None, callees)))
        return self._errors[function]

    def holds(self, function: Cursor, depth: int = 0) -> bool:
        """Whether, in every build, the function only computes on numbers of its own."""
        if name := self.library_name(function):
            return _STANDARD.get(name) != "POINTER" and not self.sets_errno(function)
        # Later stages know the library's functions by name.
        if function.name in _STANDARD or has_pragma(function, self._unit):
            return False
        if any(child.kind == "CONST_ATTR" for child in function.children):
            return not self._macros.is_conditional(function, -1)
        definition = function.definition
        if definition is None or depth > limits.CALL_DEPTH:
            return False
        if definition not in self._known:
            self._known[definition] = False
            self._known[definition] = self._is_fixed(definition) and self._computes_only(
                definition.children[-1], depth
            )
        return self._known[definition]

    def _is_fixed(self, function: Cursor) -> bool:
        return not (self._unit.mark_on(function) or self._macros.is_conditional(function, -1))

    def _computes_only(self, body: Cursor, depth: int) -> bool:
        pending = [body]
        while pending:
            node = pending.pop()
            if node.kind == "CALL_EXPR":
                if not (node.callee and self.holds(node.callee, depth + 1)):
                    return False
            elif not _is_harmless(node):
                return False
            pending += node.children[node.kind == "CALL_EXPR" :]
        return True


def _is_harmless(node: Cursor) -> bool:
    kind = node.type.get_canonical()
    if node.kind not in _HARMLESS or kind.kind.name == "POINTER" or kind.is_volatile_qualified():
        return False
    variable = node.referenced if node.kind == "DECL_REF_EXPR" else None
    return not (variable and variable.lives_forever) or kind.is_const_qualified()
