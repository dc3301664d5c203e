"""Two simple models, for others to be measured against."""

from polyloop import Order, Pair


def source_order(pair: Pair) -> tuple[bool, str]:
    """Keep the loops as they are written."""
    return False, "the source order is kept"


def smallest_stride(order: Order, min_gain: float = 0) -> float:
    """Put innermost the loop along which the references move by the fewest bytes in all."""
    step = sum(abs(reference.strides[order.inner.name]) for reference in order.references)
    return step * order.iterations
