"""The families that gather many cells into one: contractions, reductions and triangles."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from polyloop.sketch.nests import Index, number
from polyloop.sketch.programs.values import extreme, paired, pointwise
from polyloop.sketch.programs.writer import Array, Writer

Term = Callable[[list[Index], list[Index]], str]
"""What is gathered, given the counters of the result and those that are summed over."""


def _gather(w: Writer, target: str, term: str, sign: str, is_chained: bool) -> None:
    if sign:
        w.set(target, extreme(w.scalar(term), target, sign), is_chained=is_chained and w.is_real)
    else:
        w.set(target, term, "+", is_chained and w.is_real)


def gathered(
    w: Writer, kept: Sequence[Index], summed: Sequence[Index], terms: Sequence[Term], sign: str = ""
) -> Array:
    """Sums, or with a `sign` extremes, in one of the ways in which people write them."""
    style, results = w.pick("scalar", "scalar", "cell", "perfect"), [w.array(*kept) for _ in terms]
    if style == "perfect" or not kept:
        with w.box([*kept, *summed], disorder=0.6) as counters:
            own, inner = counters[: len(kept)], counters[len(kept) :]
            for result, term in zip(results, terms, strict=True):
                _gather(w, w.at(result, *own), term(own, inner), sign, w.is_innermost(inner))
        return results[0]
    start = "1000" if sign == "<" else "0"
    with w.box(kept) as own:
        totals = [w.at(r, *own) if style == "cell" else w.scalar(start) for r in results]
        for total in totals if style == "cell" else ():
            w.set(total, start)
        with w.box(summed) as inner:
            for total, term in zip(totals, terms, strict=True):
                _gather(w, total, term(own, inner), sign, True)
        for result, total in zip(results, totals, strict=True) if style == "scalar" else ():
            w.set(w.at(result, *own), pointwise(w, [total]) if w.chance(0.3) else total)
    return results[0]


def contraction(w: Writer, source: Array) -> Array:
    """Products of matrices and tensors, convolutions, and sums over all pairs."""
    form = w.pick(*["product"] * 7, "square", "least", "force", "weight", "path")
    if w.chance(0.3) and source.rank < 4:
        return _convolution(w, source, "product" if form == "path" else form)
    axes = list(range(source.rank))
    count = 2 if source.rank > 2 and w.chance(0.3) else source.rank > 1
    over = sorted((axes[::-1] if w.chance(0.6) else w.shuffled(axes))[:count])
    free = [axis for axis in axes if axis not in over]
    summed = [source.extents[axis] for axis in over] or [w.extent()]
    added = [w.extent()] if over and w.chance(0.8) else []
    shared = 1 if len(free) > 1 and w.chance(0.4) else 0
    kept = [*(source.extents[axis] for axis in free), *added]
    is_turned = w.chance(0.5)

    def other(own: list[Index], inner: list[Index]) -> list[Index]:
        new = own[len(free) :]
        return [*own[:shared], *([*new, *inner] if is_turned else [*inner, *new])]

    def term_with(operand: Array) -> Term:
        def term(own: list[Index], inner: list[Index]) -> str:
            place = dict(zip(free, own, strict=False)) | dict(zip(over, inner, strict=False))
            cells = w.at(source, *(place[a] for a in axes)), w.at(operand, *other(own, inner))
            return " + ".join(cells) if form == "path" else paired(w, form, *cells)

        return term

    terms = [term_with(w.operand(*other(kept, summed))) for _ in range(w.pick(1, 1, 1, 1, 2))]
    return gathered(w, kept, summed, terms, "<" if form == "path" else "")


def _convolution(w: Writer, source: Array, form: str) -> Array:
    """A window over the last axes. Of three axes, the first holds channels."""
    channels = list(source.extents[:-2])
    filters = [w.short()] if channels or w.chance(0.2) else []
    space = source.extents[len(channels) :]
    side = w.short() if len(space) == 1 else number(w.pick(3, 3, 5))
    window, step = [side] * len(space), w.pick(1, 1, 1, 2)
    weights = w.operand(*filters, *channels, *window)

    def term(own: list[Index], inner: list[Index]) -> str:
        pairs = zip(own[len(filters) :], inner[len(channels) :], strict=True)
        cell = w.at(source, *inner[: len(channels)], *(at + tap * step for at, tap in pairs))
        return paired(w, form, cell, w.at(weights, *own[: len(filters)], *inner))

    kept = [*filters, *(extent - (side - 1) * step for extent in space)]
    return gathered(w, kept, [*channels, *window], [term])


def reduction(w: Writer, source: Array) -> Array:
    """Sums, extremes and counts along some axes, which may then scale the cells."""
    axes = list(range(source.rank))
    count = w.pick(1, 1, 2) if source.rank > 2 else 1
    over = sorted((axes[::-1] if w.chance(0.5) else w.shuffled(axes))[:count])
    free = [axis for axis in axes if axis not in over]
    kept, summed = ([source.extents[axis] for axis in own] for own in (free, over))
    sign, is_scaling = w.pick("", "", "", ">", "<"), w.chance(0.4)

    def cell(array: Array, own: list[Index], inner: list[Index]) -> str:
        place = dict(zip([*free, *over], [*own, *inner], strict=True))
        return w.at(array, *(place[axis] for axis in axes))

    def term_of(pattern: str) -> Term:
        return lambda own, inner: pattern.format(cell(source, own, inner))

    def scaled(value: str, total: str) -> str:
        return f"{value} / ({total} + 1)" if w.is_real else f"{value} - ({total} >> 8)"

    patterns = w.shuffled(["{0}", "{0}", "{0} * {0}", "({0} > 1)"])[: w.pick(1, 1, 2)]
    terms = [term_of(pattern) for pattern in patterns]
    if is_scaling and kept and w.chance(0.5):
        result = w.array(*source.extents)
        with w.box(kept) as own:
            totals = [w.scalar("0") for _ in terms]
            for total, term in zip(totals, terms, strict=True):
                with w.box(summed) as inner:
                    _gather(w, total, term(own, inner), sign and ">", True)
            with w.box(summed) as inner:
                value = scaled(cell(source, own, inner), f"({' + '.join(totals)})")
                w.set(cell(result, own, inner), value)
        return result
    found = gathered(w, kept, summed, terms, sign)
    if not is_scaling:
        return found if len(kept) > 1 else source
    result = w.array(*source.extents)
    with w.box(source.extents) as at:
        total = w.at(found, *(at[axis] for axis in free))
        w.set(w.at(result, *at), scaled(w.at(source, *at), total))
    return result


def triangle(w: Writer, source: Array) -> Array:
    """Symmetric and triangular products, substitution, and elimination."""
    form = w.pick("symmetric", "symmetric", "product", "substitution", "elimination", "vector")
    rows, columns = source.extents
    small = f"{w.real(1e-4)} * " if w.is_real else ""
    if form == "symmetric":
        is_turned, pairing = w.chance(0.4), w.pick("product", "product", "square")
        side, length = (columns, rows) if is_turned else (rows, columns)
        result = w.array(side, side)
        with w.loop(side) as i, w.pick(w.loop(i + 1), w.loop(side, i)) as j:
            total = w.scalar("0") if w.chance(0.5) else w.at(result, i, j)
            with w.loop(length) as k:
                cells = (w.at(source, *((k, own) if is_turned else (own, k))) for own in (i, j))
                _gather(w, total, paired(w, pairing, *cells), "", True)
            w.set(w.at(result, j, i), total)
        return result
    square = w.array(rows, rows)
    if form == "elimination":
        with w.loop(rows) as k, w.loop(rows, k + 1) as i:
            factor = w.scalar(small + w.at(square, i, k))
            with w.loop(w.pick(rows, i + 1), k + 1) as j:
                w.set(w.at(square, i, j), f"{factor} * {w.at(square, k, j)}", "-")
            if w.chance(0.5):
                with w.loop(columns) as j:
                    w.set(w.at(source, i, j), f"{factor} * {w.at(source, k, j)}", "-")
        return source
    if form == "vector":
        given, result = w.operand(rows), w.array(rows)
        with w.loop(rows) as i, w.loop(i) as j:
            _gather(w, w.at(result, i), f"{w.at(square, i, j)} * {w.at(given, j)}", "", True)
            if w.chance(0.5):
                _gather(w, w.at(result, j), f"{w.at(square, i, j)} * {w.at(given, i)}", "", False)
        with w.box(source.extents) as (i, j):
            w.set(w.at(source, i, j), small + w.at(result, i), "+")
        return source
    result = source if form == "substitution" else w.array(rows, columns)
    is_upper, is_turned = w.chance(0.4), w.chance(0.3)
    with (
        w.loop(rows, is_down=is_upper and result is source) as i,
        w.loop(columns) as j,
        w.loop(rows, i + 1) if is_upper else w.loop(i) as k,
    ):
        weight = w.at(square, *((k, i) if is_turned else (i, k)))
        _gather(w, w.at(result, i, j), f"{small}{weight} * {w.at(source, k, j)}", "", True)
    return result
