"""What can stand around a generated nest and bear on it, and the ways in which it can be built."""

from dataclasses import dataclass

# The macros in lower case have names that polyloop would give to its own variables.
PRELUDE = """
typedef __SIZE_TYPE__ size_t;
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#ifndef K
#define K 5
#endif
#define j_tile 3
#define j_from j_tile
unsigned A[128][128], B[128][128], V[256], F[8192], *R[128], global;
long after[8];
enum colour { RED, GREEN };
enum { SPAN = 4 };
static const int margin = 2;
void *memset(void *, int, size_t), *memcpy(void *, const void *, size_t), *malloc(size_t);
void *calloc(size_t, size_t), free(void *), abort(void) __attribute__((noreturn));
"""
# The reader is given those in which the function names the key, since it takes time over each.
DECLARATIONS = {
    "peek": "static __inline__ unsigned peek(const unsigned *cells, int at) { return cells[at + 64]; }",
    "cap": "static __inline__ int cap(unsigned *cell, unsigned most) { if (*cell <= most) return 0; *cell %= 999u; return 1; }",
    "spread": "static __inline__ void spread(unsigned *cells, int n, unsigned x) { while (n-- > 0) *cells++ += x; }",
    "note": "static __inline__ void note(int *counter) { after[5] = *counter; }",
    "TRACE": "#ifdef OTHER\n#define TRACE() (after[4] = i * 64 + w)\n#else\n#define TRACE()\n#endif",
    "SCALED": "#ifdef OTHER\n#define SCALED(x) ((x) * 5u)\n#else\n#define SCALED(x) ((x) + 1u)\n#endif",
    "bodies": "struct body {\n#ifdef OTHER\n  unsigned char mass;\n#else\n  unsigned mass;\n#endif\n} bodies[128];",
    "Alias": 'extern unsigned Alias[128][128] __attribute__((alias("A")));',
    "Label": 'extern unsigned Label[128][128] __asm__("B");',
    "half": "typedef unsigned short __attribute__((may_alias)) half;",
    "own": "unsigned own;\n#pragma omp threadprivate(own)",
    "PRAGMA": "#define PRAGMA(x) _Pragma(#x)",
    "inner": "static __inline__ int inner(int n) { return n - margin; }",
    "weighed": "static __inline__ unsigned weighed(unsigned x) { return x * SPAN + margin; }",
    "mixed": "static __inline__ unsigned mixed(const unsigned *q, int j) { const unsigned k = 3; unsigned t = q[j] + margin; int i; for (i = 0; i < 2; i++) t = t * k + SPAN; return t; }",
    "cursor": "int cursor;\nstatic __inline__ unsigned at_cursor(void) { return V[cursor]; }",
    "level": "unsigned level;\nstatic __inline__ void raise_level(unsigned x) { level = level * 3u + x; }",
    "ticket": "unsigned drawn;\nunsigned ticket(void) { return drawn += 5; }\nstatic __inline__ unsigned past_ticket(unsigned x) { return x + drawn; }",
    "grid": "struct grid { int rows; unsigned cells[64][64]; struct { unsigned cells[128]; } edge; } grid;",
    "columns": "struct { int columns; } shape;\n#define columns shape.columns",
    "E": "#define SIDE 64\nunsigned char E[SIDE][SIDE];\n#undef SIDE",
    "L": "unsigned long L[64][64];",
    "D": "double D[64][64];",
    "TWICE": "#define TWICE(x) (__extension__({ global = (x); global + global; }))",
    "WEST": f"int WEST[64] = {{{', '.join(str(max(0, at - 1)) for at in range(64))}}};",
    "EAST": f"unsigned char EAST[64] = {{{', '.join(str(at + 1) for at in range(64))}}};",
    "PICK": f"long PICK[64] = {{{', '.join(str(at * at * 7 % 13 % (at + 1)) for at in range(64))}}};",
    "duos": "typedef struct { unsigned low, high; } duo;\nduo duos[128];\nstatic __inline__ duo crossed(duo a, duo b) { duo r = {0, 0}; a.low += b.high; r.high = a.low; r.low = a.high * 3u + b.low; return r; }",
    "halves": "static __inline__ void halves(unsigned x, unsigned *high, unsigned *low) { *high = x >> 8; *low = x - *high; }",
    "exchange": "static __inline__ void exchange(unsigned **x, unsigned **y) { unsigned *z = *x; *x = *y; *y = z; }",
    "stamped": 'unsigned stamped;\nstatic __inline__ unsigned stamp(void) { __asm__(""); return stamped = stamped * 5u + 1; }',
    "weights": "unsigned weights[9];",
    "kept": "struct { unsigned *cells; } kept;\nstatic __inline__ void keep(unsigned *cells) { kept.cells = cells; }",
    "SOME": "enum kind {\n#ifdef OTHER\n  NONE = -1,\n#else\n  NONE,\n#endif\n  SOME = 2 };",
    "units": "#ifdef OTHER\nunsigned char unit;\n#else\nunsigned unit;\n#endif\n__typeof__(unit) units[128];",
    "GAIN": "#ifndef GAIN_OF\n#define GAIN_OF(x) ((x) + 2u)\n#endif\n#define PASTE(a, b) a##b\n#define GAIN(x) PASTE(GAIN, _OF)(x)",
    "reach": "#ifdef OTHER\n#define STRIDE 2\n#else\n#define STRIDE 1\n#endif\nstatic __inline__ int stride(int x) { return x + STRIDE; }\nstatic __inline__ int reach(int x) { return stride(x) - 1; }",
}  # fmt: skip
OTHER_BUILDS = (
    ("-DOTHER",),
    ("-DOTHER",),
    ("-UK", "-DK=2", "-DGAIN_OF(x)=((x) * 7u)"),
    ("-UK", "-DK=(3L + 4)", "-DOTHER"),
)


@dataclass(frozen=True)
class Feature:
    """The templates are the writer's. If it must stop the nest, `cause` is named.

    The nest stands at the braces of `around`. `permits` is an option of `polyloop.read`.
    """

    before: str = ""
    after: str = ""
    cells: tuple = ()
    values: tuple = ()
    bounds: tuple = ()
    statements: tuple = ()
    attribute: str = ""
    head: str = ""
    cause: str | None = None
    around: str = "{}"
    permits: str = ""

    @property
    def templates(self):
        return self.cells + self.values + self.bounds + self.statements


FEATURES = {
    "cleanup": Feature(attribute="__attribute__((cleanup(note)))"),
    "clause": Feature(after="#pragma omp parallel num_threads(2) if (i > 1) reduction(+ : top)\ntop++;"),
    "macro of another build": Feature(after="TRACE();"),
    "inactive #if": Feature(after="%:ifdef OTHER\nafter[4] = i + (long)t;\n%:endif"),
    "return under #if": Feature(after="#ifndef OTHER\nreturn top;\n#endif\nafter[4] = i + w;"),
    "changing macro": Feature(statements=("{cell} = SCALED({value});",)),
    "changing field": Feature(cells=("bodies[{row}].mass",)),
    "address of a cell": Feature(statements=("V[3] += V[{row}] * (&V[{row}] != &V[{column}]);", "{cell} += B[{row}][{column}] + (unsigned)(&B[{row}][{column}] - B[64] > 2);")),
    "member array": Feature(before="struct { unsigned w, a[128]; } box = {1, {2}}; unsigned *into = box.a + 1;", cells=("box.a[{row}]", "into[{row}]"), after="for (k = 0; k < 128; k++) V[k] += box.a[k];"),
    "memcpy across types": Feature(before="float *floats = (float *)(void *)F;", statements=("memcpy(floats + ({row}), floats + (200 + {column}), sizeof(float));", "memset(floats + ({row}), 0, 2 * sizeof(float));")),
    "scalar in memory": Feature(statements=("global = {value}; B[{row}][{column}] = 1; {cell} = global;",)),
    "size of an enum": Feature(cells=("A[{row} + (int)sizeof(enum colour)][{column}]",)),
    "sign of char": Feature(cells=("A[{row}][{column} + ((char)200 > 0)]",)),
    "alias": Feature(cells=("Alias[{row}][{column}]",), cause="Alias"),
    "assembler name": Feature(cells=("Label[{row}][{column}]",), cause="Label"),
    "may_alias": Feature(statements=("((half *)V)[{row}] += 3;",), cause="may_alias"),
    "threadprivate": Feature(before="own = 3;", statements=("{cell} += own;",)),
    "errno": Feature(head="#include <errno.h>\n#include <math.h>\n", before="int *error = &errno; *error = 0;", statements=("{cell} = log({value} % 3u - 1.0) > 0; V[{row}] += *error;",), cause="errno"),
    "pragma from a macro": Feature(statements=("PRAGMA(omp target)\nV[{row}] += 1;",), cause="#pragma"),
    "parallel region": Feature(around="#pragma omp parallel num_threads(2)\n#pragma omp critical\n{{ {} }}"),
    "hint": Feature(statements=("{{ int z;\n#pragma GCC unroll 2\nfor (z = 0; z < 3; z++) B[{row} + z][{column}] += {value}; }}",)),
    "array in the loop": Feature(statements=("{{ unsigned part[3] = {{1, 2}}; int z; for (z = 1; z < 3; z++) part[z] += {value}; {cell} = part[1] ^ part[2] * part[0]; }}",)),
    "array of run-time size": Feature(statements=("{{ unsigned part[u + 1], z; for (z = 0; z <= u; z++) part[z] = z + {value}; {cell} += part[u] - part[0] * 3u; }}",)),
    "heap in the loop": Feature(statements=("{{ unsigned *part = malloc(2 * sizeof *part); part[0] = {value}; part[1] = 5; {cell} += part[0] * part[1]; free(part); }}",)),
    "scratch row": Feature(before="unsigned scratch[2] = {3, 4};", statements=("scratch[0] = {value}; scratch[1] = 7; {cell} += scratch[0] * scratch[1];", "{{ int z; for (z = 0; z < 2; z++) scratch[z] = B[{row}][{column} + z]; {cell} += scratch[0] * scratch[1]; }}"), after="after[4] += scratch[0] + scratch[1];"),
    "swapped buffers": Feature(before="unsigned *now = F + 1000, *next = F + 2000, *third = F + 3000;", cells=("now[{row}]", "next[{row}]"), statements=("{{ unsigned *old = now; now = next; next = old; }}", "{{ unsigned *old = now; now = next; next = third; third = old; }}"), after="now[0] += 1; next[0] += 2; third[0] += 3;"),
    "row chosen by data": Feature(statements=("{{ unsigned *chosen = F + B[{row}][{column}] % 8u * 128; chosen[{row}] += {value}; }}",)),
    "constant row length": Feature(cells=("F[({row} - 40) * 24 + ({column}) - 60]",)),
    "run-time step": Feature(statements=("{{ int z; for (z = 0; z < 7; z += m + 4) B[{row}][{column}] += (unsigned)z + {value}; }}",)),
    "complex": Feature(before="_Complex double waves[128] = {0};", statements=("waves[{row}] = waves[{column}] / 2 + ({value}) % 9u;",), after="for (k = 0; k < 128; k++) V[k] += (unsigned)__real__ waves[k];"),
    "prefetch and assert": Feature(statements=("__builtin_prefetch(&A[{row}][{column}]); if ({row} > 120) abort(); {cell} += 1;",)),
    "known before": Feature(before="unsigned *ahead = V + 1; int gap = K - 2;", cells=("ahead[{row}]", "V[{row} + gap]", "V[{row} + m]"), around="if (m > 0) {{\n{} }}"),
    "digraph": Feature(statements=("\n%:define LATE 2u\n{cell} += LATE;\n%:undef LATE\n",)),
    "#if in the loop": Feature(statements=("\n#ifdef OTHER\nV[{row}] += 7u * A[{column}][{row}];\n#elif K > 3\n{cell} += {value};\n#endif\nB[{row}][{column}]++;",)),
    "struct by value": Feature(statements=("{{ duo d = {{1, 2}}; d.low = {value}; d = crossed(d, duos[{row}]); duos[{column}] = crossed(duos[{column}], d); {cell} += d.high; }}", "{{ duo d = duos[{row}]; duos[{row}].low = {value}; {cell} += crossed(d, duos[{column}]).low; }}"), before="memset(duos, 1, sizeof duos);", after="for (k = 0; k < 128; k++) V[k] += duos[k].low ^ duos[k].high;"),
    "address of a local": Feature(statements=("{{ unsigned high, low; halves({value}, &high, &low); {cell} += high * 3u + low; }}", "halves({value}, &top, &t); {cell} += t;")),
    "swap in a helper": Feature(before="unsigned *front = F + 1000, *back = F + 2000;", cells=("front[{row}]", "back[{row}]"), statements=("exchange(&front, &back);",), after="V[2] += (unsigned)(front - back);"),
    "step on every path": Feature(statements=("{{ int z; unsigned *walk = V + ({row}); for (z = 0; z < 3; z++) {{ if ({cell} % 3u) {{ *walk++ = {value}; continue; }} *walk += 1; walk++; }} }}", "{{ int z, to = {row}; for (z = 0; z < m; z++) if (B[{column}][z] % 2u) V[to++] = {value}; else V[to++] ^= 5u; V[to]++; }}")),
    "declared call": Feature(before="stamped = 0;", statements=("B[{row}][{column}] = stamp(); {cell} += 1;",), permits="touches"),
    "constant as a bound": Feature(bounds=("margin + 3", "SPAN", "j_from + 1")),
    "helper as a bound": Feature(bounds=("inner(n)", "inner(m + 3)")),
    "helper with constants": Feature(values=("weighed({cell})",)),
    "helper with locals": Feature(values=("mixed(V, {row})", "mixed(B[{row}], {column})")),
    "helper reads a global": Feature(statements=("cursor = {row}; {cell} += 2u * at_cursor();", "for (cursor = 3; cursor < 6; cursor++) {cell} += at_cursor() + 1u;")),
    "helper writes a global": Feature(statements=("raise_level({value}); {cell} += level;", "level = {value}; raise_level(2); {cell} = level;")),
    "summarized helper": Feature(statements=("B[{row}][{column}] = 2u * ticket(); {cell} = past_ticket({value});",), permits="whole_program"),
    "array in a struct": Feature(cells=("grid.cells[{row} - 32][{column} - 32]", "grid.edge.cells[{row}]"), bounds=("grid.rows",)),
    "operand in a struct": Feature(values=("grid.cells[{inner} + 32][{outer} + 32]",)),
    "pointer to a struct": Feature(before="struct grid *whole = &grid;", cells=("whole->cells[{row} - 32][{column} - 32]", "whole->edge.cells[{row}]"), bounds=("whole->rows",)),
    "macro named like its field": Feature(bounds=("columns",)),
    "macro of an extent is gone": Feature(statements=("E[{inner} + 32][{outer} + 32] += {value};",)),
    "sizeof": Feature(values=("(unsigned)(sizeof A / sizeof A[0] + sizeof {cell})",), bounds=("(int)(sizeof after / sizeof *after)",)),
    "sizeof an array of the loop": Feature(statements=("{{ unsigned weights[2] = {{1, 2}}; weights[0] = {value}; {cell} += (weights[0] + weights[1]) / (sizeof weights / sizeof weights[0]); }}", "{{ const unsigned taps[] = {{3, 5, 7}}; unsigned z; for (z = 0; z < sizeof taps / sizeof *taps; z++) {cell} += taps[z]; }}")),
    "invariant choice": Feature(values=("(m > 2 ? u : {cell})", "(u % 2 ? {cell} : 9u)"), statements=("D[{outer} + 32][{inner} + 32] = (D[{outer} + 32][{inner} + 32] > 9 ? 1 : 0.5) * (m % 2 ? (double)n : D[{outer} + 32][{inner} + 32]);",)),
    "long long": Feature(before="long long limit = n * 0x100000001LL;", statements=("L[{outer} + 32][{inner} + 32] = (unsigned long long)limit != L[{outer} + 32][{inner} + 32] ? L[{outer} + 32][{inner} + 32] + 1 : 0;", "L[{row} - 32][{column} - 32] += limit * (({value}) % 9u);"), bounds=("limit % 8",)),
    "switch": Feature(statements=("switch (({row}) % 3) {{ case 0: {cell} += 2u; break; case 1: V[{column}] = {value}; __attribute__((fallthrough)); default: {cell} ^= 5u; }}", "switch (m) {{ case 1: case 4: {cell} = {value}; break; case 2: continue; }}")),
    "case label in a block": Feature(before="int from = 2;", values=("V[{row} + from]",), bounds=("from + 3",), around="switch (m) {{ case 2: {{ from = 0; __attribute__((fallthrough)); default: ;\n{} }} }}"),
    "statement expression": Feature(values=("(TWICE({cell}) - TWICE(B[{row}][{column}]) * 3u)",)),
    "two widths": Feature(statements=("((unsigned char *)V)[4 * ({row}) + 5] = {value}; B[{row}][{column}] = V[{row}];",), permits="no_alias"),
    "view in a variable": Feature(before="unsigned char *bytes = (unsigned char *)V;", statements=("bytes[4 * ({row}) + 5] = {value}; B[{row}][{column}] = V[{row}];",), permits="no_alias"),
    "changing enumeration": Feature(statements=("{{ enum kind sort = (enum kind)({value}); {cell} += sort > SOME ? 5u : 1u; }}",)),
    "inferred type": Feature(statements=("units[{outer} + 64] += {value};",)),
    "pasted macro": Feature(values=("GAIN({cell})",)),
    "loaded subscript": Feature(values=("F[E[3][{inner} + 32]]", "F[E[5][{outer} + 32]]")),
    "leaves by data": Feature(statements=("if ({cell} % 7u == 3) goto out; B[{row}][{column}] += 1;", "{cell} += 1; if (B[{row}][{column}] % 5u == 1) return {value};")),
    "local struct": Feature(before="struct pair { unsigned low, high; } pairs[128] = {{1, 2}};", cells=("pairs[{row}].low", "pairs[{row}].high"), after="for (k = 0; k < 128; k++) V[k] += pairs[k].low * 3u + pairs[k].high;"),
    "local names of numbers": Feature(before="typedef unsigned short narrow; enum { STEP = 3 }; (void)sizeof(narrow);\n#undef SHIFT\n#define SHIFT (STEP + 1)\n", values=("(narrow)({cell} * SHIFT)",), bounds=("STEP + 2", "SHIFT")),
    "static local": Feature(before="static unsigned seen, table[128]; seen = 4; memset(table, 0, sizeof table);", cells=("table[{row}]",), statements=("seen = seen * 3u + {value};",), after="for (k = 0; k < 128; k++) V[k] += table[k] + seen;"),
    "rows of run-time length": Feature(before="int across = 128 + (n & 1); unsigned (*plane)[across] = (void *)A; across++; (void)plane;", cells=("plane[{row} - 8][{column}]",)),
    "set on some paths": Feature(before="unsigned bias, last; if (m > 2) bias = 7, last = 1;", statements=("if (m > 2) {cell} += bias, last = {value};",), after="if (m > 2) V[0] += bias + last;"),
    "register": Feature(before="register unsigned fast = u + 1;", statements=("fast += {value};",), values=("fast",), after="V[1] += fast;"),
    "changing formula": Feature(values=("A[reach({row})][{column}]",), bounds=("reach(n)",)),
}  # fmt: skip
WRAPPING = Feature(
    before="int big = 2147483583 + (n & 1);", statements=("if (big + ({row}) > big) {cell} += 1;",)
)

# What the reader and the compiler are both given. The files are in `FILES`.
FLAGS = {
    "plain": (),
    "C89": ("-std=gnu89",),
    "response file": ("@{}/flags.rsp",),
    "-Wp,": ("-Wp,-DK=3",),
    "-include": ("-include", "{}/size.h"),
    "-fshort-enums": ("-fshort-enums",),
    "-funsigned-char": ("-funsigned-char",),
    "-fwrapv": ("-fwrapv",),
    "wrapping by pragma": (),
}
FILES = {"flags.rsp": "-DK=6 -fshort-enums\n", "size.h": "#define K 4\n"}
