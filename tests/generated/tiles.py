"""Nests that their author tiled, in many spellings. Some must keep their tiles."""


def _tiled(writer, name, low, high):
    """The heads of the loop over tiles and of the loop in a tile, and the index that they give."""
    size, start = writer.pick("side", "side", "side", "3", "K"), f"{name}0"
    over = f"for ({start} = {low}; {start} < {high}; {start} += {size})"
    end, inside = f"{start} + {size}", f"for ({name} = {start}; {{}}; {name}++)"
    tests = [
        f"{name} < MIN({high}, {end})",
        f"{name} < {end} && {name} < {high}",
        f"{name} <= ({high} - 1 > {end} - 1 ? {end} - 1 : {high} - 1)",
        f"{name} < {end}",
        # With this, the tiles overlap.
        f"{name} < MIN({high}, {end} + {writer.number(0, 1)})",
    ]
    match writer.number(1, 6):
        case 1:
            within = f"for ({name} = 0; {name} < MIN({size}, {high} - {start}); {name}++)"
            return over, within, f"({start} + {name})"
        case 2:
            count = writer.pick(f"({high} - {low} + {size} - 1) / {size}", f"{high} / {size}")
            first, last = f"{low} + {start} * {size}", f"{low} + ({start} + 1) * {size}"
            within = f"for ({name} = {first}; {name} < MIN({high}, {last}); {name}++)"
            return f"for ({start} = 0; {start} < {count}; {start}++)", within, name
        case 3:
            down = f"for ({start} = {high}; {start} > {low}; {start} -= {size})"
            first = f"MAX({low}, {start} - {size})"
            return down, f"for ({name} = {start} - 1; {name} >= {first}; {name}--)", name
    return over, inside.format(writer.pick(*tests)), name


def tiled_by_its_author(writer):
    (rows, row, j), (columns, column, k) = (
        _tiled(writer, name, writer.number(1, 2), high)
        for name, high in (("j", "2 * n"), ("k", "3 * m"))
    )
    near = f"[{j} + {writer.number(-1, 1)}][{k} + {writer.number(-1, 1)}]"
    points = writer.pick(
        f"{row} {column} B[{j}][{k}] += A[{k}][{j}];",
        f"{row} {column} A[{j}][{k}] += A{near} * 3u;",
        f"{column} {row} p[{j} + 9] = p[{j} + 9] * 3u + q[{k}];",
        f"{row} {column} V[{writer.pick('0', k, 'j0')}] {writer.pick('+=', '*= 3u +')} A{near};",
        f"{row} {{ kept = {writer.pick('A', 'B')}[{j}][2]; {column} B[{j}][{k}] += kept; }}",
        f"{row} {{ kept = V[{j}]; {column} kept = kept * 3u + A{near}; V[{j}] = kept; }}",
        f"{column} copy[{k} - k0 + 40] = p[{k}]; {row} {column} V[{j}] += copy[{k} - k0 + 40];",
    )
    heads = writer.pick((rows, columns), (columns, rows))
    code = f"""{{ int j, k, j0, k0, side = (int)u % 4 + {writer.number(1, 2)}; unsigned kept, copy[99];
(void)side; (void)sizeof kept; (void)sizeof copy;
{" ".join(heads)} {{ {points} }} }}"""
    return code, ["untile", *["interchange(j,k)"] * writer.chance(3)], []
