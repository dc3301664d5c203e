"""A vectorization rule on exact dependences."""

from polyloop import Pair


def exact_vectorize(pair: Pair, lanes: int = 0) -> tuple[bool | None, str]:
    """Swap when a dependence keeps the innermost loop from vectorizing, but not its neighbour.

    A dependence blocks a loop if it runs backward over fewer iterations than a vector has `lanes`
    (by default, the machine's for the widest element). A reduction blocks it only if it may not
    be reordered.
    """
    if not pair.is_innermost:
        return None, "only the innermost loop is vectorized"
    element = max((reference.element_bytes for reference in pair.order.references), default=8)
    lanes = lanes or max(2, pair.order.machine.vector_bytes // element)
    now, then = (min(order.vector_width or lanes, lanes) for order in (pair.order, pair.swapped))
    reason = f"of {lanes} lanes, the dependences let {pair.inner} use {now} and {pair.outer} {then}"
    return (None if (now == lanes) == (then == lanes) else then == lanes), reason
