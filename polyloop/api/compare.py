"""Building and running a nest's function: whether it computes the same, and how fast."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from polyloop.errors import Differs, InputError
from polyloop.measure.image import size_parameters
from polyloop.measure.signature import signature_of
from polyloop.measure.timing import bench, noise_between, typical_time
from polyloop.measure.verdict import Verdict
from polyloop.measure.verify import verify
from polyloop.rewriting.location import Location
from polyloop.tree.program import Program


@dataclass(frozen=True)
class Timing:
    """`seconds` is the geometric mean of `samples`, each a process, and `interval` their range.

    `speedup` is over the source, timed in the same rounds. `noise` is the ratio by which the source
    differed from itself.
    """

    seconds: float
    interval: tuple[float, float]
    speedup: float
    noise: float
    samples: tuple[float, ...]
    sizes: Mapping[str, int]
    command: str


def require_same(
    site: Location,
    after: Program,
    sizes: Mapping[str, int],
    compiler: str | None,
    explore: bool = True,
) -> Verdict:
    around = site.around
    verdict = verify(
        site.program,
        after,
        around.function.name,
        sizes=sizes,
        compiler=compiler,
        no_alias=around.no_alias,
        reassociate=around.reassociate,
        explore=explore,
    )
    return required(verdict)


def required(verdict: Verdict) -> Verdict:
    if not verdict:
        raise Differs(str(verdict))
    return verdict


def timed(
    site: Location, after: Program, sizes: Mapping[str, int], compiler: str | None, samples: int
) -> Timing:
    if not isinstance(samples, int) or samples < 2:
        raise InputError(f"a timing needs at least 2 samples, not {samples!r}")
    name = site.around.function.name
    if size_parameters(signature_of(site.program, name)).keys() - sizes.keys():
        sizes = _filled(site, frozenset(sizes.items()))
    require_same(site, after, sizes, compiler, explore=False)
    with bench(site.program, name, sizes, compiler) as rig:
        before, control, own = rig.race([rig.source, rig.source, rig.built(after)], samples)
    seconds, noise = typical_time(own), noise_between(before, control)
    interval = min(seconds, *own), max(seconds, *own)
    speedup = typical_time(before + control) / seconds
    return Timing(seconds, interval, speedup, noise, tuple(own), dict(rig.sizes), rig.command)


@lru_cache(maxsize=64)
def _filled(site: Location, given: frozenset[tuple[str, int]]) -> Mapping[str, int]:
    """Sizes that are found by timing are kept, so that all schedules of a nest get the same."""
    with bench(site.program, site.around.function.name, dict(given), None) as rig:
        return rig.sizes
