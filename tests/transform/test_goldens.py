"""Each file names its passes on its first line. `--update-goldens` rewrites the outputs."""

from pathlib import Path

import pytest
from running import STRICT, output_of

import polyloop

SOURCES = sorted((Path(__file__).parents[1] / "goldens").glob("*.c"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_golden(source, golden):
    program = polyloop.read(source)
    result = program.optimize(source.read_text().splitlines()[0].removeprefix("// passes: "))
    golden(source.with_suffix(".expected"), result.code.decode())
    assert output_of(result.code + b"int main(void) {}\n", *STRICT) == ""
    assert program.verify(result.program())
