"""The generator, its printers, and what shrinks its sketches."""

from collections import Counter
from functools import cache
from pathlib import Path
from zlib import crc32

from cfg.generated_graphs import run_tool

from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.interpreter import run
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.languages.mlir.lowering import lowered
from polyloop.sketch import ir, mlir
from polyloop.sketch.c import outline, to_c
from polyloop.sketch.drawing import drawn
from polyloop.sketch.nests import Assign, Cell, Fill, Loop, Sketch, below, every, number
from polyloop.sketch.regular import generate
from polyloop.sketch.shrinking import shrunk, simplifications
from polyloop.sketch.steering import Dice, Steering
from polyloop.sketch.traits import traits


@cache
def sketches():
    return [drawn(Dice(3, number)) for number in range(300)]


def test_the_regular_nests_of_stored_studies_stay_as_they_are():
    text = "".join(to_c(generate(7, n, n % 3 == 1, n % 3 == 2)) for n in range(100))
    assert crc32(text.encode()) == 3847983464


def test_every_trait_is_drawn_and_every_sketch_is_valid_ir():
    counts = Counter(trait for sketch in sketches() for trait in traits(sketch))
    assert len(counts) == 22 and min(counts.values()) >= 3, counts
    simpler = [own for sketch in sketches()[:3] for own in simplifications(sketch, (2, 8))]
    functions = [ir.to_ir(own, f"f{at}") for at, own in enumerate([*sketches(), *simpler])]
    assert len(parse_module(ir.module(functions).encode(), "a.ll").routines) > 400


def test_mlir_stays_within_its_arrays():
    run_tool("mlir-opt-22", "--version", text="")
    texts = (mlir.to_mlir(own, f"f{at}") for at, own in enumerate(sketches()))
    module = parse_module(lowered(Path("a.mlir"), mlir.module([*filter(None, texts)]).encode()), "")
    outcomes = Counter()
    for routine in module.routines:
        for size in (-1, 3, 1000):
            try:
                run(module, routine, {p.name: size for p in routine.parameters if p.type != "ptr"})
                outcomes["defined"] += 1
            except Unsure as unsure:
                outcomes[str(unsure)] += 1
    assert outcomes["defined"] >= 45 and not any("assumption" in why for why in outcomes), outcomes


def test_steering_leans_toward_what_pays():
    steering, shares = Steering(), []
    for batch in range(3):
        dice = [Dice(0, 80 * batch + at, steering) for at in range(80)]
        paid = [len(every(Loop, own)) == 1 and own.counter == "int" for own in map(drawn, dice)]
        steering.learn([(own.choices, pays) for own, pays in zip(dice, paid, strict=True)])
        shares.append(sum(paid))
    assert 0 < 2 * shares[0] < max(shares[1:]), shares


def test_shrinking_leaves_only_what_the_fault_needs():
    def first(some):
        return next((own for own in some if every(Fill, own)), None)

    large = [own for own in sketches() if every(Fill, own) and len(outline(own)) > 6][:4]
    small = [shrunk(own, first, (2, 3)) for own in large]
    assert len(small) == 4 and max(len(outline(own)) for own in small) <= 3
    assert all(
        traits(own) <= {"a `memset`", "an address that a loop does not change"} for own in small
    )


def test_large_numbers_are_shrunk_by_halves():
    start, least, tried = 2**31 - 5, 2**30 + 12345, []
    store = Assign(Cell("A", (number(start),)), number(1))
    sketch = Sketch((Loop("i", number(start), below("i", number(start + 2)), (store,)),))

    def numbers(own):
        return [loop.start.constant for loop in every(Loop, own)] + [
            c.indices[0].constant for c in every(Cell, own) if c.indices
        ]

    def first(some):
        tried.extend(some)
        assert len(tried) < 20_000
        return next(
            (own for own in some if len(numbers(own)) == 2 and min(numbers(own)) >= least), None
        )

    assert numbers(shrunk(sketch, first, (2,))) == [least, least]
