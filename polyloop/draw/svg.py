"""A window on an iteration space, as SVG."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import pairwise
from math import hypot
from typing import NamedTuple

from polyloop.analysis.witness import Illegal
from polyloop.draw.window import Instance, Window, window
from polyloop.nest.budget import budget
from polyloop.nest.model import Nest

_RADIUS, _MARGIN, _LINE = 10, 44, 17
_INKS = {"flow": "#0072b2", "anti": "#e69f00", "output": "#009e73", "witness": "#d7191c"}
_FILLS = ("#ffffff", "#ffe9a8", "#d9c9ee", "#c7e9e4", "#f6cfd8", "#dddddd")
_TILES = ("#dbe9f6", "#fbe6d4", "#e0f0da", "#ece2f3", "#f7f3cf", "#e4e4e4", "#d7f0ef")

Point = tuple[float, float]


class Picture(NamedTuple):
    width: float
    height: float
    body: str


def document(pictures: Sequence[Picture]) -> str:
    """The pictures, each below the one before."""
    heads = "".join(
        f'<marker id="{kind}" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="7" markerHeight="7" '
        f'markerUnits="userSpaceOnUse" orient="auto">'
        f'<path d="M0 0L8 4L0 8z" fill="{ink}"/></marker>'
        for kind, ink in _INKS.items()
    )
    parts, top = [], 0.0
    for one in pictures:
        parts.append(f'<g transform="translate(0 {top:g})">\n{one.body}\n</g>')
        top += one.height
    size = f'width="{max(one.width for one in pictures):g}" height="{top:g}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">\n'
        f'<defs>{heads}</defs><rect {size} fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def note(text: str) -> Picture:
    return Picture(20 + 7 * len(text), 2 * _LINE, _text((10, _LINE + 3), text))


def picture(nest: Nest, sizes: Mapping[str, int], title: str) -> Picture:
    return _Drawing(window(nest, sizes), title).picture()


def refusal(illegal: Illegal) -> Picture:
    """The refused schedule, with the witness marked."""
    title = illegal.message.splitlines()[0]
    if not hasattr(illegal, "violation"):
        return note(title)
    dependence, witness = illegal.violation.link.dependence, illegal.witness
    ends = (dependence.source, witness.source), (dependence.sink, witness.sink)
    marked = tuple((statement.name, tuple(point.values())) for statement, point in ends)
    with budget():
        return _Drawing(window(illegal.nest, {}, marked, witness), title, marked).picture()


def _text(at: Point, text: object, style: str = "") -> str:
    legible = "".join(c if c.isprintable() else "?" for c in str(text))
    return f'<text x="{at[0]:g}" y="{at[1]:g}"{style and " "}{style}>{escape(legible)}</text>'


def _listed(values: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


class _Drawing:
    """The innermost loop runs across, the next one down, and a third from panel to panel."""

    def __init__(self, view: Window, title: str, marked: tuple[Instance, ...] = ()) -> None:
        self._view, self._title, self._marked = view, title, marked
        self._statements = sorted({name for name, _ in view.dots})
        self._places = {key: (0, 0, *dot.place)[-3:] for key, dot in view.dots.items()}
        self._low, self._high = (
            [pick(place[at] for place in self._places.values()) for at in range(3)]
            for pick in (min, max)
        )
        cells: dict[tuple[int, ...], list[Instance]] = {}
        for key in sorted(view.dots):
            cells.setdefault(self._places[key], []).append(key)
        self._slots = {
            key: at - (len(own) - 1) / 2 for own in cells.values() for at, key in enumerate(own)
        }
        self._step = 52 + 2 * _RADIUS * (max(map(len, cells.values())) - 1)
        self._panel = (self._high[2] - self._low[2] + 1) * self._step + _MARGIN
        self._top = 3 * _LINE + _MARGIN // 2 + _LINE * (len(view.axes) == 3)

    def _centre(self, place: Sequence[float]) -> Point:
        panel, row, column = (at - low for at, low in zip(place, self._low, strict=True))
        across = _MARGIN + panel * self._panel + (column + 0.5) * self._step
        return across, self._top + (row + 0.5) * self._step

    def _spot(self, key: Instance) -> Point:
        x, y = self._centre(self._places[key])
        shift = self._slots[key] * 1.9 * _RADIUS
        return x + shift, y + shift

    def picture(self) -> Picture:
        view = self._view
        order = sorted(view.dots, key=lambda key: view.dots[key].time)
        right, bottom = (end + self._step / 2 for end in self._centre(self._high))
        facts = [
            _listed(view.sizes),
            _listed(view.fixed),
            "" if view.is_whole else "a part is shown",
        ]
        legend = list(self._legend(bottom + _LINE + 6))
        parts = [
            _text((10, _LINE), self._title, 'font-weight="bold"'),
            _text((10, 2 * _LINE), "; ".join(filter(None, facts)), 'fill="#555"'),
            *self._tiles(order),
            *self._axes(),
            *self._path(order),
            *(self._arrow(*arrow) for arrow in view.arrows),
            *(self._dot(key, number) for number, key in enumerate(order, 1)),
            *([self._arrow("witness", *self._marked)] if self._marked else []),
            *legend,
        ]
        width = max(right + 20, 20 + 7.3 * len(self._title), 480)
        return Picture(width, bottom + 4 * _LINE, "\n".join(parts))

    def _tiles(self, order: Sequence[Instance]) -> Iterator[str]:
        dots, side = self._view.dots, self._step
        tiles = list(dict.fromkeys(dots[key].tile for key in order if dots[key].tile))
        for place, tile in {self._places[key]: dots[key].tile for key in order}.items():
            if tile:
                (x, y), fill = self._centre(place), _TILES[tiles.index(tile) % len(_TILES)]
                corner = f'x="{x - side / 2:g}" y="{y - side / 2:g}"'
                yield f'<rect class="tile" {corner} width="{side}" height="{side}" fill="{fill}"/>'

    def _axes(self) -> Iterator[str]:
        panels, rows, columns = [("", []), ("", []), *self._view.axes][-3:]
        middle, edge = 'text-anchor="middle" fill="#555"', [low - 0.5 for low in self._low]
        for panel in range(self._low[0], self._high[0] + 1):
            left, top = self._centre([panel, *edge[1:]])
            if 0 <= panel < len(panels[1]):
                yield _text((left, top - _LINE - 8), f"{panels[0]} = {panels[1][panel]}")
            for at, value in enumerate(columns[1]):
                label = f"{columns[0]}={value}" if not at else value
                yield _text((self._centre([panel, 0, at])[0], top - 6), label, middle)
            for at, value in enumerate(rows[1]):
                label = f"{rows[0]}={value}" if not at else value
                down = self._centre([panel, at, 0])[1] + 4
                yield _text((left - 2, down), label, 'text-anchor="end" fill="#555"')

    def _path(self, order: Sequence[Instance]) -> Iterator[str]:
        """Only between neighbours. The numbers tell where it goes on."""
        for first, second in pairwise(order):
            (a, b), (c, d) = self._spot(first), self._spot(second)
            if hypot(c - a, d - b) < 1.5 * self._step:
                yield f'<path d="M{a:g} {b:g}L{c:g} {d:g}" stroke="#c4c4c4" stroke-width="4"/>'

    def _arrow(self, kind: str, source: Instance, sink: Instance) -> str:
        (a, b), (c, d) = self._spot(source), self._spot(sink)
        length = hypot(c - a, d - b) or 1
        bend = min(0.3 * length, 26) * {"flow": 0.6, "anti": -0.7, "output": 1.3}.get(kind, 0)
        x, y = (a + c) / 2 + bend * (d - b) / length, (b + d) / 2 - bend * (c - a) / length

        def rim(u: float, v: float) -> str:
            reach = (_RADIUS + 1) / (hypot(x - u, y - v) or 1)
            return f"{u + (x - u) * reach:.1f} {v + (y - v) * reach:.1f}"

        weight = 'stroke-width="3"' if kind == "witness" else 'stroke-width="1.2" opacity="0.85"'
        return (
            f'<path class="{kind}" d="M{rim(a, b)}Q{x:.1f} {y:.1f} {rim(c, d)}" fill="none" '
            f'stroke="{_INKS[kind]}" {weight} marker-end="url(#{kind})"/>'
        )

    def _dot(self, key: Instance, number: int) -> str:
        (x, y), fill = self._spot(key), _FILLS[self._statements.index(key[0])]
        rim = f'"{_INKS["witness"]}" stroke-width="3"' if key in self._marked else '"#333"'
        name = escape(f"{key[0]}[{', '.join(map(str, key[1]))}]")
        circle = f'<circle cx="{x:g}" cy="{y:g}" r="{_RADIUS}" fill="{fill}" stroke={rim}/>'
        label = _text((x, y + 3.5), number, 'text-anchor="middle" font-size="10"')
        return f'<g class="instance"><title>{name}</title>{circle}{label}</g>'

    def _legend(self, y: float) -> Iterator[str]:
        x, kinds = 16.0, {kind for kind, _, _ in self._view.arrows}
        for name, fill in zip(self._statements, _FILLS, strict=False):
            yield f'<circle cx="{x:g}" cy="{y - 4:g}" r="6" fill="{fill}" stroke="#333"/>'
            yield _text((x + 10, y), name)
            x += 30 + 7 * len(name)
        for kind, ink in _INKS.items():
            if kind in kinds or (kind == "witness" and self._marked):
                yield f'<path d="M{x:g} {y - 4:g}h20" stroke="{ink}" marker-end="url(#{kind})"/>'
                yield _text((x + 25, y), kind)
                x += 40 + 7 * len(kind)
        tiled = any(dot.tile for dot in self._view.dots.values())
        words = "Numbers give the order of execution" + ", and shades the tiles" * tiled
        yield _text((10, y + _LINE + 2), f"{words}.", 'fill="#555"')
