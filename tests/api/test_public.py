import pkgutil
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import examples
from snippets import nest_of

import polyloop

ROOT = Path(__file__).parents[2]
PAGES = ("tutorial", "api", "passes", "concepts", "writing-a-pass", "schedules", "prove", "learning", "vectors")  # fmt: skip


def test_the_public_names():
    assert " ".join(polyloop.__all__) == (
        "Cache Differs Illegal InputError Linear LoopBody Machine Nest Operation Order Pair "
        "PolyloopError Program Refused Scheduled Unknown audit audit_passes build_report cc chain compare_builds "
        "converge converge_passes find_cycle find_endless find_faults find_unsound from_isl "
        "generate installed_models read"
    )


def test_no_subpackage_has_the_name_of_a_function():
    modules = {module.name for module in pkgutil.iter_modules(polyloop.__path__)}
    assert "lift" in modules and modules.isdisjoint(polyloop.__all__)


def test_a_table_keeps_source_text_as_text_in_a_notebook():
    page = nest_of("for (int i = 0; i < n; i++) V[i] = W[i] <n;").statements._repr_html_()
    assert "W[i] &lt;n;" in page


WORDS = [
    "unroll",
    "tile",
    "interchange",
    "skew",
    "shift",
    "pack",
    "fuse",
    "(",
    ")",
    ",",
    "i",
    "j",
    "j@3",
    "0",
    "2",
    "-1",
    " ",
    "é",
    "9" * 30,
]


@settings(max_examples=examples(300))
@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join) | st.text(max_size=9) | st.builds(
    "{}({})".format, st.sampled_from(WORDS[:7]), st.lists(st.sampled_from(WORDS[10:]), max_size=4).map(",".join)
))  # fmt: skip
def test_any_pipeline_text_runs_or_gets_a_message(text):
    try:
        assert SQUARE.optimize(text).modelled
    except polyloop.PolyloopError as error:
        assert str(error)


SQUARE = nest_of("for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) A[i][j] = B[j][i];")


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_python_examples_run_and_print_what_the_page_shows(page, monkeypatch, capsys):
    if page == "docs/prove.md" and not shutil.which("clang-22"):
        pytest.skip("no clang-22")
    monkeypatch.chdir(ROOT)
    blocks = re.findall(
        r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", (ROOT / page).read_text(), re.S
    )
    assert blocks
    names = {}
    for code, shown in blocks:
        exec(code, names)
        printed = capsys.readouterr().out
        assert not shown or printed == shown
