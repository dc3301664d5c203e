"""Affine values and sets as expressions, by way of isl's expression builder."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

import islpy as isl

from polyloop.lower.arithmetic import LinearSum, Scope, as_type
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Affine
from polyloop.tree.expr import ONE, Binary, Cast, Expr, Fitting, Select, rewrite
from polyloop.tree.types import INT, Int

_MOST_REMAINDERS = 40


def _is_intricate(*cases: isl.Set) -> bool:
    parts = (part for where in cases for part in where.get_basic_sets())
    return sum(part.dim(isl.dim_type.div) for part in parts) > _MOST_REMAINDERS


class Evaluator:
    """Builds expressions that need to be right only where `context` holds."""

    def __init__(self, context: isl.Set) -> None:
        context = sets.coalesced(context.remove_divs()) if _is_intricate(context) else context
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

    def _case_by_case(self, form: Affine, scope: Scope) -> Expr:
        """isl would simplify each case by all others, which takes too long with many remainders."""
        pieces = form.value.get_pieces()
        *values, result = (
            self.expression(replace(form, value=isl.PwAff.from_aff(aff)), scope)
            for _, aff in pieces
        )
        anywhere = Evaluator(sets.EVERYWHERE)
        for (where, _), value in zip(pieces, values, strict=False):
            tests = [anywhere.test(part.to_set(), scope) or ONE for part in where.get_basic_sets()]
            tick()
            either = reduce(lambda first, second: Binary("||", first, second, INT), tests)
            result = Select(either, value, result, form.type)
        return result

    def expression(self, expr: Expr, scope: Scope) -> Expr:
        def rule(part: Expr) -> Expr | None:
            if isinstance(part, Affine) and isinstance(part.type, Int):
                if _is_intricate(*(where for where, _ in part.value.get_pieces())):
                    return self._case_by_case(part, scope)
                value = as_type(scope.expr(self.value(part.value, scope)), part.type)
                is_exact = isinstance(value, Cast) and not part.wraps
                return Fitting(**vars(value)) if is_exact else value
            return None

        return rewrite(expr, rule)
