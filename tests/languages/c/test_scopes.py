"""A pragma stops the code in its scope, and no other."""

import re

import pytest

import polyloop

LOOP = "for (int i = 0; i < 9; i++) A[i] = A[i] * 3 + 1;"
PUSH, POP = "#pragma float_control(precise, on, push)", "#pragma float_control(pop)"
ON, OFF = "#pragma STDC FENV_ACCESS ON", "#pragma STDC FENV_ACCESS OFF"
SAVE, TRAP, RESTORE = (
    f"#pragma GCC {words}" for words in ("push_options", 'optimize("trapv")', "pop_options")
)
ATTRIBUTE = '#pragma clang attribute push(__attribute__((annotate("x"))), apply_to = {})'
END = "#pragma clang attribute pop"


def under(condition, *lines):
    return "\n".join([condition, *lines, "#endif"])


# `free` and `stopped` stand for a function with a loop, and in capitals for just the loop.
CASES = {
    "a pair": ["free", PUSH, "stopped", POP, "free"],
    "nested pairs": [PUSH, PUSH, POP, "stopped", POP, "free"],
    "a bare push": ["#pragma float_control(push)", "free", "#pragma float_control(except, on)", "stopped", POP, "free"],
    "a setting before the push": ["#pragma float_control(except, on)", PUSH, POP, "stopped"],
    "a pop with no push": [under("#ifdef OTHER", "#pragma float_control(except, on)", POP), "stopped"],
    "a push of another build": [under("#ifdef OTHER", "#pragma float_control(push)"), "#pragma float_control(except, on)", under("#ifdef OTHER", POP), "stopped"],
    "a pop of another build": [PUSH, under("#ifdef OTHER", POP), "stopped"],
    "both under one test": [under("#ifdef __clang__", PUSH), "stopped", under("#ifdef __clang__", POP), "free"],
    "a test that changes": ["#define X", under("#ifdef X", PUSH), "#undef X", under("#ifdef X", POP), "stopped"],
    "another build's second push": [PUSH, under("#ifdef OTHER", PUSH), POP, "stopped"],
    "switched off": ["free", ON, "stopped", OFF, "free"],
    "off only until a pop": [ON, "#pragma float_control(push)", OFF, POP, "stopped"],
    "off only in a block": [ON, "void g(void) {", OFF, "}", "stopped"],
    "a block": ["void g(void) {", "FREE", "{", ON, "STOPPED", "}", "FREE", "}", "free"],
    "a block of clang's": ["void g(void) {", "{", "#pragma clang fp reassociate(on)", "{", "STOPPED", "}}", "FREE", "}"],
    "options": ["free", SAVE, TRAP, "stopped", RESTORE, "free"],
    "options that are reset": [TRAP, "stopped", "#pragma GCC reset_options", "free"],
    "the wrong pop": [SAVE, TRAP, "#pragma float_control(push)", POP, "stopped"],
    "options on a prototype": [SAVE, TRAP, "void g(void);", RESTORE, "void g(void) {", "STOPPED", "}", "free"],
    "an attribute": ["free", ATTRIBUTE.format("function"), "stopped", END, "free"],
    "an attribute on a variable": [ATTRIBUTE.format("variable"), "extern double A[9];", END, "stopped"],
    "operators": ['_Pragma("float_control(precise, on, push)")', "stopped", '_Pragma("float_control(pop)")', "free"],
    "macros": ['#define BEGIN _Pragma("GCC push_options") _Pragma("GCC optimize(\\"trapv\\")")', '#define DONE _Pragma("GCC pop_options")', "BEGIN", "stopped", "DONE", "free"],
    "a macro that may be empty": [under("#ifdef OTHER", '#define DONE _Pragma("float_control(pop)")', "#else", "#define DONE"), PUSH, "DONE", "stopped"],
    "offloading": ["#pragma omp declare target", "stopped", "#pragma omp end declare target", "free"],
    "an unknown one": ["free", "#pragma vendor magic", "stopped"],
    "an unknown one about a name": ["stopped", "#pragma vendor overlay(A)"],
    "an unknown one in a function": ["void g(void) {", "STOPPED", "{", "#pragma magic", "}}", "free"],
    "headers": ["free", '#include "begin.h"', "stopped", '#include "end.h"', "free", '#include "begin.h"', "stopped"],
    "a header that cleans up": ['#include "both.h"', "free"],
}  # fmt: skip


@pytest.mark.parametrize("lines", CASES.values(), ids=CASES)
def test_a_pragma_stops_just_the_loops_in_its_scope(lines, tmp_path):
    for name, text in {"begin": PUSH, "end": POP, "both": f"{PUSH}\n{POP}"}.items():
        (tmp_path / f"{name}.h").write_text(text + "\n")
    text = "\n".join(["double A[9];", *lines, ""])
    expected = [word.lower() == "free" for word in re.findall(r"(?i)\b(?:free|stopped)\b", text)]
    text = re.sub(r"free|stopped", lambda at: f"void f{at.start()}(void) {{ {LOOP} }}", text)
    (tmp_path / "f.c").write_text(re.sub("FREE|STOPPED", LOOP, text))
    nests = polyloop.read(tmp_path / "f.c").nests()
    assert [nest.modelled for nest in nests] == expected
    assert all("#pragma" in nest.reason for nest in nests if not nest.modelled)
