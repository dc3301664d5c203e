"""LLVM's own tools read the remarks as they were meant."""

import shutil
import subprocess

import pytest
import yaml

import polyloop

SOURCE = r"""char g[64][64];
void größe(void) {
  for (int c = 1; c < 64; c++)
    for (int r = 0; r < 63; r++) g[r][c] += g[r + 1][c - 1] == '\t' ?	'a' + 1 : 2;
}"""


@pytest.mark.parametrize("version", [16, 22])
def test_names_and_messages_come_back(version, tmp_path):
    if not shutil.which(tool := f"llvm-remarkutil-{version}"):
        pytest.skip(f"{tool} is not installed")
    result = polyloop.read("it's größe.c", source=SOURCE).optimize("interchange,widen")
    (tmp_path / "r.yaml").write_bytes(result.remarks_yaml().encode())
    subprocess.run([tool, "yaml2bitstream", "r.yaml", "-o", "r.bin"], cwd=tmp_path, check=True)
    text = subprocess.check_output([tool, "bitstream2yaml", "r.bin"], cwd=tmp_path)
    records = list(yaml.load_all(text, yaml.BaseLoader))
    assert {(r["Function"], r["DebugLoc"]["File"]) for r in records} == {("größe", "it's größe.c")}
    read = ["".join(part["String"] for part in record["Args"]).split() for record in records]
    assert read == [remark.text.split() for remark in result.nests[0].remarks]
    assert r"'\t'" in read[0]
