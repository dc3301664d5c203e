import pytest
from cfg.generated_graphs import random_module, run_tool, traces

from polyloop.languages.llvm.graph.rotate import rotate_loops
from polyloop.languages.llvm.graph.unify import unify_exits
from polyloop.languages.llvm.text.parse import parse_module


def rotated(module, routine):
    return rotate_loops(module, routine)[0]


def unified(module, routine):
    return unify_exits(routine)[0]


def transformed(text, passes, folder):
    """The routines before and after, once the result is shown valid and equivalent."""
    module = parse_module(text.encode(), "generated.ll")
    routines = module.routines
    for apply in passes:
        routines = [apply(module, routine) for routine in routines]
    after = module.written(routines)
    run_tool("opt-22", "-passes=verify", "-disable-output", text=after.decode())
    assert traces(after.decode(), folder) == traces(text, folder)
    return list(zip(module.routines, parse_module(after, "after.ll").routines, strict=True))


@pytest.mark.parametrize("passes", [[unified], [rotated, unified]])
def test_unified_loops_have_one_exit_block(passes, tmp_path):
    pairs = transformed(random_module(range(200)), passes, tmp_path)
    assert sum(len(loop.exits) > 1 for old, _ in pairs for loop in old.graph.loops) > 50
    for old, new in pairs:
        assert len(new.graph.loops) == len(old.graph.loops)
        assert not new.graph.irreducible
        assert all(len(loop.exits) <= 1 for loop in new.graph.loops), new.name


def test_every_loop_with_an_exit_is_rotated(tmp_path):
    pairs = transformed(random_module(range(200, 400)), [rotated], tmp_path)
    assert sum(not loop.is_rotated for old, _ in pairs for loop in old.graph.loops) > 50
    for old, new in pairs:
        assert len(new.graph.loops) == len(old.graph.loops)
        assert all(loop.is_rotated for loop in new.graph.loops if loop.exits), new.name


def test_irreducible_regions_are_reported_and_kept(tmp_path):
    pairs = transformed(random_module(range(150), reducible=False), [rotated, unified], tmp_path)
    messages = [o.message for old, _ in pairs for o in unify_exits(old)[1] if o.refused]
    assert messages and all("irreducible region" in message for message in messages)
    for old, new in pairs:
        assert set(map(frozenset, new.graph.irreducible)) == set(
            map(frozenset, old.graph.irreducible)
        )
