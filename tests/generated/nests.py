"""Random C nests with every kind of loop, branch and exit that polyloop models.

Data is unsigned and counters stay small, so each function is defined for all sizes tried.
"""

from dataclasses import dataclass, field
from random import Random

from generated.names import Namer

COUNTERS = "ijk"
PASSES = (
    "interchange", "permute", "unroll", "unroll-and-jam", "tile", "skew", "shift", "pack", "reverse",
    "distribute", "fuse", "parallel", "scalarize", "unify-exits", "widen", "reschedule", "default",
    "vectorize", "split", "time-tile", "fuse-tiles", "shrink", "block", "jam", "fringes", "sink",
    "if-long", "schedule", "join", "untile", "neighbours", "inside",
)  # fmt: skip


@dataclass
class Writer:
    """With `indirect`, memory is also reached through row pointers and calls.

    A `tidy` nest mostly writes each cell once, so that few passes are refused. One that is not
    `intricate` has few statements and mostly plain bounds, and so takes a fraction of the time.
    `cells`, `values`, `bounds` and `statements` are further templates. In them, `{row}` and
    `{column}` are subscripts, `{outer}` and `{inner}` counters, and `{cell}` and `{value}` what
    they say. A `namer` may rename a counter that its loop declares.
    """

    random: Random
    exits: bool
    rich: bool
    indirect: bool = False
    c89: bool = False
    tidy: bool = False
    cells: tuple = ()
    values: tuple = ()
    bounds: tuple = ()
    statements: tuple = ()
    namer: Namer | None = None
    intricate: bool = True
    budget: int = 4
    outer: set = field(default_factory=set)

    def pick(self, *options):
        return options[self.number(0, len(options) - 1)]

    def number(self, low, high):
        return self.random.randint(low, high)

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
        if self.cells and self.chance(3):
            return self.pick(*self.cells).format(row=first, column=second)
        return self.pick(*cells)

    def filled(self, templates, counters, **given):
        row, column = (f"{self.term(counters)} + 64" for _ in range(2))
        return self.pick(*templates).format(
            row=row, column=column, outer=counters[0], inner=counters[-1], **given
        )

    def value(self, counters):
        if self.values and self.chance(2):
            return self.filled(self.values, counters, cell=self.cell(counters))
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
        row, column = (f"{self.term(counters)} + 64" for _ in range(2))
        if self.statements and self.chance(2):
            return self.filled(self.statements, counters, cell=cell, value=value)
        if self.tidy:
            first, second = (f"{name} + 64" for name in (counters[0], counters[-1]))
            target = self.pick(f"A[{first}][{second}]", f"A[{second}][{first}]", f"V[{first}]")
            term = f"B[{row}][{column}]"
            term = self.filled(self.values, counters, cell=term) if self.values else term
            return f"{target} {self.pick('=', '+=')} B[{second}][{row}] + {term};"
        if not self.rich:
            return self.pick(*simple)
        if self.indirect and self.chance(3):
            start = f"{self.pick('A', 'R')}[{row}] + ({column})"
            return self.pick(
                f"{{ unsigned *row = R[{row}]; row[{column}] += {value}; row[60]++; }}",
                f"{{ int hit = cap(&{cell}, {value}); s += hit; }}",
                f"spread({start}, {self.pick('2', 'm')}, {value});",
                f"memset({start}, 0, 3 * sizeof(unsigned));",
                f"memcpy(V + (150 + {column}), {start}, u * sizeof *V);",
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
        for _ in range(self.pick(1, 1, 2, 2, 3) if self.intricate else self.pick(1, 1, 2)):
            self.budget -= 1 if self.intricate else 2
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
        declared = self.pick("int ", "int ", "long ", "long long ", "") if self.rich else "int "
        declared = "" if self.c89 else declared
        self.outer |= {name} if not declared else set()
        text = self._loop(counters, name, declared)
        return self.namer.counter(text, name) if self.namer and declared else text

    def _loop(self, counters, name, declared):
        around = self.pick(*counters) if counters else "1"
        low = self.pick("0", "0", "1", "-2", around, f"MAX({around} - 2, 0)")
        high = self.pick(
            "n", "m", "n - 1", "K", "4", f"{around} + 2", f"MIN(n, {around} + 3)", "m / 2"
        )
        step = self.pick(1, 1, 1, 2, 3)
        if not (self.intricate or self.chance(4)):
            low, high, step = self.pick("0", "1"), self.pick("n", "m", "K"), 1
        high = self.pick(*self.bounds) if self.bounds and not self.chance(3) else high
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
        head = f"{name} = u; {name}-- > 0;"
        if form == "unsigned":
            head = f"{name} = {self.pick(0, 1)}; {name} < u; {name} += {step}"
        return (
            f"{{ {kind} {name}; for ({head}) {body} }}"
            if self.c89
            else f"for ({kind} {head}) {body}"
        )

    def passes(self, name):
        """A few ways to call the pass, which may or may not suit the nest."""
        found = []
        packed = ["grid_cells"] * 4 if any("grid" in text for text in self.values) else "ABB"
        for _ in range(3):
            loop, pair = self.pick(*"iijjk"), self.pick("i,j", "i,j", "j,i", "j,k", "i,k")
            remainder = self.pick("epilogue", "prologue")
            arguments = {
                "interchange": self.pick(pair, pair, ""),
                "permute": self.pick("k,i,j", "j,k,i", "j,i"),
                "unroll": self.pick(*[f"{loop},{self.number(2, 5)},{remainder}"] * 4, ""),
                "unroll-and-jam": f"{loop},{self.number(2, 3)},{remainder}",
                "tile": f"{self.pick(pair, loop)},{self.number(2, 4)}",
                "skew": f"{pair},{self.pick(1, 2, -1)}",
                "shift": f"{loop},{self.number(-2, 2)}",
                "pack": f"{self.pick(*packed)},{loop}",
                "block": f"{pair},{self.pick(0, 2, 3)},{self.number(2, 4)}",
                "jam": f"{loop},2",
                "sink": pair,
                "schedule": "{ S0[a, b] -> " + self.pick("[b, a]", "[a + b, b]", "[-a, b]") + " }",
                "vectorize": f"{self.pick(*'ijj')},{self.number(1, 2)}",
                "time-tile": f"{self.pick(*'iij')},{self.number(2, 3)},{self.number(1, 4)}",
                "fuse-tiles": f"{loop},{loop},{self.number(1, 3)}",
                **dict.fromkeys(("reverse", "distribute", "fuse", "parallel", "split"), loop),
            }.get(name)
            found.append(f"{name}({arguments})" if arguments else name)
        # Few nests have two loops that can fuse, until one is split.
        found += [f"distribute({loop}),fuse({loop})" for loop in "ij"] * (name == "fuse")
        found += [f"distribute({v}),fuse-tiles({v},{v},2)" for v in "ij"] * (name == "fuse-tiles")
        only = {"fringes": ["jam(i,2),fringes"], "if-long": ["shift(i,1),if-long(i,3)"]}
        return list(dict.fromkeys(only.get(name, found)))
