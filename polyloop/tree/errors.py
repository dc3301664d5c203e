"""What the functions of `<math.h>` may leave in `errno`."""

from __future__ import annotations

from polyloop.tree.expr import Binary, Call, Cast, Const, Expr, Index, operands, walk
from polyloop.tree.stmt import Block, all_expressions
from polyloop.tree.types import INT, Float, Pointer

DOMAIN, RANGE = frozenset({"EDOM"}), frozenset({"ERANGE"})

ERRNO = Index(Call("POLYLOOP_ERRNO", (), Pointer(INT)), Const(0, INT), INT)
"""The variable itself, in new code."""

# The errors that POSIX requires of each, or that glibc reports.
_REAL = {
    "acos acosh asin cos fmod ilogb llrint llround lrint lround remainder sin sqrt tan": DOMAIN,
    "atan2 cosh erfc exp exp2 expm1 fdim hypot ldexp logb nextafter scalbn sinh": RANGE,
    "atanh fma log log10 log1p log2 pow tgamma": DOMAIN | RANGE,
    "asinh atan cbrt erf tanh": frozenset[str](),
}
REAL = {name: errors for names, errors in _REAL.items() for name in names.split()}
EXACT = ("ceil", "copysign", "fabs", "floor", "fmax", "fmin", "nearbyint", "rint", "round", "trunc")
"""Those that never fail."""
_COMPLEX = "cabs carg ccos ccosh cexp clog cpow csin csinh csqrt ctan ctanh"
COMPLEX = dict.fromkeys(_COMPLEX.split(), DOMAIN | RANGE)
_ALL = {name + suffix: e for name, e in (REAL | COMPLEX).items() for suffix in ("", "f", "l")}
_NEED_NO_SIGN = ("sqrt", "log", "pow")


def errors_of(name: str, first: Expr | None = None) -> frozenset[str]:
    """Those of a call to the standard function, given its `first` argument."""
    is_signed = first is None or not _is_never_negative(first)
    errors = _ALL.get(name, frozenset())
    return errors if is_signed or not name.startswith(_NEED_NO_SIGN) else errors - DOMAIN


def errors_in(block: Block) -> frozenset[str]:
    parts = (part for expr in all_expressions(block) for part in walk(expr))
    return frozenset().union(*(part.errors for part in parts if isinstance(part, Call)))


def needs_order(block: Block, repeated: Block = ()) -> bool:
    """Whether `errno` could differ if each call were made for several runs of the block in turn.

    It could not if calls fail in only one way, or if there is one, which is not in `repeated` code.
    """

    def calls(expr: Expr) -> int:
        if isinstance(expr, Call) and expr.meaning:
            return calls(expr.meaning)
        # A function of the user's may make any number of them, but always in its own order.
        return (isinstance(expr, Call) and bool(expr.errors)) + sum(map(calls, operands(expr)))

    is_single = sum(map(calls, all_expressions(block))) == 1 and not errors_in(repeated)
    return len(errors_in(block)) > 1 and not is_single


def _is_never_negative(expr: Expr) -> bool:
    """In any build. A value that is no number sets no error either."""
    match expr:
        case Const(value, name=None):
            return value >= 0
        case Cast(operand, Float()):
            return _is_never_negative(operand)
        case Binary("+" | "*" as op, left, right, Float()):
            return (op == "*" and left == right) or all(map(_is_never_negative, (left, right)))
        case Call(name, meaning=None):
            return name in ("fabs", "fabsf", "exp", "expf")
    return False
