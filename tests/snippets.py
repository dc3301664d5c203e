"""Small pieces of C for tests."""

from running import STRICT, output_of

import polyloop

GLOBALS = "unsigned A[40][40], B[40][40], V[200], W[200];\n"


def program_of(body, signature="void f(int n, int m)", head=GLOBALS, flags=(), **permissions):
    source = f"{head}{signature} {{\n{body}\n}}\n"
    return polyloop.read("kernel.c", flags, source=source, **permissions)


def nest_of(body, *arguments, **options):
    return program_of(body, *arguments, **options).nest("f")


def new_code(nest):
    """The file up to the guard's other branch, which is the nest as it was."""
    text = nest.to_c()
    return text[: max(text.rfind("} else {"), text.rfind("if (!safe"))]


def directions(nest, value_based=False):
    """The direction vectors as strings, by kind and array."""
    found = {}
    for dependence in nest.dependences(value_based):
        vectors = found.setdefault((dependence.kind, dependence.array), set())
        vectors |= {"".join(vector) for vector in dependence.directions}
    return found


def same_output(source, passes, *flags, read_flags=(), **options):
    """Optimise `f` in a whole program, and check that it prints the same, with no warning."""
    result = polyloop.read("program.c", read_flags, source=source).optimize(
        passes, function="f", **options
    )
    assert result.changed
    assert output_of(result.code, *STRICT, *flags) == output_of(source, *STRICT, *flags)
    return result
