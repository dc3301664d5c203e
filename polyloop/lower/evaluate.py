"""Affine values and sets as expressions, by way of isl's expression builder."""

from __future__ import annotations

import islpy as isl

from polyloop.lower.arithmetic import LinearSum, Scope, as_type
from polyloop.nest.model import Affine
from polyloop.tree.expr import Cast, Expr, Fitting, rewrite
from polyloop.tree.types import Int


class Evaluator:
    """Builds expressions that need to be right only where `context` holds."""

    def __init__(self, context: isl.Set) -> None:
        self.context = context.params()
        self._built: dict[int, tuple[isl.PwAff, isl.AstExpr]] = {}

    def _build(self, space: isl.Space) -> isl.AstBuild:
        return isl.AstBuild.from_context(self.context.align_params(space))

    def value(self, value: isl.PwAff, scope: Scope) -> LinearSum:
        if id(value) not in self._built:
            plain = (
                value if value.get_domain_space().is_params() else value.project_domain_on_params()
            )
            build = self._build(plain.get_space())
            plain = plain.align_params(self.context.align_params(plain.get_space()).get_space())
            if plain.intersect_domain(self.context).is_empty():
                return LinearSum()
            self._built[id(value)] = value, build.expr_from_pw_aff(plain)
        return scope.linear(self._built[id(value)][1])

    def test(self, where: isl.Set, scope: Scope) -> Expr | None:
        """None where the context already implies it."""
        where = where.params()
        if self.context.is_subset(where):
            return None
        where = where.align_params(self.context.align_params(where.get_space()).get_space())
        return scope.condition(self._build(where.get_space()).expr_from_set(where))

    def expression(self, expr: Expr, scope: Scope) -> Expr:
        def rule(part: Expr) -> Expr | None:
            if isinstance(part, Affine) and isinstance(part.type, Int):
                value = as_type(scope.expr(self.value(part.value, scope)), part.type)
                is_exact = isinstance(value, Cast) and not part.wraps
                return Fitting(**vars(value)) if is_exact else value
            return None

        return rewrite(expr, rule)
