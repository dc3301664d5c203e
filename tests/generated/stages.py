"""Nests in the shapes that vectors, borders, tiles across time or across nests, and rings need.

Each family gives the code, and the pipelines that may suit it. Its sizes go up to 34 by 56, so that
full and partial vectors and tiles all run.
"""

from generated.tiles import tiled_by_its_author

ESCAPES = (
    "kept.cells = stage = {};",
    "keep(stage = {}); (void)kept;",
    "stage = {}; kept.cells = stage;",
    "kept.cells = (global++, stage = {});",
)


def _loops(writer, body, border=1, down_columns=False):
    writer.outer |= set("jk") if writer.c89 else set()
    declared = "" if writer.c89 else "int "
    heads = [
        f"for ({declared}{name} = {border}; {name} < {size} + {1 - border}; {name}++)"
        for name, size in (("j", "3 * n"), ("k", "5 * m"))
    ]
    return f"{' '.join(reversed(heads) if down_columns else heads)} {{ {body} }}\n"


def _value(writer, *arrays):
    """`arrays` are templates of a cell. The writer's own get subscripts that suit them."""
    first, second = (
        writer.pick(*arrays).format(*(f"{name} + {writer.number(-1, 1)}" for name in "jk"))
        for _ in range(2)
    )
    if writer.values and writer.chance(2):
        second = writer.filled(writer.values, ["j % 8", "k % 8"], cell=second)
    return writer.pick(
        f"{first} + {second} * 3u",
        f"MAX({first}, {second})",
        f"{first} % 4u ? {second} : (unsigned)k",
        f"({first} > 999u ? 1u : {second}) * (m % 2 ? u : {first})",
    )


def steps_in_time(writer):
    writer.outer |= {"i"} if writer.c89 else set()
    first = _loops(writer, f"B[j][k] = {_value(writer, 'A[{}][{}]')};")
    second = _loops(writer, f"A[j][k] = {_value(writer, 'B[{}][{}]')};") * writer.chance(3)
    code = f"for ({'' if writer.c89 else 'int '}i = 0; i < (int)u % 4; i++) {{\n{first}{second}}}"
    sizes = ",".join(str(writer.number(2, 7)) for _ in range(writer.number(1, 3)))
    return code, [f"time-tile(i,{sizes})"], []


def through_a_buffer(writer):
    cell, escapes = "stage[({}) * 57 + {}]", writer.chance(2)
    start = writer.pick(*ESCAPES) if escapes else writer.pick("stage = {};", "if (!(stage = {})) abort();")  # fmt: skip
    first = _loops(writer, f"{cell.format('j', 'k')} = A[j][k] * 5u + u;", border=0)
    second = _loops(writer, f"B[j][k] = {_value(writer, cell)};")
    end = "for (s = 0; s < 2000; s++) V[s % 256] += kept.cells[s];" * escapes
    code = f"""{{ unsigned *stage; {start.format("calloc(2000, sizeof *stage)")}
{first}{second}(void)0; {end} free({"kept.cells" if escapes else "stage"}); }}"""
    fused = f"fuse-tiles(j,j,{writer.pick('1', '2', '1,8')})"
    return code, [fused, "shrink(stage)"], ["escaping buffer" if escapes else "buffer of its own"]


def sampled(writer):
    """The second stage takes fewer rows or more, and its sizes may be declared just before it."""
    writer.outer |= set("jk") if writer.c89 else set()
    cell, own = "stage[({}) * 57 + {}]", "" if writer.c89 else "int "
    row, rows = writer.pick(("2 * j + 1", "3 * n / 2"), ("3 * j", "n"), ("j / 2", "6 * n"), ("j", "3 * n"))  # fmt: skip
    between = "" if writer.c89 else writer.pick(
        "", "int rows = {}; unsigned more = u + 2;", "int rows = {}; unsigned more = V[3];",
        "unsigned more = 1, *spare = malloc(8); int rows = {}; if (!spare) abort();",
        "unsigned more = u; int rows = {}; if (u == 2) {{ free(stage); return 3; }}",
    ).format(rows).replace("", "")  # fmt: skip
    first = _loops(writer, f"{cell.format('j', 'k')} = A[j][k] * 5u + u;", border=0)
    second = f"""for ({own}j = 0; j < {"rows" if between else rows}; j++) for ({own}k = 0; k < 2 * m; k++)
  B[j][k] = {cell.format(row, "2 * k")} * 3u + {cell.format(row, "k")} + {"more" if between else "u"};
"""
    code = f"""{{ unsigned *stage = calloc(2000, sizeof *stage);
{first}{between}\n{second}{"free(spare);" * ("spare" in between)} free(stage); }}"""
    fused = f"fuse-tiles(j,j,{writer.pick('1', '2', '1,8')})"
    return code, [fused, "shrink(stage)"], ["sampling stage"] * (row != "j")


def borders(writer):
    left = writer.pick("k > 0 ? k - 1 : 5 * m", "MAX(k - 2, 0)", "k == j ? 0 : k")
    body = f"B[j][k] = A[j][{left}] + (k < 5 * m ? A[j][k + 1] : u);"
    second = _loops(writer, f"A[j][k] = {_value(writer, 'B[{}][{}]')};") * writer.chance(2)
    return _loops(writer, body, border=0) + second, ["split(k)"], []


def _through_pointers(code):
    """The two pointers lie in one array, near each other or far apart as the sizes have it."""
    return f"{{ unsigned *into = R[0], *from = R[12];\n{code}}}"


def flat_borders(writer):
    at, width = "j * (5 * m + 1) + k", "(5 * m + 1)"
    left = writer.pick("k ? at - 1 : at", "at - (k > 0)", f"k == 0 ? at + {width} - 1 : at - 1")
    up = writer.pick(f"j ? at - {width} : at", f"j == 3 * n ? k : at + {width}")
    read = writer.pick("from", "from", "into")
    right = "if (k < 5 * m) right++;" * writer.chance(2)
    body = f"int at = {at}, left = {left}, right = at; {right} into[at] = {read}[left] + 3u * from[{up}] + from[right];"  # fmt: skip
    code = _through_pointers(_loops(writer, body, border=0))
    return code, ["split(k)", "widen"], ["flat clamp"]


def tables(writer):
    cell, table = "{}[({}) * (5 * m + 1) + {}]", writer.pick("WEST", "WEST", "PICK", "EAST")
    if writer.chance(2):
        entry, start = writer.pick((f"{table}[k]", ""), ("side", f"int side = {table}[k];"))
        read = cell.format(writer.pick("from", "from", "into"), writer.pick("j", "WEST[j]"), entry)
        body = f"{start} {cell.format('into', 'j', 'k')} = {read} * 3u + {cell.format('from', 'j', 'k')};"  # fmt: skip
        passes = ["neighbours(k)", *writer.pick([], ["widen"], ["vectorize(k#2)"])]
        return _through_pointers(_loops(writer, body, writer.number(0, 1))), passes, []
    place = writer.pick((f"{table}[j]", "k"), ("j", f"{table}[k]"))
    target = cell.format("into", *place)
    body = f"{target} = {target} * 3u + {cell.format('from', writer.pick('j', 'PICK[j]'), 'k')};"
    return _through_pointers(_loops(writer, body, 0, down_columns=True)), ["interchange(k,j)"], []


def until_settled(writer):
    """The nest inside has no exit, though the whole has one."""
    writer.outer |= {"i"} if writer.c89 else set()
    inner = _loops(writer, f"B[j][k] += {_value(writer, 'A[{}][{}]')};", down_columns=True)
    head = f"for ({'' if writer.c89 else 'int '}i = 0; i < (int)u % 4; i++)"
    return f"{head} {{\n{inner}if (B[1][1] % 3u == 1) break; }}", ["inside,interchange(k,j)"], []


def vectors(writer):
    cell = writer.pick("B[j][k]", "L[j][k]", "D[j][k]", "E[j][k]", "grid.cells[j][k]")
    forms = {
        "L[j][k]": "(unsigned long long)(n * 3LL) != L[j][k] ? L[j][k] + A[j][k] : 0",
        "D[j][k]": "(D[j][k] > 9 ? 1 : D[j][k]) * (m % 2 ? (double)n : D[j][k])",
    }
    value = forms.get(cell) or _value(writer, "A[{}][{}]")
    if writer.chance(4):
        body = f"unsigned z, d = 0; for (z = 0; z < u; z++) d += A[z][k] * V[z + j]; {cell} = d;"
    else:
        body = f"{cell} = {value};"
    down_columns = writer.chance(2)
    passes = ["interchange(k,j)"] * down_columns + [f"vectorize(k,{writer.number(1, 2)})"]
    features = {"L[j][k]": ["long long"], "D[j][k]": ["invariant choice"]}.get(cell, [])
    return _loops(writer, body, 1, down_columns), passes, features * (value in body)


def hard_vectors(writer):
    value, count = _value(writer, "A[{}][{}]"), writer.number(1, 2)
    many = " ".join(f"d = d * {k}u + (d >> 3);" for k in range(3, 45))
    bodies = {
        "mixed widths": f"E[j][k] = (unsigned char)(({value}) >> 2); D[j][k] = (float)E[j][k] * 0.1;",
        "branches": f"B[j][k] = {value}; if (B[j][k] % 3u) E[j][k] = 1; else B[j][k] /= 5u;",
        "a record in order": f"B[j][k] = {value}; if (B[j][k] > V[j]) V[j] = B[j][k];",
        "a histogram in order": f"B[j][k] = {value}; V[B[j][k] % 16u] += A[j][k];",
        "channels": "int z; for (z = 0; z < 3; z++) F[j * 200 + k * 3 + z] += u;",
        "a long run": f"unsigned d = {value}; {many} B[j][k] = d;",
    }
    name = writer.pick(*bodies)
    passes = [f"vectorize(k,{count}{',in-order' if 'order' in name else ''})"]
    passes += ["vectorize(z)"] if name == "channels" else []
    return _loops(writer, bodies[name]), passes, [f"vectors with {name}"]


FAMILIES = (
    tiled_by_its_author, steps_in_time, through_a_buffer, through_a_buffer, borders, vectors, hard_vectors, hard_vectors,
    flat_borders, tables, tables, until_settled,
    sampled,
)  # fmt: skip
