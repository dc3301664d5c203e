"""Values that hold several iterations, one in each lane. The target decides how many.

`Unary`, `Binary`, `Cast` and `Call` work on each lane if their type is a `Vector`, and then all
their operands are vectors. A comparison of vectors gives a `Mask`, which `&`, `|` and `~` combine.
A `Cast` of a mask gives the same truth values for lanes of another width. A `Select` chooses
between whole vectors. All else is an `OnLanes`.
"""

from __future__ import annotations

from dataclasses import dataclass

from polyloop.tree.expr import Expr, OnLanes, rewrite
from polyloop.tree.types import INT, Float, Int, Other, Type, integer


@dataclass(frozen=True, kw_only=True)
class Vector(Other):
    """It has as many lanes as a register has of `widest` bits, as all vectors of its loop do."""

    lane: Int | Float
    widest: int

    @property
    def is_full(self) -> bool:
        """Whether it fills a register."""
        return self.lane.bits == self.widest


@dataclass(frozen=True, kw_only=True)
class Mask(Vector):
    """A truth value for each lane of the vectors whose lanes are as wide as its own."""


@dataclass(frozen=True)
class Lanes(Expr):
    """How many lanes such a vector has."""

    vector: Vector
    type: Type = INT


THIS_LANE = OnLanes("number", (), INT)


def in_lane(value: Expr, at: Expr) -> Expr:
    """What `each` computes for one lane."""
    return rewrite(value, lambda part: at if part == THIS_LANE else None)


def vector_of(lane: Type, widest: int) -> Vector:
    """`long` and `long long` are one type to the tree, so a vector has the plainest name."""
    assert isinstance(lane, Int | Float)
    size = f"{lane.bits}" if lane.bits == widest else f"{lane.bits}_by{widest}"
    if isinstance(lane, Float):
        return Vector(f"polyloop_f{size}", lane=lane, widest=widest)
    name = f"polyloop_{'i' if lane.signed else 'u'}{size}"
    return Vector(name, lane=integer(lane.bits, lane.signed), widest=widest)


def lane_of(kind: Type) -> Type:
    """The type of a vector's lanes. Any other type stands for itself."""
    return kind.lane if isinstance(kind, Vector) else kind


def mask_for(vector: Vector) -> Mask:
    bits = vector.lane.bits
    return Mask(f"polyloop_mask{bits}", lane=integer(bits), widest=vector.widest)
