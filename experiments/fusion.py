"""Rules for fusion that need no sizes, as costs. Of schedules that tie, the least fused wins."""


def never(order):
    """Keep the loops apart."""
    return 0


def always(scheduled):
    """Fuse as far as is legal."""
    return sum(len(order.loops) for order in scheduled.orders)


def shared_arrays(order):
    """Fuse innermost loops that touch the same array."""
    return len({reference.array for reference in order.references})


def keep_vectors(order):
    """The same, unless a dependence would then keep more accesses from running in vectors."""
    return shared_arrays(order) + (0 if order.vector_width is None else _veto(order))


def keep_vectors_and_registers(order, most: int = 6):
    """The same, and make no loop with more than so many arrays."""
    return keep_vectors(order) + (0 if shared_arrays(order) <= most else _veto(order))


def _veto(order):
    """Fusion keeps the number of accesses, so this grows only if a sound loop joins the other."""
    return 1000 * len(order.references)
