"""Which functions touch no memory, so that calls to them may be reordered."""

from __future__ import annotations

from polyloop import limits
from polyloop.read.c.libclang import Node
from polyloop.read.c.macros import Macros

_MATH = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2
    expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp llrint llround log log10 log1p log2
    logb lrint lround nearbyint nextafter pow remainder rint round scalbn sin sinh sqrt tan tanh
    tgamma trunc huge_val inf"""
_BITS = "clz ctz popcount parity ffs"
LIBRARY = (
    {name + suffix for name in _MATH.split() for suffix in ("", "f", "l")}
    | {name + suffix for name in _BITS.split() for suffix in ("", "l", "ll")}
    | {"abs", "labs", "llabs", "isnan", "isinf", "isinf_sign", "isfinite", "signbit", "expect"}
)
# No subscript, field, assembly or attribute is among these.
_HARMLESS = {
    "PARM_DECL", "VAR_DECL", "TYPE_REF", "COMPOUND_STMT", "DECL_STMT", "NULL_STMT", "IF_STMT",
    "SWITCH_STMT", "CASE_STMT", "DEFAULT_STMT", "FOR_STMT", "WHILE_STMT", "DO_STMT", "BREAK_STMT",
    "CONTINUE_STMT", "RETURN_STMT", "INTEGER_LITERAL", "FLOATING_LITERAL", "CHARACTER_LITERAL",
    "PAREN_EXPR", "UNEXPOSED_EXPR", "CSTYLE_CAST_EXPR", "UNARY_OPERATOR", "BINARY_OPERATOR",
    "COMPOUND_ASSIGNMENT_OPERATOR", "CONDITIONAL_OPERATOR", "DECL_REF_EXPR", "CALL_EXPR",
}  # fmt: skip


def is_from_library(function: Node) -> bool:
    definition = function.definition
    is_listed = function.name.removeprefix("__builtin_") in LIBRARY
    return is_listed and (definition is None or definition.is_system)


class Purity:
    def __init__(self, macros: Macros) -> None:
        self._macros = macros
        self._known: dict[Node, bool] = {}

    def holds(self, function: Node, depth: int = 0) -> bool:
        """Whether, in every build, the function only computes on numbers of its own."""
        if is_from_library(function):
            return True
        # Later stages know the library's functions by name.
        if function.name in LIBRARY:
            return False
        if any(child.kind == "CONST_ATTR" for child in function.children):
            return True
        definition = function.definition
        if definition is None or depth > limits.CALL_DEPTH:
            return False
        if definition not in self._known:
            self._known[definition] = False
            self._known[definition] = self._is_fixed(definition) and self._computes_only(
                definition.children[-1], depth
            )
        return self._known[definition]

    def _is_fixed(self, function: Node) -> bool:
        macros = self._macros
        changeable = macros.to_pin(function.file, function.start, macros.end(function), -1)
        return not (function.has_attribute or changeable or macros.can_change(function))

    def _computes_only(self, body: Node, depth: int) -> bool:
        pending = [body]
        while pending:
            node = pending.pop()
            if node.kind == "CALL_EXPR":
                callee = node.children[0].stripped().referenced
                if not (callee and callee.kind == "FUNCTION_DECL"):
                    return False
                if not self.holds(callee, depth + 1):
                    return False
            elif not _is_harmless(node):
                return False
            pending += node.children[node.kind == "CALL_EXPR" :]
        return True


def _is_harmless(node: Node) -> bool:
    kind = node.type.get_canonical()
    if node.kind not in _HARMLESS or kind.kind.name == "POINTER" or kind.is_volatile_qualified():
        return False
    variable = node.referenced if node.kind == "DECL_REF_EXPR" else None
    return not (variable and variable.lives_forever) or kind.is_const_qualified()
