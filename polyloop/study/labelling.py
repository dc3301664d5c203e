"""From a kernel to its checked and timed schedules, as one task that can travel to another host."""

from __future__ import annotations

import os
import platform
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from zlib import crc32

from polyloop import __version__
from polyloop.api.nest import face_of
from polyloop.cost.loading import DEFAULT, load_model
from polyloop.cost.setting import Setting
from polyloop.errors import PolyloopError
from polyloop.languages.builder import Version
from polyloop.locality.machine import Machine
from polyloop.measure.field import CONTROL, SOURCE, Field, Label
from polyloop.measure.timing import timing_lock
from polyloop.nest.model import Nest
from polyloop.passes.text import parse
from polyloop.rewriting.emitted import drawn, emittable, form
from polyloop.rewriting.placed import Placed
from polyloop.search.decisions import outcomes
from polyloop.search.default.visits import visited
from polyloop.study.contenders import Contender
from polyloop.study.kernels import Kernel, digest
from polyloop.study.records import Labelled, Numbers
from polyloop.study.sampling import judged_nests
from polyloop.study.spec import Spec
from polyloop.study.subject import Subject
from polyloop.study.work import Check, processor, run_check, version_of


@dataclass(frozen=True)
class Labelling:
    """`compilers` are the names of those whose labels are wanted."""

    spec: Spec
    kernel: Kernel
    machine: Machine
    compilers: tuple[str, ...]

    def key(self, compiler: str) -> str:
        """No code is kept, so the release stands for what polyloop emits."""
        spec, kernel, command = self.spec, self.kernel, self.spec.compilers[compiler]
        choice = spec.schedules, spec.visited, spec.decision, spec.no_alias, spec.reassociate
        method = spec.samples, spec.seed, spec.timeout, spec.verify, __version__
        tools = command, version_of(command), processor(), self.machine
        return digest(kernel.name, kernel.digest, kernel.sizes, choice, method, tools)

    def failed(self, problem: str) -> list[Labelled]:
        return [self._blank(compiler, problem) for compiler in self.compilers]

    def _blank(self, compiler: str, problem: str = "") -> Labelled:
        command = self.spec.compilers[compiler]
        host = platform.node(), processor(), command, version_of(command)
        return Labelled(self.key(compiler), *host, problem)

    def __call__(self) -> list[Labelled]:
        spec, kernel, spent = self.spec, self.kernel, dict[str, float]()
        try:
            with timing_lock(shared=True):
                with _counted(spent, "drawing and emitting"):
                    chosen = self._chosen()
                with _counted(spent, "features"):
                    numbers = self._numbers(chosen)
        except PolyloopError as error:
            return self.failed(str(error))
        versions = [_version(at, placed) for at, (_, placed) in enumerate(chosen)]
        with _counted(spent, "verifying"):
            refuted = self._refuted(versions) if spec.verify else {}
        program, found = kernel.read(), []
        sound = [version for version in versions if version.name not in refuted]
        for compiler in self.compilers:
            with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
                command = spec.compilers[compiler]
                field = Field(
                    program, kernel.signature, sound, command, Path(folder), spec.reassociate
                )
                with _counted(spent, "building"):
                    field.build()
                with _counted(spent, "running"):
                    races = {
                        size: field.race(sizes, spec.samples, spec.timeout, spec.seed) | refuted
                        for size, sizes in kernel.sizes.items()
                    }
            names = [SOURCE, CONTROL, *(version.name for version in versions)]
            record = replace(
                self._blank(compiler),
                is_verified=spec.verify,
                origins={placed.recipe: origin for origin, placed in chosen},
                labels={size: [labels[name] for name in names] for size, labels in races.items()},
                numbers=numbers,
                spent={stage: round(seconds, 2) for stage, seconds in spent.items() if seconds},
            )
            found.append(record)
            spent.clear()
        return found

    def _chosen(self) -> list[tuple[str, Placed]]:
        """Each schedule, after the word for where it is from."""
        spec, source = self.spec, Subject(self.kernel, self.spec).whole._placed
        # With one seed, kernels of one shape would all get the same recipes.
        seed, seen = crc32(self.kernel.name.encode(errors="replace"), spec.seed), {form(source)}
        chosen: list[tuple[str, Placed]] = []

        def add(origin: str, schedules: Iterator[Placed], total: int) -> None:
            wanted = max(0, total - len(chosen))
            chosen.extend((origin, own) for own in islice(emittable(schedules, seen), wanted))

        if not source.parts:
            return chosen
        part, *others = source.parts

        def placed(inner: Nest) -> Placed:
            return source.with_parts([replace(part, inner=inner), *others])

        if spec.decision:
            patterns = parse(spec.decision)
            chosen.append(("source", source))
            add(
                "decision",
                map(placed, outcomes(part.model, patterns, face_of(part))),
                spec.schedules,
            )
            return chosen if chosen[1:] else []
        sizes = next(iter(self.kernel.sizes.values()))
        setting = Setting(load_model(), self.machine, sizes, face=face_of(part))
        searched = map(placed, visited(part.model, setting, seed))
        add("search", searched, round(spec.visited * spec.schedules))
        add("drawn", drawn(source, seed, face_of), spec.schedules)
        return chosen

    def _numbers(self, chosen: list[tuple[str, Placed]]) -> Mapping[str, Mapping[str, Numbers]]:
        """The features, and the default model's terms, while the nests are at hand."""
        default = Contender(DEFAULT, load_model(), self.machine)
        nests = {placed.recipe: placed for _, placed in chosen}
        return {
            size: judged_nests(nests, sizes, [default], self.machine).numbers
            for size, sizes in self.kernel.sizes.items()
        }

    def _refuted(self, versions: list[Version]) -> dict[str, Label]:
        rewritten = (version for version in versions if version.code != self.kernel.source)
        checks = (
            run_check(self.kernel, self.spec, Check(v.name, v.code, {}, False)) for v in rewritten
        )
        return {own.key: Label(own.status, own.message) for own in checks if own.status != "ok"}


def _version(number: int, placed: Placed) -> Version:
    source = placed.source.program.source
    origins = (part.source.region.origin for part in placed.parts if part.model.changed)
    unused = [source[origin.start - origin.lead : origin.end] for origin in origins]
    return Version(f"polyloop_version_{number}", placed.code, unused)


@contextmanager
def _counted(spent: dict[str, float], stage: str) -> Iterator[None]:
    """Adds the processor time of this process and its children."""
    before = sum(os.times()[:4])
    yield
    spent[stage] = spent.get(stage, 0) + sum(os.times()[:4]) - before
