"""`polyloop.generate`."""

import pickle
import re
import subprocess
from collections import Counter
from hashlib import sha256

import pytest
from running import examples

import polyloop
from polyloop.measure.build import SANITIZERS

PROGRAMS = polyloop.generate(150, seed=7)
FAMILIES = {"stencil", "pipeline", "contraction", "reduction", "scan", "table", "triangle"}
BYTES = {"float": 4, "double": 8, "unsigned": 4, "short": 2, "unsigned char": 1}
KIND = "|".join(sorted(BYTES, key=len, reverse=True))


def arrays(kernel, sizes):
    """The type and the cells of each parameter, from its text."""
    [head] = re.findall(r"void kernel\((.*)\) {", kernel.source)
    for kind, extents in re.findall(rf"({KIND}) \w+\[(?:restrict )?([^,]*)\]", head):
        yield kind, eval(f"({extents.replace('][', ') * (')})", dict(sizes))


def test_programs_are_the_same_everywhere():
    """Stores name programs by their seed. If this must change, the changelog has to say so."""
    text = repr([(kernel.source, kernel.levels) for kernel in PROGRAMS])
    assert sha256(text.encode()).hexdigest()[:16] == "b8ae544686506d30"
    assert polyloop.generate(3, seed=7) == PROGRAMS[:3] != polyloop.generate(3, seed=8)
    assert PROGRAMS[0].program and pickle.loads(pickle.dumps(PROGRAMS[0])) == PROGRAMS[0]


def test_every_family_type_and_level_turns_up():
    alone = Counter(kernel.families[0] for kernel in PROGRAMS if len(kernel.families) == 1)
    later = Counter(name for kernel in PROGRAMS for name in kernel.families[1:])
    assert alone.keys() == later.keys() == FAMILIES
    assert {kernel.element for kernel in PROGRAMS} == BYTES.keys()
    assert {kernel.level for kernel in PROGRAMS} == {"L1", "L2", "L3", "memory"}
    assert len({kernel.source for kernel in PROGRAMS}) > 145


def test_the_data_has_the_size_of_its_level():
    kibibytes = {"L1": (4, 32), "L2": (32, 512), "L3": (900, 9000), "memory": (30_000, 50_000)}
    plain = [kernel for kernel in PROGRAMS if "malloc" not in kernel.source]
    for kernel, level in ((own, level) for own in plain for level in own.levels):
        total = sum(BYTES[kind] * cells for kind, cells in arrays(kernel, kernel.levels[level]))
        assert kibibytes[level][0] < total / 1024 <= kibibytes[level][1], kernel.source
    assert len(plain) > 100


def test_no_program_has_undefined_behaviour(tmp_path):
    kernels = polyloop.generate(examples(40), seed=3, levels=["L1", "L2"], composed=0.5)
    text, calls = ["#include <stdlib.h>"], []
    for number, kernel in enumerate(kernels):
        sizes = kernel.sizes | ({"steps": 2} if "steps" in kernel.sizes else {})
        data = (f"filled({BYTES[kind] * cells})" for kind, cells in arrays(kernel, sizes))
        text.append(kernel.source.replace("void kernel", f"void f{number}"))
        calls.append(f"f{number}({', '.join([*map(str, sizes.values()), *data])});")
    text.append("void *filled(long n) { return __builtin_memset(malloc(n), 63, n); }")
    (tmp_path / "all.c").write_text("\n".join([*text, "int main(void) {", *calls, "}"]))
    subprocess.run(
        ["cc", "all.c", *SANITIZERS, "-Wall", "-Werror", "-lm"], cwd=tmp_path, check=True
    )
    done = subprocess.run([tmp_path / "a.out"], env={"ASAN_OPTIONS": "detect_leaks=0"}, capture_output=True)  # fmt: skip
    assert (done.returncode, done.stderr) == (0, b"")


def test_each_program_is_one_modelled_nest_with_all_its_sizes():
    for kernel in PROGRAMS[: examples(12)]:
        [nest] = kernel.program.joined().nests()
        assert nest.modelled and nest.cost(sizes=kernel.sizes) > 50_000


def test_options_choose_the_mix():
    mix = {"families": {"scan": 1, "table": 0}, "types": ["short"], "levels": ["L3"], "composed": 1}
    for kernel in polyloop.generate(5, **mix):
        assert set(kernel.families[1:]) == {"scan"} and kernel.element == "short"
        assert list(kernel.levels) == ["L3"]


@pytest.mark.parametrize(
    "options, words",
    [
        ({"families": ["stencl"]}, "the nearest is 'stencil'"),
        ({"families": "scan"}, "Expected .* got `str`"),
        ({"types": {"float": 0}}, "weight above 0"),
        ({"levels": {"L1": -1}}, "from 0 on"),
        ({"composed": 2}, "between 0 and 1"),
        ({"count": 1.5}, "whole number"),
        ({"families": ["scan"], "levels": ["L1"], "composed": 0}, "allow other families or levels"),
    ],
)
def test_a_mistake_in_the_mix_is_named(options, words):
    with pytest.raises(polyloop.InputError, match=words):
        polyloop.generate(**{"count": 1, **options})
