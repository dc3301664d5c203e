"""Loops that hold a `#define`, an `#undef` or an `#if`."""

import pytest
from running import STRICT, output_of
from snippets import nest_of

import polyloop

LOOPS = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {\n"
HEAD = """#include <stdio.h>
#ifndef GAIN
#define GAIN 3
#endif
#define OUTER(x) INNER(x)
#define STEP 1
int A[9][9], seen;
"""
BODIES = [
    "#define ROUND(a, b) (((a) + (b) / 2) / (b) * GAIN)\nA[j][i] += ROUND(i * 7, j + 1);",
    "#define K 4\nint t[K] = {1, 2, 3, GAIN}; A[j][i] += K * t[j % K];\n#undef K",
    "A[j][i] += STEP;\n#undef STEP\n#define STEP (2 * GAIN)\nA[j][i] *= STEP;",
    "#define INNER(x) ((x) + GAIN)\nA[j][i] += OUTER(j) + STEP;",
    "A[j][i] += 1;\n#ifdef TRACE\nseen = seen % 99 * 3 + A[j][i]; if (j == 3) break;\n#endif",
    "#if GAIN > 5\nA[j][i] = seen++;\n#elif defined(TRACE)\nA[j][i] = 0;\n#else\nA[j][i] -= i;\n#endif",
    "#ifndef BIAS\n#define BIAS 2\n#endif\n#if 0\nit is gone\n#endif\nA[j][i] += BIAS;",
    "#ifdef _MSC_VER\nA[j][i] += 1;\n#else\nA[j][i] += 2;\n#endif",
]


def test_they_are_rewritten_and_right_in_other_builds():
    source = HEAD + "".join(
        f"void f{k}(int n) {{ {LOOPS}{b}\n}} }}\n" for k, b in enumerate(BODIES)
    )
    calls = "".join(f"f{k}(9);" for k in range(len(BODIES)))
    source += f'int main(void) {{ {calls} printf("%d %d %d %d", A[2][5], A[7][1], seen, STEP); }}'
    result = polyloop.read("program.c", source=source).optimize("interchange(i,j)")
    assert [nest.order for nest in result.nests] == [["j", "i"]] * len(BODIES)
    for flags in [], ["-DTRACE", "-DBIAS=9"], ["-DGAIN=6", "-D_MSC_VER"]:
        plain = (*STRICT, "-fno-sanitize=all", *flags)
        assert output_of(result.code, *plain) == output_of(source, *plain)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("#define CELL(x) V##x\nCELL()[i] = j;", "`#define`"),
        ("#define ON 1\n#if ON\nV[i] = j;\n#endif", "cannot be repeated"),
        ("#ifdef __clang__\nV[i] = j;\n#endif", "about the compiler"),
        ("V[i] = j;\n#ifdef APART\n} for (;;) {\n#endif\nW[i] = j;", "cuts through"),
    ],
)
def test_what_new_code_could_not_repeat_is_left_alone(body, reason):
    with pytest.raises(polyloop.Unknown, match=reason):
        nest_of(f"{LOOPS}{body}\n}}").interchange("i", "j")
