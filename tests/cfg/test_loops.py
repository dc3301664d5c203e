import re

import pytest
from cfg.generated_graphs import random_module, run_tool

from polyloop.cfg.draw import to_dot
from polyloop.cfg.loops import Graph, PreconditionError
from polyloop.languages.llvm.graph.simplify import simplify_loops
from polyloop.languages.llvm.graph.ssa import is_lcssa, without_unreachable
from polyloop.languages.llvm.text.parse import parse_module

WHILE = Graph({"entry": ["test"], "test": ["body", "done"], "body": ["test"], "done": []})


def llvm_forests(text):
    printed = run_tool("opt-22", "-passes=print<loops>", "-disable-output", text=text).stderr
    forests = {}
    for name, part in re.findall(r"for function '(\w+)':\n((?: *Loop at.*\n)*)", printed):
        forests[name] = {
            (int(depth), frozenset(blocks.split(",")))
            for depth, blocks in re.findall(r"depth (\d+) containing: (.*)", part)
        }
    return forests


def described(loop, block):
    roles = {
        "<header>": block == loop.header,
        "<latch>": block in loop.latches,
        "<exiting>": loop.is_exiting(block),
    }
    return block + "".join(role for role, holds in roles.items() if holds)


@pytest.mark.parametrize("reducible", [True, False])
def test_forests_agree_with_llvm(reducible):
    text = random_module(range(300), reducible)
    routines = parse_module(text.encode(), "generated.ll").routines
    ours = {
        routine.name: {
            (loop.depth, frozenset(described(loop, block) for block in loop.blocks))
            for loop in routine.graph.loops
        }
        for routine in routines
    }
    assert ours == llvm_forests(text)
    assert max(depth for forest in ours.values() for depth, _ in forest) >= 3
    assert any(routine.graph.irreducible for routine in routines) != reducible


def test_forms_hold_exactly_where_llvm_has_nothing_to_do():
    module = parse_module(random_module(range(150)).encode(), "generated.ll")
    text = module.written(map(without_unreachable, module.routines)).decode()
    before = parse_module(text.encode(), "pruned.ll").routines

    def after(passes):
        printed = run_tool("opt-22", f"-passes={passes}", "-S", text=text).stdout
        return zip(before, parse_module(printed.encode(), "after.ll").routines, strict=True)

    for old, new in after("loop-simplify"):
        assert all(loop.is_simplified for loop in new.graph.loops)
        if old.blocks.keys() == new.blocks.keys():
            assert all(loop.is_simplified for loop in old.graph.loops)
    for old, new in after("lcssa"):
        assert all(is_lcssa(new, loop) for loop in new.graph.loops)
        closed = all(is_lcssa(old, loop) for loop in old.graph.loops)
        assert closed == (old.phis.keys() == new.phis.keys())


def test_simplifying_gives_every_loop_the_form():
    for routine in parse_module(random_module(range(150)).encode(), "generated.ll").routines:
        simple = simplify_loops(without_unreachable(routine))
        assert [loop.is_simplified for loop in simple.graph.loops] == [True] * len(
            routine.graph.loops
        )


def test_parts_of_a_while_loop():
    [loop] = WHILE.loops
    assert (loop.preheader, loop.header, loop.latches) == ("entry", "test", ["body"])
    assert (loop.exiting, loop.exits) == (["test"], ["done"])
    assert loop.is_simplified and not loop.is_rotated


def test_a_block_outside_the_loop_is_not_asked_whether_it_exits():
    with pytest.raises(PreconditionError, match="entry is outside the loop"):
        WHILE.loops[0].is_exiting("entry")


def test_an_unrotated_loop_has_no_latch_exit():
    with pytest.raises(PreconditionError, match="not rotated"):
        _ = WHILE.loops[0].latch_exit


def test_a_cycle_with_two_entries_is_irreducible():
    graph = Graph({"entry": ["a", "b"], "a": ["b"], "b": ["a", "done"], "done": []})
    assert (graph.loops, list(map(set, graph.irreducible))) == ((), [{"a", "b"}])


def test_drawing_marks_roles_and_quotes_names():
    dot = to_dot({'f"': WHILE})
    assert r'"f\"test" [label="test\nheader\nexiting"];' in dot
    assert r'"f\"body" -> "f\"test" [style=bold];' in dot
    assert r'"f\"test" -> "f\"done" [style=dashed];' in dot
