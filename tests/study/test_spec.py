import re
import shutil
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from polyloop.errors import InputError
from polyloop.settings import read_settings
from polyloop.study.contenders import load_models, load_pipelines, study_machine
from polyloop.study.kernels import find_kernels
from polyloop.study.spec import Spec, read_spec

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
MODELS = 'models = ["locality", "source-order"]'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("samples", "sampels", "sampels: there is no key 'sampels'; the nearest is 'samples'"),
        ("samples = 2", 'samples = "2"', "samples: Expected `int`, got `str`"),
        ("samples = 2", "samples = 0", "samples: Expected `int` >= 2"),
        ("samples = 2", "samples = ", "not valid TOML: .*line 3"),
        ('"locality"', '"localty"', "models.localty: .* the nearest is 'locality'"),
        (MODELS, "models.llvm-22.sett = {}", "models.llvm-22.sett: .* the nearest is 'set'"),
        (MODELS, "models.llvm-22.set.linesize = 1", "models.llvm-22: .*did you mean line-size"),
        (MODELS, 'ablate = [{model = "llvm-22", leave_out = "rule"}]', "leave_out: .* 'rules'"),
        (MODELS, 'ablate = [{model = "llvm-22", sweep.threshold = ["x"]}]', "sweep.threshold: "),
        (MODELS, 'pipelines.a.passes = "interchang"', "(?s)pipelines.a.passes: .*interchange"),
        (MODELS, "", "nothing to compare"),
        ("n = 40", "n = 40, nn = 3", "sizes.tiny.nn: .* the nearest is 'n'"),
        ("sizes.tiny = { n = 40 }", "", "scan needs a value for n"),
        ("*.c", "*.h", r"kernels: '\*.h' matches no C file"),
        ("cc -O1", "nocc -O1", "compilers.cc: cannot find the compiler"),
        ("cc -O1", "cc -fno-such-flag", "compilers.cc: .*-fno-such-flag"),
        ("samples = 2", 'baselines.c.x = "cc"', "baselines.c: .* the nearest is 'cc'"),
        ("samples = 2", 'mix.families = ["stencl"]', "mix: .* the nearest is 'stencil'"),
        ("samples = 2", "mix.famlies = []", "mix.famlies: .* the nearest is 'families'"),
        ("samples = 2", 'decision = "fuse"', "decision: add `schedules`"),
        ("samples = 2", 'schedules = 3\ndecision = "unrol(*,2)"', "(?s)decision: .*unroll"),
        ("samples = 2", 'schedules = 3\ndecision = "unroll(*,x)"', "decision: .*whole number"),
        ("samples = 2", 'schedules = 3\ndecision = "parallel"', "decision: .*no moves"),
        ("samples = 2", 'machine = "none.toml"', "machine: .*none.toml: cannot read"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(study, old, new, message):
    study.edit(old, new)
    with pytest.raises(InputError, match=message):
        study.run()
    assert not study.out.exists()


def test_a_file_saved_on_windows(study):
    clean = read_spec(study.spec)
    study.spec.write_text(study.spec.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_spec(study.spec) == clean


def test_ablations_are_written_out(study):
    study.edit(MODELS, "")
    study.append("""
        [[ablate]]
        model = "llvm-22"
        leave_out = "rules"
        sweep = { line-size = [32, 64] }""")
    spec = read_spec(study.spec)
    models = load_models(spec, study.spec, study_machine(spec, study.spec))
    assert {m.name: (m.model.rules, m.model.options["line_size"]) for m in models} == {
        "llvm-22": (["cache", "instorder", "vectorize"], 0),
        "llvm-22 without cache": (["instorder", "vectorize"], 0),
        "llvm-22 without instorder": (["cache", "vectorize"], 0),
        "llvm-22 without vectorize": (["cache", "instorder"], 0),
        "llvm-22 line-size=32": (["cache", "instorder", "vectorize"], 32),
        "llvm-22 line-size=64": (["cache", "instorder", "vectorize"], 64),
    }


def test_a_folder_describes_its_kernels(study):
    study.add_kernel("other")
    study.edit("sizes.tiny = { n = 40 }", 'split = "test"')
    (study.folder / "kernels.toml").write_text('[other]\nsplit = "test"\nsizes.big = { n = 9 }')
    (kernel,) = find_kernels(read_spec(study.spec), study.spec)
    assert (kernel.name, kernel.sizes) == ("other", {"big": {"n": 9}})


def test_sizes_that_need_no_value(study):
    study.add_kernel(
        "scan",
        """long total;
        void f(int n, int *p) { for (int i = 0; i < n; i++) total += p[i]; }
        int main(void) { int p[70] = {0}; f(70, p); }""",
    )
    study.edit("sizes.tiny = { n = 40 }", "")
    (kernel,) = find_kernels(read_spec(study.spec), study.spec)
    assert kernel.sizes == {"default": {"n": 70, "total": 0}}


def test_a_third_of_each_sort_of_our_kernels_is_held_out():
    catalogue = tomllib.loads((EXPERIMENTS / "kernels" / "kernels.toml").read_text())
    assert catalogue.keys() == {file.stem for file in EXPERIMENTS.glob("kernels/*.c")}
    sorts = Counter(entry["sort"] for entry in catalogue.values())
    held = Counter(entry["sort"] for entry in catalogue.values() if entry["split"] == "test")
    assert held == {sort: count // 3 for sort, count in sorts.items()}


@pytest.mark.parametrize(
    "name",
    [
        "quick",
        "models",
        "ablations",
        "convergence",
        "misses",
        "speed",
        "unroll",
        "fusion",
        "choosers",
    ],
)
def test_our_experiments_name_valid_models(name):
    path = EXPERIMENTS / f"{name}.toml"
    spec = read_settings(path, Spec)  # Not `read_spec`, which needs every compiler installed.
    machine = study_machine(spec, path)
    assert load_models(spec, path, machine) or load_pipelines(spec, path, machine)


def test_the_example_of_the_manual_runs(study):
    manual = (EXPERIMENTS.parent / "docs" / "experiments.md").read_text()
    spec, catalogue = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    if not shutil.which("gcc"):
        pytest.skip("the example uses gcc")
    (folder := study.folder / "kernels").mkdir()
    shutil.copy(EXPERIMENTS / "kernels" / "matmul.c", folder)
    (folder / "kernels.toml").write_text(catalogue)
    study.spec.write_text(spec)
    frame = study.run().frame
    assert set(frame["status"]) == {"ok"}
    assert frame["kind"].value_counts()[["order", "model", "baseline"]].tolist() == [6, 7, 1]
