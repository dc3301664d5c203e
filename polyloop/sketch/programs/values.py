"""Expressions whose results stay about as large as their operands, so that none overflows."""

from __future__ import annotations

from collections.abc import Sequence

from polyloop.sketch.programs.writer import Writer


def mean(w: Writer, terms: Sequence[str]) -> str:
    """With equal weights, or with a weight for each."""
    count = len(terms)
    if not w.is_real:
        return f"({' + '.join(terms)}) >> {max(1, (count - 1).bit_length())}"
    if count > 1 and w.chance(0.6):
        return f"{w.real(1 / count)} * ({' + '.join(terms)})"
    weights = [w.pick(1, 2, 3, 4) for _ in terms]
    shares = (w.real(0.999 * weight / sum(weights)) for weight in weights)
    return " + ".join(f"{share} * {term}" for share, term in zip(shares, terms, strict=True))


def extreme(first: str, second: str, sign: str = ">") -> str:
    return f"{first} {sign} {second} ? {first} : {second}"


def root(w: Writer, value: str) -> str:
    return f"sqrt{'f' if w.kind == 'float' else ''}({value})"


def pointwise(w: Writer, terms: Sequence[str]) -> str:
    """Some function of all the terms."""
    form = w.pick("mean", "mean", "mean", "clip", "polynomial", "ratio", "product", "norm")
    first, *rest = terms
    if form == "mean":
        return mean(w, terms)
    if form == "product" and rest:
        return f"{first} * ({mean(w, rest)})"
    value = w.scalar(mean(w, terms)) if rest else first
    if form == "clip" or not w.is_real:
        return extreme(value, w.real(1) if w.is_real else "100", w.pick("<", ">"))
    if form == "norm":
        return root(w, f"{value} * {value} + {w.real(0.01)}")
    if form == "ratio":
        return f"{value} / ({w.real(0.5)} + {value} * {value})"
    return f"{w.real(0.5)} + {value} * ({w.real(0.25)} + {w.real(0.125)} * {value})"


def paired(w: Writer, form: str, first: str, second: str) -> str:
    """The term that two cells add to a contraction."""
    if form == "product":
        return f"{first} * {second}"
    if form == "least":
        return f"({extreme(first, second, '<')})"
    gap = w.scalar(f"{first} - {second}")
    if form == "square" or not w.is_real:
        return f"{gap} * {gap}"
    spread = f"{gap} * {gap} + {w.real(0.5)}"
    return f"{gap} / {root(w, spread)}" if form == "force" else f"{w.real(1)} / ({spread})"
