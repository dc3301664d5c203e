"""A flag means to the reader what it means to the compiler, or else is named."""

import json

import pytest
from snippets import directions

import polyloop
from polyloop.rewriting.entries import sources

SOURCE = """
#ifndef STEP
#define STEP 0
#endif
enum small { ONE };
double A[99];
void f(int n) { for (int i = 0; i < n; i++) A[i + ({})] = A[i]; }
"""


def read(step, command, folder):
    """The nest of a file in a database whose command runs in another folder."""
    (folder / "build").mkdir(exist_ok=True)
    (folder / "f.c").write_text(SOURCE.replace("{}", step))
    entry = {"directory": str(folder / "build"), "file": "../f.c", "command": command}
    (folder / "db.json").write_text(json.dumps([entry]))
    (source,) = sources([folder / "db.json"])
    return polyloop.read(source.path, source.flags).nest()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "build").mkdir()
    for name, text in {
        "step.h": "#define STEP 1\n",
        "step.h.gch": "gpch made by another compiler",
        "step.h.pch": "CPCH likewise",
        "outer.rsp": "\ufeff-O2\r\n@inner.rsp\r\n",
        "inner.rsp": "'-DSTEP=(2 - 1)'",
        "endless.rsp": "@endless.rsp",
    }.items():
        (tmp_path / "build" / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("step", "flags"),
    [
        ("STEP", "@outer.rsp"),
        ("STEP", "-Wp,-MMD,f.d,-DSTEP=1"),
        ("STEP", "-Xpreprocessor -DSTEP=1"),
        ("STEP", "-include step.h"),
        ("STEP", "--include=step.h"),
        ("STEP", "-imacros step.h"),
        ("STEP", "-Xclang -include-pch -Xclang step.h.pch -Xclang -include -Xclang step.h"),
        ("STEP", "-include-pch step.h.pch"),
        ("sizeof(enum small) == 1", "-fshort-enums"),
        ("(char)200 > 0", "--target=aarch64-linux-gnu"),
        ("(char)200 > 0", "-funsigned-char"),
    ],
)
def test_a_flag_changes_what_is_read(step, flags, folder):
    plain = "cc -fsigned-char" if "char" in step else "cc"
    assert not directions(read(step, f"{plain} -c ../f.c", folder))
    nest = read(step, f"ccache cc {flags} -MD -MT f.o -MF f.d -o f.o -c ../f.c", folder)
    assert directions(nest) == {("flow", "A"): {"<"}}


def test_a_flag_for_the_processor_defines_its_macros(folder):
    (folder / "build/wide.h").write_text("#ifdef __AVX2__\n#define STEP 1\n#endif\n")
    command = "x86_64-linux-gnu-gcc -include wide.h -c ../f.c"
    assert not directions(read("STEP", command, folder))
    assert directions(read("STEP", command + " -mavx2", folder))


@pytest.mark.parametrize(
    "flag", ["-ftrapv", "-fsingle-precision-constant", "-mfpmath=387", "-fmagic", "-x c++"]
)
def test_a_flag_that_is_not_understood_is_named(flag, folder):
    assert f"`{flag}`" in read("1", f"cc {flag} -c ../f.c", folder).reason


def test_the_usual_flags_stop_nothing(folder):
    flags = """-O2 -g3 -pipe -Wall -Werror=format -pedantic -fPIC -fno-omit-frame-pointer -flto=auto
    -fstack-protector-strong -fstack-clash-protection -fcf-protection -ffunction-sections -pthread
    -fvisibility=hidden -fsanitize=address -fopenmp -ffast-math -funroll-loops --param max=3 -x c
    -fno-tree-loop-distribute-patterns -fdiagnostics-color=always -std=gnu11 -Wl,-z,now -lm"""
    assert read("1", f"gcc {flags} -c ../f.c", folder).modelled


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cc --target=i686-linux-gnu", "pointers of 32 bits"),
        ("cc --target=x86_64-linux-gnu -mx32", "pointers of 32 bits"),
        ("cc -target wasm32", "pointers of 32 bits"),
        ("/opt/bin/arm-none-eabi-gcc", "pointers of 32 bits"),
        ("x86_64-w64-mingw32-gcc", "`long` of 32 bits"),
        ("cc @missing.rsp", "response file .*missing.rsp"),
        ("cc @endless.rsp", "response file .*endless.rsp"),
        ("cc -include-pch lost.pch", "precompiled header .*lost.pch"),
    ],
)
def test_a_command_that_cannot_be_followed_is_refused(command, message, folder):
    with pytest.raises(polyloop.InputError, match=message):
        read("1", f"{command} -c ../f.c", folder)


@pytest.mark.parametrize(("flags", "modelled"), [([], True), (["-ffreestanding"], False), (["-fno-builtin-sin"], False)])  # fmt: skip
def test_a_standard_name_is_the_users_own_without_builtins(flags, modelled):
    source = "double sin(double), A[9]; void f(void) { for (int i = 0; i < 9; i++) A[i] = sin(i); }"
    assert polyloop.read("f.c", flags, source=source).nest().modelled == modelled


def test_errno_does_not_matter_if_the_flags_say_so():
    source = """#include <errno.h>
#include <math.h>
int f(double *A) { for (int i = 0; i < 9; i++) A[i] = log(A[i]); return *&errno; }"""
    assert "errno" in polyloop.read("f.c", source=source).nest().reason
    assert polyloop.read("f.c", ["-fno-math-errno"], source=source).nest().modelled


def test_a_file_of_the_database_that_is_a_loop_of_links_is_named(tmp_path):
    (tmp_path / "f.c").symlink_to("f.c")
    entry = {"directory": ".", "file": "f.c", "command": "cc -c f.c"}
    (tmp_path / "db.json").write_text(json.dumps([entry]))
    (source,) = sources([tmp_path / "db.json"])
    with pytest.raises(polyloop.InputError, match=r"f\.c: cannot read the file"):
        polyloop.read(source.path, source.flags)
