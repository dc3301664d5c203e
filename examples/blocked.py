"""A pass of one's own: polyloop opt FILE --passes 'blocked.py:blocked(i,j)'"""


def blocked(nest, outer, inner, size: int = 32):
    """Tile two loops, and run each tile by columns."""
    return nest.tile(outer, inner, size).interchange(outer, inner)


def candidates(nest):
    """Optional: the arguments to try when the pass is named without any."""
    return [(*nest.order[-2:], size) for size in (16, 64)]


blocked.candidates = candidates
