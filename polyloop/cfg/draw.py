"""A control-flow graph in Graphviz's language, with a box around each loop."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from polyloop.cfg.loops import Graph, NaturalLoop


def to_dot(graphs: Mapping[str, Graph]) -> str:
    """One drawing of the functions named. Back edges are bold, and exit edges dashed."""
    lines = ["digraph cfg {", "  node [shape=box];"]
    for function, graph in graphs.items():
        lines += _cluster(function, graph, None, "  ")
        back = set(graph.back_edges)
        exits = {edge for loop in graph.loops for edge in loop.exit_edges}
        for edge in graph.digraph.edges:
            style = " [style=bold]" if edge in back else " [style=dashed]" if edge in exits else ""
            lines.append(
                f"  {_quoted(function + edge[0])} -> {_quoted(function + edge[1])}{style};"
            )
    return "\n".join([*lines, "}", ""])


def _cluster(function: str, graph: Graph, loop: NaturalLoop | None, indent: str) -> Iterator[str]:
    yield f"{indent}subgraph {_quoted(f'cluster {function}' + (loop.header if loop else ''))} {{"
    yield f"{indent}  label={_quoted(f'loop at depth {loop.depth}' if loop else function)};"
    for block in loop.blocks if loop else graph.order:
        inner = graph.innermost.get(block)
        if inner is loop:
            label = _quoted("\n".join([block, *_roles(graph, block)]))
            yield f"{indent}  {_quoted(function + block)} [label={label}];"
        elif inner and inner.header == block and inner.parent is loop:
            yield from _cluster(function, graph, inner, indent + "  ")
    yield f"{indent}}}"


def _roles(graph: Graph, block: str) -> list[str]:
    loop = graph.innermost.get(block)
    roles = {
        "preheader": any(other.preheader == block for other in graph.loops),
        "header": loop and loop.header == block,
        "latch": loop and any(block in outer.latches for outer in loop.outwards()),
        "exiting": loop and loop.is_exiting(block),
        "irreducible": any(block in region for region in graph.irreducible),
    }
    return [role for role, holds in roles.items() if holds]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
