"""Random C functions with every kind of loop, branch and exit that polyloop models.

Data is unsigned and counters stay small, so each function is defined for all sizes tried.
"""

from dataclasses import dataclass, field

from hypothesis import strategies as st

PRELUDE = """
#include <stddef.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define K 5
unsigned A[128][128], B[128][128], V[256], F[8192];
unsigned *R[128];
long after[8];
void *memset(void *, int, size_t), *memcpy(void *, const void *, size_t);
static unsigned peek(const unsigned *cells, int at) { return cells[at + 64]; }
static int cap(unsigned *cell, unsigned most) { if (*cell <= most) return 0; *cell %= 999u; return 1; }
static void spread(unsigned *cells, int n, unsigned x) { while (n-- > 0) *cells++ += x; }
"""
SIGNATURE = "unsigned {name}(int n, int m, unsigned u, unsigned *p, unsigned *q)"
COUNTERS = "ijk"


@dataclass
class Writer:
    """With `indirect`, memory is also reached through row pointers and calls."""

    draw: object
    exits: bool
    rich: bool
    indirect: bool = False
    budget: int = 6
    outer: set = field(default_factory=set)
    labels: int = 0

    def pick(self, *options):
        return options[self.number(0, len(options) - 1)]

    def number(self, low, high):
        return self.draw(st.integers(low, high))

    def chance(self, one_in):
        return self.number(1, one_in) == one_in

    def term(self, counters):
        """Between -16 and 16, give or take a few."""
        if not counters:
            return self.pick("0", "1", "n", "m", "K", "-2")
        first, second = self.pick(*reversed(counters)), self.pick(*counters)
        offset = self.pick("", "", " + 1", " - 1", " + 2")
        plain = [first, first, first, second]
        rich = [f"-{first}", f"{first} / 2", f"{first} % 3", f"({first} - {second}) / 2", "n"]
        return self.pick(*plain, *(rich if self.rich else [f"-{first}", "2"])) + offset

    def cell(self, counters):
        first, second = (f"{self.term(counters)} + 64" for _ in range(2))
        cells = [f"A[{first}][{second}]"] * 3 + [f"B[{first}][{second}]", f"V[{first}]"]
        if self.rich:
            cells += [f"p[{first}]", f"q[{first}]", f"V[B[{first}][{second}] % 8]"]
            cells += [f"R[{first}][{second}]"] * self.indirect * 9
            cells += [f"(F + 4096)[({self.term(counters)}) * m + {self.term(counters)}]"]
        return self.pick(*cells)

    def value(self, counters):
        parts = [self.cell(counters), self.cell(counters), f"(unsigned)({self.term(counters)})"]
        parts += ["t", "(unsigned)w"] if self.rich else []
        parts += [f"peek(V, {self.term(counters)})"] * self.indirect
        return f"{self.pick(*parts)} * 3u + {self.pick('1u', *parts)}"

    def condition(self, counters):
        affine = f"{self.term(counters)} {self.pick('>', '<', '==', '>=', '!=')} {self.pick(self.term(counters), '2', 'm')}"
        data = f"{self.cell(counters)} % {self.pick('3u', '7u', '29u')} == 0"
        mixed = [data, data, f"{affine} && {data}", f"{data} || {affine}"] if self.rich else []
        return self.pick(affine, affine, *mixed)

    def assignment(self, counters):
        cell, value = self.cell(counters), self.value(counters)
        simple = [f"{cell} = {value};", f"{cell} += {value};"]
        if not self.rich:
            return self.pick(*simple)
        if self.indirect and self.chance(3):
            row, column = (f"{self.term(counters)} + 64" for _ in range(2))
            start = f"{self.pick('A', 'R')}[{row}] + {column}"
            return self.pick(
                f"{{ unsigned *row = R[{row}]; row[{column}] += {value}; row[60]++; }}",
                f"{{ int hit = cap(&{cell}, {value}); s += hit; }}",
                f"spread({start}, {self.pick('2', 'm')}, {value});",
                f"memset({start}, 0, 3 * sizeof(unsigned));",
                f"memcpy(V + 150 + {column}, {start}, u * sizeof *V);",
            )
        return self.pick(
            *simple * 3,
            f"t = {self.cell(counters)}; {cell} += t * 5u;",
            f"{{ unsigned d = {value}; {cell} ^= d; V[3] += d; }}",
            f"{{ int at = {self.term(counters)}; V[at + 64] += {value}; }}",
            f"s += (int)({self.cell(counters)} % 100u);",
            f"if ({cell} > top) top = {cell};",
            f"w += {self.pick('1', '2', 'm')};",
            f"w = {self.term(counters)};",
            f"{cell} = {self.condition(counters)} ? {value} : 7u;",
        )

    def jump(self, counters):
        jumps = ["break;", "break;", "goto out;", "goto late;", f"return {self.value(counters)};"]
        jump = self.pick("continue;", *jumps) if self.exits else "continue;"
        if self.exits and self.chance(6):
            choice = self.pick(self.term(counters), f"{self.cell(counters)} % 9u")
            first, other = self.assignment(counters), self.assignment(counters)
            return f"switch ({choice}) {{ case 1: ; {first} break; case 2: {jump} default: ; {other} }}"
        before = self.pick("", "", "w = 3; ", self.assignment(counters))
        return f"if ({self.condition(counters)}) {{ {before}{jump} }}"

    def block(self, counters, wants_loop=False):
        parts = []
        for _ in range(self.pick(1, 1, 2, 2, 3)):
            self.budget -= 1
            kinds = ["assign"] * 3 + ["loop"] * 3 * (len(counters) < 3) + ["if"]
            kinds += ["jump"] * (self.rich + 2 * self.exits)
            kind = self.pick(*kinds) if self.budget > 0 else "assign"
            if kind == "loop":
                parts.append(self.loop(counters))
            elif kind == "if":
                otherwise = f" else {self.block(counters)}" if self.chance(3) else ""
                parts.append(f"if ({self.condition(counters)}) {self.block(counters)}{otherwise}")
            else:
                parts.append(self.jump(counters) if kind == "jump" else self.assignment(counters))
        if wants_loop and "for (" not in "".join(parts):
            parts[self.number(0, len(parts) - 1)] = self.loop(counters)
        return "{\n" + "\n".join(parts) + "\n}"

    def loop(self, counters):
        name = COUNTERS[len(counters)]
        around = self.pick(*counters) if counters else "1"
        low = self.pick("0", "0", "1", "-2", around, f"MAX({around} - 2, 0)")
        high = self.pick(
            "n", "m", "n - 1", "K", "4", f"{around} + 2", f"MIN(n, {around} + 3)", "m / 2"
        )
        step = self.pick(1, 1, 1, 2, 3)
        declared = self.pick("int ", "int ", "long ", "") if self.rich else "int "
        self.outer |= {name} if not declared else set()
        forms = (
            ["up"] * 3 + ["down"] + ["while", "do", "unequal", "unsigned", "countdown"] * self.rich
        )
        form = self.pick(*forms)
        used = f"(int){name}" if form in ("unsigned", "countdown") else name
        body = self.block([*counters, used], wants_loop=not counters)
        match form:
            case "up":
                test = self.pick("<", "<=")
                return (
                    f"for ({declared}{name} = {low}; {name} {test} {high}; {name} += {step}) {body}"
                )
            case "down":
                return f"for ({declared}{name} = {high}; {name} >= {low}; {name} -= {step}) {body}"
            case "while":
                return f"{{ {declared}{name} = {low}; while ({name}++ < {high}) {body} }}"
            case "do":
                return f"{{ {declared}{name} = {low}; do {body} while (({name} += {step}) < {high}); }}"
            case "unequal":
                return f"for ({declared}{name} = -4; {name} != {self.pick('n', 'm', 'K')}; ++{name}) {body}"
        kind = self.pick("unsigned", "size_t", "unsigned char")
        if form == "unsigned":
            return f"for ({kind} {name} = {self.pick(0, 1)}; {name} < u; {name} += {step}) {body}"
        return f"for ({kind} {name} = u; {name}-- > 0;) {body}"


@st.composite
def functions(draw, exits=False, rich=True):
    """The body of a function that has SIGNATURE and holds one nest."""
    writer = Writer(draw, exits, rich, rich and draw(st.integers(0, 2)) == 2)
    nest = writer.loop([])
    observed = draw(st.lists(st.sampled_from([*sorted(writer.outer), "t", "w"]), unique=True))
    kept = " ".join(f"after[{at}] = {name};" for at, name in enumerate(observed))
    return f"""{{
int i = -9, j = -8, k = -7, s = 0, w = 1;
unsigned t = 11, top = 0;
{nest}
after[6] = 1;
out: after[7] += 2;
late: {kept}
return top + (unsigned)s;
}}"""


def driver(names):
    """Runs each function on the same inputs, and prints the first that differs from the first."""
    return f"""
#include <stdio.h>
#include <string.h>
static unsigned A0[128][128], B0[128][128], V0[256], F0[8192];
struct state {{ unsigned A[128][128], B[128][128], V[256], F[8192]; long after[8], result; }};
static struct state states[2];
static void run(unsigned (*f)(int, int, unsigned, unsigned *, unsigned *), int n, int m, struct state *s) {{
  memcpy(A, A0, sizeof A); memcpy(B, B0, sizeof B); memcpy(V, V0, sizeof V); memcpy(F, F0, sizeof F);
  memset(after, 0, sizeof after);
  unsigned *p = (n + m) % 3 ? F : V, *q = m % 2 ? F + 200 : p + 1;
  for (int x = 0; x < 128; x++) R[x] = m == 4 ? A[x] : F + x * 5 % 127 * (n % 4 ? 64 : 3);
  s->result = f(n, m, (unsigned)(n < 0 ? m + 3 : n), p, q);
  memcpy(s->A, A, sizeof A); memcpy(s->B, B, sizeof B); memcpy(s->V, V, sizeof V); memcpy(s->F, F, sizeof F);
  memcpy(s->after, after, sizeof after);
}}
int main(void) {{
  unsigned seed = 1, *all[] = {{&A0[0][0], &B0[0][0], V0, F0}}, count[] = {{16384, 16384, 256, 8192}};
  for (int a = 0; a < 4; a++)
    for (unsigned x = 0; x < count[a]; x++) all[a][x] = (seed = seed * 1664525u + 1013904223u) >> 8;
  unsigned (*versions[])(int, int, unsigned, unsigned *, unsigned *) = {{{", ".join(names)}}};
  static const int sizes[] = {{-3, 0, 1, 2, 3, 4, 5, 7, 8, 11}};
  for (int x = 0; x < 100; x++) {{
    int n = sizes[x / 10], m = sizes[x % 10];
    run(versions[0], n, m, &states[0]);
    for (int v = 1; v < {len(names)}; v++) {{
      run(versions[v], n, m, &states[1]);
      if (memcmp(&states[0], &states[1], sizeof states[0]))
        return printf("version %d differs for n=%d, m=%d\\n", v, n, m), 0;
    }}
  }}
  puts("same");
}}
"""


def passes():
    """One pass, with arguments that may or may not suit the nest."""
    loop, factor = st.sampled_from("iijjk"), st.integers(2, 5)
    pair = st.sampled_from(["i,j", "i,j", "j,i", "j,k", "i,k"])
    remainder = st.sampled_from(["epilogue", "prologue"])
    return st.one_of(
        st.builds("interchange({})".format, pair),
        st.builds("unroll({},{},{})".format, loop, factor, remainder),
        st.builds("unroll-and-jam({},{},{})".format, loop, st.integers(2, 3), remainder),
        st.builds("tile({},{})".format, pair | loop, st.integers(2, 4)),
        st.builds("skew({},{})".format, pair, st.sampled_from([1, 2, -1])),
        st.builds("shift({},{})".format, loop, st.integers(-2, 2)),
        st.builds(
            "{}({})".format, st.sampled_from(["reverse", "distribute", "fuse", "parallel"]), loop
        ),
        st.builds("pack({},{})".format, st.sampled_from("AB"), loop),
        st.sampled_from(
            ["unify-exits", "widen", "scalarize", "reschedule", "unroll", "interchange"]
        ),
    )
