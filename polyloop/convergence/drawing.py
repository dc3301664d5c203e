"""The graph of loop orders as SVG. Runs go from left to right, and end in the last column."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from polyloop.convergence.runs import Landscape

_ROW, _BOX, _MARGIN, _LETTER = 44, 26, 16, 8
_HEAD = """<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}"
 font-family="monospace" font-size="13">
<marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7"
 orient="auto"><path d="M0 0L8 4L0 8z"/></marker>
<rect width="100%" height="100%" fill="white"/>"""
_KEY = "green: settled; red: on a cycle; dashed: not a legal start; bold: the source"

_Point = tuple[float, float]


def svg(panels: Sequence[tuple[str, Landscape]]) -> str:
    """One titled panel for each nest, under one another."""
    parts, top = [_text(_MARGIN, _MARGIN + 8, _KEY)], _ROW
    width = _LETTER * max(map(len, [_KEY, *(title for title, _ in panels)])) + 2 * _MARGIN
    for title, landscape in panels:
        graph = landscape.graph
        box = _LETTER * max(map(len, graph)) + 2 * _LETTER
        labels = {edge: ", ".join(graph.edges[edge]["rules"]) for edge in graph.edges}
        label = max(map(len, labels.values()))
        column = box + _LETTER * label + 5 * _MARGIN
        cells = _cells(landscape)
        points = {
            node: (_MARGIN + x * column, top + (y + 1) * _ROW) for node, (x, y) in cells.items()
        }
        parts.append(_text(_MARGIN, top + _MARGIN, title, 'font-weight="bold"'))
        parts += (_edge(points[a], points[b], box, labels[a, b]) for a, b in labels if a != b)
        parts += _nodes(landscape, points, box)
        width = max(width, int(max(x for x, _ in points.values())) + column + label * _LETTER)
        top = int(max(y for _, y in points.values())) + _ROW
    return "\n".join([_HEAD.format(width, top), *parts, "</svg>\n"])


def _cells(landscape: Landscape) -> dict[str, _Point]:
    """Each order has one successor, so those that lead to it form a tree, with it in the middle."""
    distances, cells, rows = landscape.distances, {}, 0

    def place(node: str) -> float:
        nonlocal rows
        before = [place(n) for n in landscape.graph.predecessors(node) if distances[n]]
        row = (before[0] + before[-1]) / 2 if before else rows
        rows += not before
        cells[node] = float(max(distances.values()) - distances[node]), row
        return row

    for end in landscape.ends:
        for node in end:
            place(node)
    return cells


def _nodes(landscape: Landscape, points: dict[str, _Point], box: int) -> Iterator[str]:
    fills = {n: "#f9d0cc" if len(end) > 1 else "#cdebd0" for end in landscape.ends for n in end}
    starts = landscape.starts
    for node, (x, y) in points.items():
        dashes = "" if node in starts else ' stroke-dasharray="4 3"'
        yield (
            f'<rect x="{x}" y="{y - _BOX / 2}" width="{box}" height="{_BOX}" rx="5" stroke="black"'
            f' stroke-width="{2.5 if node == starts[0] else 1}"'
            f' fill="{fills.get(node, "white")}"{dashes}/>'
        )
        yield _text(x + box / 2, y + 4, node, 'text-anchor="middle"')


def _edge(start: _Point, end: _Point, box: int, label: str) -> str:
    (x, y), (to_x, to_y) = start, end
    x += box
    if to_x > x:
        bend = to_x - 3 * _MARGIN
        path, at = f"M{x} {y}H{bend}L{to_x} {to_y}", (x + 6, y - 5)
    else:
        # Within a cycle. The way back up swings out past the labels of the ways down.
        back = to_y < y
        out = x + (_LETTER * len(label) + 4 * _MARGIN if back else _MARGIN)
        y, to_y = (y + 7, to_y - 7) if back else (y + 4, to_y - 4)
        path, at = f"M{x} {y}H{out}V{to_y}H{x}", (out + 5, (y + to_y) / 2 + 4)
    arrow = f'<path d="{path}" fill="none" stroke="black" marker-end="url(#head)"/>'
    return arrow + _text(*at, label, 'font-size="11"')


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(text)}</text>'
