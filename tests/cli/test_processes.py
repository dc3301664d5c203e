import os

import pytest

import polyloop
from polyloop import progress
from polyloop.processes import in_order, isolated


def test_results_come_in_order_though_the_first_finishes_last():
    reading, writing = os.pipe()

    def job(number):
        if number == 0:
            os.read(reading, 1)
        elif number == 3:
            os.write(writing, b".")
        return -number

    assert list(in_order(job, range(4), 2)) == [0, -1, -2, -3]
    os.close(reading)
    os.close(writing)


def refuse(_):
    raise polyloop.InputError("no good")


@pytest.mark.parametrize(
    ("job", "kind", "words"),
    [
        (refuse, polyloop.InputError, "no good"),
        (lambda _: 1 / 0, RuntimeError, "ZeroDivisionError"),
        (lambda _: os._exit(3), polyloop.PolyloopError, "status 3"),
    ],
)
def test_a_failure_in_a_worker_reaches_the_caller(job, kind, words):
    with pytest.raises(kind, match=words):
        list(in_order(job, range(3), 2))


def test_isolated_work_changes_nothing_here_and_may_fork_again():
    seen = []
    assert isolated(lambda: seen.append(1) or isolated(lambda: [*seen, 2])) == [1, 2]
    assert seen == []


@pytest.mark.parametrize("shown", [False, True])
def test_progress_counts_the_steps(shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    assert list(progress.tracked(shown, "timing", "ab", 2)) == ["a", "b"]
    counts = [line.partition(",")[0] for line in capsys.readouterr().err.splitlines()]
    assert counts == (["timing: 1/2", "timing: 2/2"] if shown else [])
