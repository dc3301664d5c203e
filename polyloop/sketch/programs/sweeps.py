"""The families that sweep over a grid: stencils in time, pipelines, scans and tables."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from polyloop.sketch.nests import Index
from polyloop.sketch.programs.values import extreme, mean, pointwise
from polyloop.sketch.programs.writer import STEPS, Array, Writer
from polyloop.tree.polynomial import atom

Offsets = list[tuple[int, ...]]


def _line(rank: int, axis: int, steps: Sequence[int]) -> Offsets:
    return [tuple(step * (at == axis) for at in range(rank)) for step in steps]


def _neighbours(w: Writer, rank: int, radius: int) -> Offsets:
    """A star, or a whole square."""
    if rank == 2 and radius == 1 and w.chance(0.3):
        return list(product((-1, 0, 1), repeat=rank))
    steps = range(-radius, radius + 1)
    return sorted({offset for axis in range(rank) for offset in _line(rank, axis, steps)})


def _around(w: Writer, array: Array, at: Sequence[Index], offsets: Offsets) -> list[str]:
    return [w.at(array, *(i + d for i, d in zip(at, own, strict=True))) for own in offsets]


def stencil(w: Writer, source: Array) -> Array:
    """Steps in time: between two grids, with a copy back, in place, or of coupled fields."""
    form = w.pick("both ways", "copied", "copied", "in place", "coupled", "leapfrog")
    rank, shape = source.rank, source.extents
    radius = w.pick(1, 1, 2) if rank < 3 else 1
    offsets = _neighbours(w, rank, radius)
    forcing = [w.operand(*shape)] if w.chance(0.3) else []

    def sweep(target: Array, grid: Array, *others: Array) -> None:
        with w.box(shape, radius, disorder=0.08) as at:
            terms = [*_around(w, grid, at, offsets), *(w.at(a, *at) for a in (*others, *forcing))]
            w.set(w.at(target, *at), mean(w, terms), is_chained=target is grid)

    def copy(*pairs: tuple[Array, Array]) -> None:
        with w.box(shape, radius, disorder=0) as at:
            for target, grid in pairs:
                w.set(w.at(target, *at), w.at(grid, *at))

    with w.loop(atom(STEPS)):
        if form == "in place":
            sweep(source, source)
        elif form == "coupled":
            fluxes = {axis: w.array(*shape) for axis in range(rank)[-2:]}
            with w.box(shape, 1, disorder=0) as at:
                for axis, flux in fluxes.items():
                    terms = [w.at(flux, *at), *_around(w, source, at, _line(rank, axis, (0, 1)))]
                    w.set(w.at(flux, *at), mean(w, terms))
            with w.box(shape, 1, disorder=0) as at:
                terms = [w.at(array, *at) for array in (source, *forcing)]
                for axis, flux in fluxes.items():
                    terms += _around(w, flux, at, _line(rank, axis, (-1, 0)))
                w.set(w.at(source, *at), mean(w, terms))
        elif form == "leapfrog":
            past, future = w.array(*shape), w.array(*shape)
            sweep(future, source, past)
            copy((past, source), (source, future))
        else:
            other = w.array(*shape, is_temporary=form == "copied" and w.chance(0.3))
            sweep(other, source)
            if form == "copied":
                copy((source, other))
            else:
                sweep(source, other)
    return source


def pipeline(w: Writer, source: Array) -> Array:
    """Stages that each fill a grid from earlier ones, cell by cell or from a neighbourhood."""
    rank, shape = source.rank, source.extents
    if rank > 1 and w.chance(0.15):
        axes = [*w.shuffled(range(1, rank)), 0]
        turned = w.array(*(shape[axis] for axis in axes))
        with w.box(shape, disorder=0.3) as at:
            w.set(w.at(turned, *(at[axis] for axis in axes)), w.at(source, *at))
        return turned if w.chance(0.6) else pipeline(w, turned)
    grids, margin, is_owned = [source], 0, w.chance(0.35)
    for left in reversed(range(w.pick(2, 2, 2, 3, 3, 4))):
        form = w.pick("cell", "cell", "cell", "line", "star", "window", "update", "running")
        form = "cell" if margin > 2 and form in ("line", "star", "window") else form
        last, axis = grids[-1], w.pick(*range(rank))
        others = [w.pick(*grids[:-1])] if grids[1:] and w.chance(0.4) else []
        others += [w.operand(*shape) for _ in range(w.pick(0, 0, 0, 1, 1, 3))]
        margin += {"line": 1, "star": 1, "window": 2, "running": not margin}.get(form, 0)
        is_temporary = is_owned and left > 0 and form != "running"
        is_kept = form == "update" and (left or not last.is_temporary)
        target = last if is_kept else w.array(*shape, is_temporary=is_temporary)
        with w.box(shape, margin, disorder=0.05) as at:
            if form == "window":
                taps, total = w.operand(Index((), 5)), w.scalar("0")
                with w.loop(Index((), 5)) as tap:
                    moved = [i + tap - 2 if own == axis else i for own, i in enumerate(at)]
                    w.set(total, f"{w.at(taps, tap)} * {w.at(last, *moved)}", "+")
                terms = [total]
            elif form == "line":
                terms = _around(w, last, at, _line(rank, axis, w.pick((-1, 0, 1), (-1, 0), (0, 1))))
            elif form == "star":
                terms = _around(w, last, at, _neighbours(w, rank, 1))
            else:
                terms = [w.at(last, *at)]
            terms += [w.at(other, *at) for other in others]
            if form == "running":
                terms += _around(w, target, at, _line(rank, rank - 1, [-1]))
                w.set(w.at(target, *at), mean(w, terms), is_chained=True)
            else:
                w.set(w.at(target, *at), pointwise(w, terms))
        grids += [] if is_kept else [target]
    return grids[-1]


def scan(w: Writer, source: Array) -> Array:
    """Running sums, extremes and filters along one axis, and perhaps then back or along another."""
    rank, shape = source.rank, source.extents
    result = source if w.chance(0.3) else w.array(*shape)
    axis, is_down = w.pick(rank - 1, *range(rank)), w.chance(0.2)
    for _ in range(w.pick(1, 1, 2)):
        form, lag = w.pick("sum", "filter", "filter", "extreme"), w.pick(1, 1, 2)
        across = [extent for at, extent in enumerate(shape) if at != axis]
        outside = w.pick(axis, rank - 1, rank - 1)
        with w.box(across[:outside], disorder=0) as outer:
            is_held = outside == rank - 1 and w.chance(0.5)
            held = [w.scalar("0") for _ in range(lag)] if is_held else []
            start, end = (0, shape[axis] - lag) if is_down else (lag, shape[axis])
            with w.loop(end, start, is_down) as i, w.box(across[outside:], disorder=0) as inner:
                at = [*outer, *inner]
                at.insert(axis, i)
                steps = [step if is_down else -step for step in range(1, lag + 1)]
                earlier = held or _around(w, result, at, _line(rank, axis, steps))
                cell = w.at(source, *at)
                if form == "filter" or lag > 1:
                    value = mean(w, [cell, *earlier])
                else:
                    value = f"{cell} + {earlier[0]}" if form == "sum" else extreme(cell, *earlier)
                if held[1:]:
                    value = w.scalar(value)
                    w.set(held[1], held[0])
                w.set(held[0] if held else w.at(result, *at), value, is_chained=not inner)
                if held:
                    w.set(w.at(result, *at), held[0])
        source = result
        axis, is_down = (axis, not is_down) if w.chance(0.5) else (w.pick(*range(rank)), is_down)
    return result


def table(w: Writer, source: Array) -> Array:
    """Dynamic programming: alignments, paths from row to row, all pairs' paths, and intervals."""
    form = w.pick("alignment", "alignment", "rows", "states", "budget", "paths", "intervals")
    (rows, columns), sign = source.extents, w.pick("<", ">")
    if form in ("alignment", "rows"):
        result, is_wave = w.array(rows, columns), form == "alignment"
        offsets: Offsets = [(-1, -1), (-1, 0), (0, -1) if is_wave else (-1, 1)]
        with w.loop(rows, 1) as i, w.loop(columns - (not is_wave), 1) as j:
            first, second, third = _around(w, result, (i, j), offsets)
            best = w.scalar(extreme(first, second, sign))
            value = f"({extreme(best, third, sign)}) + {w.at(source, i, j)}"
            w.set(w.at(result, i, j), value, is_chained=is_wave)
        return result
    if form == "paths":
        result = source if rows == columns else w.array(rows, rows)
        with w.loop(rows) as k, w.loop(rows) as i, w.loop(rows) as j:
            if result is not source and w.chance(0.5):
                way = w.scalar(extreme(w.at(result, i, k), w.at(result, k, j), ">"))
            else:
                way = w.scalar(f"{w.at(result, i, k)} + {w.at(result, k, j)}")
            w.set(w.at(result, i, j), extreme(way, w.at(result, i, j), "<"))
        if result is not source:
            with w.box(source.extents) as (i, j):
                w.set(w.at(source, i, j), w.at(result, i, i), "+")
        return source
    is_interval = form == "intervals"
    result = w.array(rows, rows if is_interval else columns)
    moves = w.operand(columns, columns) if form == "states" else source
    with (
        w.loop(rows, int(not is_interval), is_down=is_interval) as i,
        w.loop(rows, i + 1) if is_interval else w.loop(columns) as j,
    ):
        best = w.scalar("1000" if sign == "<" else "0")
        with w.loop(j, i) if is_interval else w.loop(columns if form == "states" else j + 1) as k:
            if is_interval:
                way = f"{w.at(result, i, k)} + {w.at(result, k + 1, j)}"
            elif form == "states":
                way = f"{w.at(result, i - 1, k)} + {w.at(moves, *w.pick((k, j), (k, j), (j, k)))}"
            else:
                way = f"{w.at(result, i - 1, j - k)} + {w.at(source, i, k)}"
            w.set(best, extreme(w.scalar(way), best, sign), is_chained=True)
        w.set(w.at(result, i, j), f"{best} + {w.at(source, i, j * (not is_interval))}")
    return result
