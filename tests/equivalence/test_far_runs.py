"""A run that leaps knows nothing that a run of every step does not bear out."""

from collections import Counter
from random import Random

from cfg.generated_graphs import run_tool
from llvm_ir.compiling import to_ir
from running import examples

from polyloop.interpret import far
from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.memory import Contents
from polyloop.languages.llvm.text.parse import parse_module


def function(random, name):
    def pick(*choices):
        return random.choice(choices)

    def cell():
        at = pick(
            "i", "j", "i * m + j", "j * n + i", "i + j", "7", "j + 1", "(unsigned char)(9 * j)"
        )
        return f"{pick('A', 'A', 'B')}[{pick(at, 'i * m + j', at, 'j * n + i')}]"

    def part():
        whole = pick("j", "i", "j - 13", "20 - 3 * j", "7 * j + i", "i * m + j")
        return f"({whole}) {pick('% 7', '% 23', '% 200', '/ 7', '/ -9', '& 15', '& -16', '>> 4')}"

    def statement():
        number = random.randrange(30)
        value = pick(
            cell(), f"{cell()} + {cell()}", "s", "j", "i & 1", part(), "0", "1", f"j / {number + 1}"
        )
        test = pick(
            f"i == {number}",
            f"j != {number}",
            f"i + j < {number}",
            cell(),
            "i == j",
            f"({part()}) != 2",
        )
        plain = f"{pick(cell(), cell(), 's')} {pick('=', '+=')} {value};"
        return pick(plain, plain, f"if ({test}) {plain}", f"if ({test}) continue;")

    body = " ".join(statement() for _ in range(pick(1, 2, 2, 3)))
    return f"""unsigned {name}(long n, long m, unsigned *A, unsigned *B) {{ unsigned s = 0;
      for (long i = 0; i < n; i++) for (long j = 0; j < {pick("m", "m", "m", "i")}; j++) {{ {body} }}
      return s; }}"""


def test_leaps_agree_with_every_step(monkeypatch):
    random, counts = Random(1), Counter()
    sources = {f"f{at}": function(random, f"f{at}") for at in range(examples(40))}
    ir = to_ir("\n".join(sources.values()), "front-end", "-g0", "-fno-discard-value-names")
    ir = run_tool("opt-22", "-S", "-passes=sroa,simplifycfg", text=ir).stdout
    module = parse_module(ir.encode(), "a.ll")
    for name, source in sources.items():
        places = ("%A", 7), ("%A", random.randrange(900)), ("%B", random.randrange(32))
        cells = [((array, 4 * place), 4) for array, place in places]
        given = module, module.defined[name], {"%n": 29, "%m": 31}, Contents(), cells, 10**6
        leaping, _ = far.run_far(*given)
        with monkeypatch.context() as patch:
            patch.setattr(far._FarFrame, "_first_leap", 1 << 30)
            exact, _ = far.run_far(*given)
        if isinstance(leaping, Unsure):
            continue
        assert not isinstance(exact, Unsure), source
        ours, theirs = ({**o.sights[-1].written, "result": o.result} for o in (leaping, exact))
        known = {at: value for at, value in ours.items() if value is not None}
        assert ours.keys() == theirs.keys() and known.items() <= theirs.items(), source
        if leaping.steps < exact.steps / 2:
            counts.update(["leapt", *["knows memory"] * (len(known) > 1)])
    assert counts["leapt"] >= examples(8) and counts["knows memory"] >= examples(3)
