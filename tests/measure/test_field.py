"""Many versions in one build, each compared with the source on the timed input."""

import pytest

import polyloop
from polyloop.languages.builder import Version
from polyloop.measure import field
from polyloop.measure.signature import signature_of

SOURCE = """static float twice(float x) { return 2 * x; }
void f(int n, float A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) A[i][j] = 0.25f * (A[i - 1][j] + twice(A[i][j]));
}
"""


def raced(tmp_path, versions, source=SOURCE, command="cc -O1"):
    program = polyloop.read("f.c", source=source)._tree
    named = [Version(f"f_{name}", code.encode(), *rest) for name, (code, *rest) in versions.items()]
    own = field.Field(program, signature_of(program, "f"), named, command, tmp_path)
    own.build()
    return {name.removeprefix("f_"): label for name, label in own.race({"n": 20}, 2, 5, 0).items()}


def test_each_version_gets_its_own_verdict_from_one_build(tmp_path):
    nest = polyloop.read("f.c", source=SOURCE).nest()
    swapped, loops = nest.interchange("j", "i").to_c(), SOURCE[SOURCE.index("for") : -3].encode()
    labels = raced(
        tmp_path,
        {
            "swapped": (swapped, [loops]),
            "unrolled": (nest.unroll("i", 2).to_c(), [loops]),
            "unguarded": (swapped.replace("POLYLOOP_TYPE(n, int)", "0"), [loops]),
            "close": (SOURCE.replace("0.25f", "0.2500001f"),),
            "wrong": (SOURCE.replace("0.25f", "0.2501f"),),
            "short": (SOURCE.replace("j < n", "j < n - 1"),),
            "outside": (SOURCE.replace("i < n", "i < n * n"),),
        },
    )
    assert {name: own.check or own.status for name, own in labels.items()} == {
        **dict.fromkeys([field.SOURCE, field.CONTROL, "swapped", "unrolled"], "exact"),
        **dict.fromkeys(["wrong", "short"], "different"),
        **dict.fromkeys(["unguarded", "outside"], "failed"),
        "close": "rounding",
    }
    assert all(len(own.seconds) == (2 if own.check else 0) for own in labels.values())
    assert "A[1][19] is" in labels["short"].message and "guard" in labels["unguarded"].message
    # The second is the build without contraction, of those that differ.
    assert len(list(tmp_path.glob("*/versions"))) == 2


def test_a_version_that_does_not_build_costs_the_others_nothing(tmp_path):
    labels = raced(tmp_path, {"good": (SOURCE,), "bad": (SOURCE.replace("0.25f", "no"),)})
    assert (labels["good"].check, labels["bad"].status) == ("exact", "build-failed")


def test_a_difference_that_goes_with_the_compilers_licence_is_no_fault(tmp_path):
    loose = SOURCE.replace(
        "  for (int j", "#ifdef __FAST_MATH__\n  A[0][0]++;\n#endif\n  for (int j"
    )
    assert (
        raced(tmp_path, {"loose": (loose,)}, command="cc -O1 -ffast-math")["loose"].check
        == "uncontracted"
    )


@pytest.mark.parametrize("body", ["", "A[0][0] = 1 / 0.0f;"])
def test_nothing_is_labelled_where_a_check_could_not_fail(tmp_path, body):
    source = f"void f(int n, float A[n][n]) {{ {body} }}"
    assert raced(tmp_path, {"same": (source,)}, source)["same"].status == "no-input"
