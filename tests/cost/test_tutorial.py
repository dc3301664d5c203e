"""docs/writing-a-model.md, run from top to bottom in an empty folder."""

import doctest
import re
import shlex
import sys
from pathlib import Path

from click.testing import CliRunner

from polyloop.cli.main import cli

TUTORIAL = Path(__file__).parents[2] / "docs" / "writing-a-model.md"


def test_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace, checked = {}, 0
    for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", TUTORIAL.read_text()):
        if language in ("python", "c"):
            Path(text.split()[1]).write_text(text)
        elif language == "console":
            for command, shown in re.findall(r"(?ms)^\$ polyloop ([^\n]*)\n(.*?)(?=^\$ |\Z)", text):
                result = CliRunner().invoke(cli, shlex.split(command), catch_exceptions=False)
                assert result.output.strip() == shown.strip()
                checked += 1
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(text, namespace, "tutorial", None, 0)
            assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
            namespace, checked = session.globs, checked + 1
    assert checked == 5
    for module in ("mine", "rules"):
        del sys.modules[module]
