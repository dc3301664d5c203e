"""Programs that a careless reader gets wrong. Each prints the same after `opt`, or is left alone.

A file in `faults/` has the arguments of `opt` and the build in its header.
"""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from running import output_of

from polyloop.cli.main import cli

FAULTS = sorted((Path(__file__).parents[2] / "faults").glob("*.c"))
REFUSED = {
    "barrier-in-a-pure-helper": "`sync_all`, which holds a directive",
    "contraction-pragma-in-a-helper": "`cross`, which holds a directive",
    "function-named-like-a-builtin": "`expect`",
    "globals-joined-by-alias": "`alias`",
    "macro-runs-past-the-nest": "only part of what a macro expands to",
    "one-array-at-two-widths": "a dependence on img",
    "pragma-from-a-macro-before": "#pragma omp parallel",
    "pragma-from-a-macro-inside": "#pragma omp",
    "summary-misses-an-inlined-global": "a dependence on level",
    "threadprivate-global": "no loop is both parallel",
}


@pytest.mark.parametrize("path", FAULTS, ids=lambda path: path.stem)
def test_the_output_prints_the_same(path, tmp_path, monkeypatch):
    monkeypatch.chdir(path.parent)
    source, out = path.read_text(), tmp_path / "out.c"
    options, (compiler, *flags) = (
        shlex.split(re.search(f"// {key}:(.*)", source)[1]) for key in ("opt", "build")
    )
    run = CliRunner().invoke(cli, ["opt", str(path), "-o", str(out), "--json", *options])
    nests = json.loads(run.stdout)["nests"]
    if path.stem in REFUSED:
        assert any(REFUSED[path.stem] in remark["message"] for remark in nests[0]["remarks"])
    else:
        assert any(nest["changed"] for nest in nests)
    before, after = (
        output_of(code, *flags, "-fno-sanitize=all", compiler=compiler)
        for code in (source, out.read_text())
    )
    assert before == after
