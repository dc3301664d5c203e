import json
import subprocess
import sys

import pytest

from polyloop import Cache, InputError, Machine
from polyloop.locality.host import VARIABLE, completed, host, on_linux, on_macos

FILES = "type", "level", "size", "ways_of_associativity", "coherency_line_size"
TINY = 'line_bytes = 32\nvector_bytes = 16\n[[cache]]\nname = "Only"\nbytes = 1024\nways = 2\n'


def linux(root, architecture, features, *caches, sve=None):
    for at, row in enumerate(caches):
        index = root / f"sys/devices/system/cpu/cpu0/cache/index{at}"
        index.mkdir(parents=True)
        for name, value in zip(FILES, row.split(), strict=False):
            (index / name).write_text(value + "\n")
    (root / "proc/sys/abi").mkdir(parents=True)
    (root / "proc/cpuinfo").write_text(f"processor : 0\nFeatures : {features}\n")
    if sve:
        (root / "proc/sys/abi/sve_default_vector_length").write_text(f"{sve}\n")
    return completed(on_linux(root), architecture, 4096)


def sizes(machine):
    return [level.bytes >> 10 for level in machine.cache]


def test_the_instruction_cache_is_left_out(tmp_path):
    caches = "Data 1 48K 12 64", "Instruction 1 32K 8 64", "Unified 2 2048K 16 64"
    assert linux(tmp_path, "x86_64", "sse2 avx", *caches) == Machine(
        64, 32, (Cache("L1", 48 << 10, 12), Cache("L2", 2 << 20, 16))
    )


@pytest.mark.parametrize(
    ("caches", "expected"),
    [
        ((), [64, 1024, 32768]),
        (("Data 1", "Instruction 1", "Unified 2"), [64, 1024]),
        (("Data 1 32K 0 64", "Unified 2 2M"), [32, 2048]),
        (("Unified 2 512K 16 64",), [64, 512]),
        (("Data 1 64K 4 64", "Unified 2 2048K 8 64", "Unified 3 1024K 16 64"), [64, 2048]),
    ],
)
def test_arm_has_its_own_vectors_however_little_is_told_of_its_caches(tmp_path, caches, expected):
    machine = linux(tmp_path, "aarch64", "fp asimd", *caches)
    assert (machine.vector_bytes, machine.vector_registers, sizes(machine)) == (16, 32, expected)


def test_scalable_vectors_have_the_length_that_the_kernel_gives_them(tmp_path):
    assert linux(tmp_path, "aarch64", "fp asimd sve", sve=32).vector_bytes == 32


def test_a_size_that_the_ways_do_not_divide_is_rounded(tmp_path):
    machine = linux(tmp_path, "x86_64", "sse2", "Data 1 32K 8 64", "Unified 3 16384K 11 64")
    assert (machine.vector_bytes, sizes(machine)) == (16, [32, 16383])


def test_apple_silicon_is_described_by_its_fast_cores():
    told = """hw.cachelinesize: 128
hw.l1dcachesize: 65536
hw.l2cachesize: 4194304
hw.perflevel0.l1dcachesize: 131072
hw.perflevel0.l2cachesize: 12582912
hw.perflevel0.name: Performance
"""
    machine = completed(on_macos(told), "arm64", 16384)
    assert (machine.line_bytes, machine.vector_bytes, machine.page_bytes) == (128, 16, 16384)
    assert (machine.vector_registers, sizes(machine)) == (32, [128, 12288])


def test_an_intel_mac_has_the_vectors_that_it_reports():
    told = "hw.l1dcachesize: 32768\nhw.optional.avx1_0: 1\nhw.optional.avx512vl: 0\n"
    machine = completed(on_macos(told), "x86_64", 4096)
    assert (machine.vector_bytes, machine.vector_registers, sizes(machine)) == (32, 16, [32])


def test_this_computer_can_be_described(monkeypatch):
    monkeypatch.delenv(VARIABLE)
    assert host().cache[0].name == "L1"


def test_the_environment_can_name_another_machine(tmp_path, monkeypatch):
    (tmp_path / "m.toml").write_text(TINY)
    (tmp_path / "f.c").write_text("void f(int *a) { for (int i = 0; i < 800; i++) a[i] = 0; }")
    monkeypatch.setenv(VARIABLE, str(tmp_path / "m.toml"))
    command = [sys.executable, "-m", "polyloop", "misses", tmp_path / "f.c", "--json"]
    [nest] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["nests"]
    assert nest["misses"] == {"Only": 100}


def test_a_bad_file_is_traced_to_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "none.toml"))
    with pytest.raises(InputError, match=rf"(?s)none\.toml: cannot read.*{VARIABLE} names"):
        host()
