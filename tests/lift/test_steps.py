"""Counters and pointers that each path through a body steps for itself."""

from running import STRICT, output_of
from snippets import nest_of

import polyloop

SIGNATURE = "(int n, int m, const int *p, int *q)"
LOOP = "int k = 0; for (int i = 0; i < n; i++)"
EVEN = [
    "if (p[8] % 3 == 0) { q[0] = p[0]; p++; q++; continue; } q[0] = p[0] + p[8]; p++; q++;",
    "if (*p % 3) *q++ = *p; else *q++ = -1; *q++ = *p++;",
    "if (*p % 3) { *q++ = 1; *q++ = *p; } else { q[0] = q[1] = 2; q += 2; } p++;",
    "if (p[i] % 3) { q[k] = 1; k += m; continue; } for (int j = 0; j < m; j++) q[k + j] = j; k += m;",
    "switch (p[i] & 3) { case 0: q[k++] = 5; break; case 1: k++; break; default: q[k++] = i; }",
    "if (p[i] % 3) q[k++] = 1; else q[k++] = 2; if (p[i] == 44) break;",
]
UNEVEN = [
    "if (p[i] % 3) q[k++] = 1; else { q[k] = 2; k += 2; }",
    "if (p[i] % 3) { k++; if (p[i] == 44) break; } else k++; q[k] = i;",
    "if (p[i] % 3) k += m; else k += m; m = p[i] & 1; q[k] = i;",
    "if (p[i] % 3) { k++; continue; } if (p[i] & 1) continue; q[k++] = i;",
]


def test_they_have_closed_forms_only_if_all_paths_agree():
    def is_known(body):
        nest = nest_of(f"{LOOP} {{ {body} }}", f"void f{SIGNATURE}")
        accesses = (a for s in nest._placed.model.statements for a in s.accesses)
        return all(index is not None for a in accesses for index in a.subscripts)

    assert [body for body in EVEN + UNEVEN if is_known(body)] == EVEN


def test_the_new_code_steps_them_as_the_source_does():
    source = "#include <stdio.h>\nint P[200], Q[400];\n"
    for at, body in enumerate(EVEN + UNEVEN):
        source += (
            f"long f{at}{SIGNATURE} {{ {LOOP} {{ {body} }} return k + m + (p - P) + (q - Q); }}\n"
        )
    calls = "".join(f'printf("%ld\\n", f{at}(n, 3, P, Q)); show();' for at in range(at + 1))
    source += """
void show(void) { for (int z = 0; z < 400; z++) printf("%d ", Q[z]); }
int main(void) { for (int z = 0; z < 200; z++) P[z] = z * 11 % 47;
for (int n = 0; n < 30; n += 7) { CALLS } }""".replace("CALLS", calls)
    result = polyloop.read("p.c", source=source).optimize("unroll(i,2)")
    assert sum(nest.changed for nest in result.nests) == len(EVEN + UNEVEN)
    assert output_of(result.code, *STRICT) == output_of(source, *STRICT)
