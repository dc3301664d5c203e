"""Compare what two runs on one input left behind."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyloop.measure.image import OFFSET_BITS, RESULT, Allocation, Image
from polyloop.measure.layout import ScalarField
from polyloop.measure.process import Run
from polyloop.tree.types import Float, Pointer

_FOREIGN = np.uint64(2**64 - 1)


def tolerance_for(image: Image) -> float:
    """The relative error allowed for reordered sums: 40% of the narrowest type's digits agree."""
    kinds = (leaf for r in image.regions for leaf in r.leaves if isinstance(leaf.kind, Float))
    return math.pow(max((np.finfo(leaf.dtype).eps for leaf in kinds), default=2.0**-52), 0.4)


def difference(image: Image, first: Run, second: Run, tolerance: float = 0) -> str | None:
    """The first thing in which the second run departs from the first, which finished."""
    if second.outside:
        block, offset = second.outside
        region = image.region_of(block)
        index = offset // max(region.step, 1) - region.before
        return f"the second goes outside {region.path}, at {region.path}[{index}]"
    if second.status != "finished":
        return f"the second {second.problem}"
    if second.empty_array and not first.empty_array:
        return "the second is undefined: it declares an array with an extent below 1"
    pairs = zip(_outputs(image, first), _outputs(image, second), strict=True)
    for (region, leaf, ours), (_, _, theirs) in pairs:
        wrong = ~_equal(ours, theirs, tolerance)
        if wrong.any():
            at = int(wrong.argmax())
            one, other = (_show(image, leaf, cells.flat[at]) for cells in (ours, theirs))
            count = f" ({wrong.sum():,} cells of {region.path} differ)" * bool(wrong.sum() > 1)
            return f"{region.name(leaf, at)} is {one} in the first and {other} in the second{count}"
    if first.exit_status != second.exit_status:
        return f"the first exits with {first.exit_status} and the second with {second.exit_status}"
    lines = zip_longest(*(run.printed.splitlines(True) for run in (first, second)), fillvalue=b"")
    for number, (line, other_line) in enumerate(lines, 1):
        if not _same_line(line, other_line, tolerance):
            one, other = (repr(text[:80].decode(errors="replace")) for text in (line, other_line))
            return f"printed line {number} is {one} in the first and {other} in the second"
    return None


def written(image: Image, run: Run) -> set[str]:
    """The regions in which the run left a new value, not counting infinities and NaNs."""
    return {
        region.path
        for region, leaf, cells in _outputs(image, run)
        if region.loaded
        and (np.isfinite(cells) & ((cells != region.cells(leaf)) | (region.path == RESULT))).any()
    }


def is_finite(image: Image, run: Run) -> bool:
    """Whether all results are finite and none is subnormal, which would distort timings."""
    return all(
        np.isfinite(cells).all() and not cells[np.abs(cells) < np.finfo(cells.dtype).tiny].any()
        for _, leaf, cells in _outputs(image, run)
        if isinstance(leaf.kind, Float)
    )


def foreign_pointer(image: Image, run: Run) -> str | None:
    """A cell that now points to memory outside the image, whose contents are not compared."""
    for region, leaf, cells in _outputs(image, run):
        if region.loaded and isinstance(leaf.kind, Pointer) and (cells == _FOREIGN).any():
            return region.name(leaf, int(cells.argmax()))
    return None


def _outputs(image: Image, run: Run) -> Iterator[tuple[Allocation, ScalarField, NDArray[Any]]]:
    for region, raw in image.split(run.memory):
        for leaf in region.leaves:
            yield region, leaf, region.cells(leaf, raw)


def _equal(ours: NDArray[Any], theirs: NDArray[Any], tolerance: float) -> NDArray[np.bool_]:
    same: NDArray[np.bool_] = ours == theirs
    if ours.dtype.kind != "f":
        return same
    if not tolerance:
        same &= np.signbit(ours) == np.signbit(theirs)
    elif (finite := np.isfinite(ours)).any():
        # A cell in which terms cancel is only as exact as its typical neighbour.
        scale = np.maximum(np.abs(ours), np.median(np.abs(ours[finite])))
        with np.errstate(all="ignore"):
            same |= finite & (np.abs(ours - theirs) <= tolerance * scale)
    # Which NaN an operation yields depends on the order in which the compiler put its operands.
    same |= np.isnan(ours) & np.isnan(theirs)
    return same


def _same_line(ours: bytes, theirs: bytes, tolerance: float) -> bool:
    ours, theirs = (re.sub(rb"(?i)-(?=nan)", b"", line) for line in (ours, theirs))
    if ours == theirs or not tolerance:
        return ours == theirs
    try:
        return all(
            a == b or (b"." in a and math.isclose(float(a), float(b), rel_tol=tolerance))
            for a, b in zip(ours.split(), theirs.split(), strict=True)
        )
    except ValueError:
        return False


def _show(image: Image, leaf: ScalarField, value: Any) -> str:
    if not isinstance(leaf.kind, Pointer):
        return str(value)
    if value in (0, _FOREIGN):
        return "a pointer to other memory" if value else "null"
    block, offset = divmod(int(value) + (1 << OFFSET_BITS - 1), 1 << OFFSET_BITS)
    region = image.region_of(block - 1)
    offset -= (1 << OFFSET_BITS - 1) + region.before * region.step
    return f"{region.path} + {offset} bytes"
