"""Small, seeded runs of experiments/proofs.py."""

import json
import shutil
from itertools import islice
from random import Random

import pytest
from proof_pairs import emitted, judging, mutants, nests, passes, written
from proof_pairs.pair import load
from proof_pairs.report import report

from polyloop.proof.prover import Attempt

WRONG = written.FOLDER / "different" / "arrays-overlap.c"


def answering(monkeypatch, proved):
    answers = [Attempt("f", proved, cause="" if proved else "too hard")]
    monkeypatch.setattr(judging, "attempts", lambda *_, **__: answers)


def test_a_mutant_of_each_kind_is_found():
    sources = [path for path in emitted.KERNELS if path.stem in ("fir_filter", "matvec_transposed")]
    pipelines, random = ["interchange,unroll-and-jam({1},4),scalarize,widen"], Random(0)
    rights = list(islice(mutants.outputs(random, sources, pipelines), 4))
    left = set(mutants.KINDS)
    for mutant in islice(mutants.mutants_of(rights, random), 40):
        if mutant.group in left and mutants.builds(mutant.second):
            first, second = mutant.programs()
            if first.verify(second, mutant.function).outcome == "different":
                left.remove(mutant.group)
    assert not left


@pytest.mark.parametrize("generator", nests.GENERATORS.values())
def test_generated_nests_build(generator):
    random = Random(0)
    assert all(mutants.builds(generator(random)) for _ in range(8))


@pytest.mark.skipif(not (shutil.which("opt-22") and shutil.which("clang-22")), reason="no LLVM 22")
def test_a_pair_for_a_pass_is_just_before_and_after_it(tmp_path):
    pair = next(passes.results("vectorize", 0))
    assert "vector.body" in pair.second and "vector.body" not in pair.first
    pair.write(tmp_path)
    assert load(tmp_path / pair.name) == pair


def test_a_false_proof_is_shown_up_by_a_run(tmp_path, monkeypatch, capsys):
    answering(monkeypatch, proved=True)
    written.read(WRONG).write(tmp_path)
    facts = tmp_path / WRONG.stem / "pair.json"
    assert report(judging.judged([facts.parent], 1, None, False, False), False) == 1
    facts.write_text(json.dumps({"function": "f", "expected": "unchecked"}))
    assert report(judging.judged([facts.parent], 1, None, False, False), False) == 0
    assert report(judging.judged([facts.parent], 1, None, False, True), False) == 1
    assert "FALSE PROOF, by a run" in capsys.readouterr().out


def test_a_later_judging_adds_the_witness_to_the_attempt_that_was_kept(tmp_path, monkeypatch):
    written.read(WRONG).write(tmp_path)
    arguments = [tmp_path / WRONG.stem], 1, tmp_path / "results.jsonl"
    answering(monkeypatch, proved=False)
    assert judging.judged(*arguments, witness=False, check=False)[0].verdict == "unknown"
    answering(monkeypatch, proved=True)
    [answer] = judging.judged(*arguments, witness=True, check=False)
    assert (answer.verdict, answer.cause) == ("different", "too hard")
