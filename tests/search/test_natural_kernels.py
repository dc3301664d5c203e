"""Decisions of plain `opt` whose opposite was measured to be slower, on a fixed machine."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from snippets import new_code

import polyloop
from polyloop.rewriting import pipeline as rewriting

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.fixture
def optimized():
    return lambda name, **options: polyloop.read(
        EXPERIMENTS / f"natural/training/{name}.c"
    ).optimize(machine=EXPERIMENTS / "machines/zen4.toml", **options)


@pytest.mark.parametrize(
    "name", ["rgb_blur", "many_small", "max_pool", "escape_time", "local_alignment"]
)
def test_nothing_is_to_be_gained(optimized, name):
    assert optimized(name).recipe == ""


@pytest.mark.parametrize(
    ("name", "wanted", "unwanted"),
    [
        ("life", "time-tile", "vectorize|permute"),
        ("wave_leapfrog", "time-tile", "jam"),
        ("pair_potential", "permute", r"vectorize\(i@2,4"),
        ("blur_and_halve", r"y@12,1\),shrink@6\(wide\),shrink@6\(soft", "jam"),
        ("black_body", r"shrink@4\(square\),shrink@4\(flux", "jam"),
        ("swap_last_axes", r"jam\(c@3,4\)", "permute"),
        ("clamped_blur", r"split\(x@3\),vectorize", "permute"),
        ("ring_diffusion", "split", "time-tile"),
        ("dilated_convolution", "vectorize", "time-tile"),
        ("safest_routes", r"split\(to@4\),vectorize", "permute"),
        ("count_neighbours", "permute|vectorize", "block"),
    ],
)
def test_the_recipe(optimized, name, wanted, unwanted):
    recipe = optimized(name).recipe
    assert re.search(wanted, recipe) and not re.search(unwanted, recipe), recipe


@pytest.mark.parametrize(("name", "loops"), [("unsharp_mask", 3), ("black_body", 1)])
def test_a_pipeline_gets_threads_and_keeps_its_temporaries_small(optimized, name, loops):
    result = optimized(name, parallel=True)
    assert result.recipe.count("shrink") == 2 and result.recipe.count("parallel") == loops
    assert re.search(r"% 128 \*|_1\[256\]", result.to_c())


def test_a_remainder_by_the_loop_s_length_is_exact_and_leaves_the_main_loop(optimized):
    source = polyloop.read(EXPERIMENTS / "natural/training/ring_diffusion.c").nest()
    assert all(dependence.exact for dependence in source.dependences())
    assert re.search(r"v\[i\] = [^%\n]*;", optimized("ring_diffusion").to_c())


def test_an_index_variable_is_widened_with_its_subscript():
    source = polyloop.read(EXPERIMENTS / "natural/training/groundwater.c")
    result = source.optimize("time-tile(day,4,4,8),widen")
    new = new_code(result)
    assert "const int k" not in new and "(r - day) * " in new
    assert source.verify(result.program())


def test_a_plan_without_code_gives_way_to_the_next(optimized, monkeypatch):
    first, lowered = optimized("wave_leapfrog").recipe, rewriting.carried_out
    [tiles] = re.findall(r"time-tile\(.*?\)", first)

    def failing(nest):
        if tiles in map(str, nest.recipe):
            raise polyloop.Unknown("too hard")
        return lowered(nest)

    monkeypatch.setattr(rewriting, "carried_out", failing)
    second = optimized("wave_leapfrog")
    assert second.recipe and tiles not in second.recipe
    assert "too hard" in second.nests[0].remarks[-1].message


def test_an_outermost_loop_may_be_split():
    source = """void f(int n, float a[][3], float b[][3]) {
  for (int i = 0; i < n; i++) for (int c = 0; c < 3; c++) b[i][c] = a[i > 0 ? i - 1 : 0][c] + a[i][c];
}"""
    result = polyloop.read("f.c", source=source).optimize(
        machine=EXPERIMENTS / "machines/zen4.toml", sizes={"n": 10**7}
    )
    assert result.nests[0].order == ["i", "c"]


def test_a_part_is_planned_whose_nest_has_private_arrays_elsewhere():
    source = """void f(int n, float A[n][n], float B[n][n]) {
      int i, j;
      float last, next;
#pragma scop
      for (j = 0; j < n; j++) {
        last = 0;
        for (i = 0; i < n; i++) B[i][j] = last = last / 2 + A[i][j];
      }
      for (j = 0; j < n; j++) {
        next = 0;
        for (i = n - 1; i >= 0; i--) A[i][j] = next = next / 2 + B[i][j];
      }
#pragma endscop
    }"""
    result = polyloop.read("f.c", source=source).optimize()
    assert result.recipe.count("permute") == 2
    result.verify()


@pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")
@pytest.mark.parametrize(
    "body",
    [
        "for (int j = 0; j < n; j++) x[i] -= A[i][j] * y[j];",
        "double s = 0; for (int j = 0; j < n; j++) s += A[i][j] * y[j]; x[i] = s / n;",
    ],
)
def test_clang_does_not_gather_the_terms_of_jammed_sums(body):
    source = f"void f(int n, double A[n][n], double *x, double *y) {{ for (int i = 0; i < n; i++) {{ {body} }} }}"
    code = polyloop.read("f.c", source=source).optimize("jam(i,8),scalarize,widen").to_c()
    command = ["clang-22", "--target=x86_64-linux-gnu", "-O3", "-march=znver5", "-S", "-o-", "-xc", "-"]  # fmt: skip
    fenced, bare = (
        subprocess.check_output(command, input=text, text=True)
        for text in (code, code.replace("volatile", ""))
    )
    assert "gather" in bare and "gather" not in fenced


def test_swapped_buffers_give_the_same_text_on_every_reading():
    path = EXPERIMENTS / "natural/training/laplace_swapped.c"
    results = [polyloop.read(path).optimize("widen") for _ in range(12)]
    assert len({result.code for result in results}) == 1 and results[0].changed
