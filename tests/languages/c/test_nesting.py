"""Syntax that would overflow libclang's stack is refused before libclang sees it."""

import pytest
from snippets import program_of

import polyloop
from polyloop import limits

SHAPES = {
    "else-if": lambda k: " else ".join(f"if (n == {x}) {{ V[i] = {x}; }}" for x in range(k)),
    "if": lambda k: "if (n) " * k + "V[i] = 1;",
    "for": lambda k: "for (; n;) " * k + "V[i] = 1;",
    "sum": lambda k: "V[i] = " + " + ".join(["V[i]"] * k) + ";",
    "choice": lambda k: "V[i] = " + "n ? 1 : " * k + "2;",
    "labels": lambda k: "switch (n) { " + "".join(f"case {x}: " for x in range(k)) + "V[i] = 1; }",
    "not": lambda k: "V[i] = " + "!" * k + "n;",
    "casts": lambda k: "V[i] = " + "(int)" * k + "n;",
    "typedef-casts": lambda k: "V[i] = " + "(number)" * k + "n;",
    "parentheses": lambda k: "V[i] = " + "(" * k + "n" + ")" * k + ";",
    "blocks": lambda k: "{" * k + "V[i] = 1;" + "}" * k,
}


def read(shape, count):
    body = f"for (int i = 0; i < n; i++) {SHAPES[shape](count)}"
    return program_of(body, head="typedef int number; int V[9];\n")


@pytest.mark.parametrize("shape", SHAPES)
def test_past_the_limit_the_file_is_refused(shape):
    with pytest.raises(polyloop.InputError, match=r"kernel.c:3:\d+: the file is over the limit"):
        read(shape, 30_000)


@pytest.mark.parametrize("shape", SHAPES)
def test_within_the_limit_the_file_is_read(shape):
    assert read(shape, limits.FILE_BRACKET_DEPTH - 10).functions == ["f"]


def test_long_lists_are_not_deep():
    table = ", ".join(["{-1, +2 * 3}"] * 6000)
    body = "if (n) V[0] = 1; else V[0] = 2;\n" * 2100
    assert program_of(body, head=f"int V[9], T[][2] = {{{table}}};\n").functions == ["f"]
