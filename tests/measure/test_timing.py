import os
import threading
from collections import Counter
from pathlib import Path

import pytest

from polyloop.errors import InputError
from polyloop.languages.c.read.reader import read_c
from polyloop.measure import timing
from polyloop.measure.timing import (
    Speedup,
    noise_between,
    speedup,
    timing_lock,
    turns,
    typical_time,
)


def program(text):
    return read_c(Path("k.c"), source=text.encode())


def test_times_the_edited_function_at_given_and_suggested_sizes():
    source = """
        void deep(int n, int *p) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) ++*p; }
        void f(int n, int m, double *x) { for (int i = 0; i < n * m; i++) x[i] += 1; }
        void g(double *x) { f(3, 700, x); }"""
    result = speedup(
        program(source), program(source.replace("+= 1", "++")), sizes={"n": 900}, samples=2
    )
    assert (result.function, result.sizes) == ("f", {"n": 900, "m": 700})


def test_unknown_sizes_stay_inside_fixed_arrays():
    kernel = program("int A[40]; void f(int n) { for (int i = 0; i < n; i++) A[i]++; }")
    assert speedup(kernel, kernel, samples=2).sizes == {"n": 40}


def test_a_given_size_past_a_fixed_array_is_refused():
    kernel = program("int A[40]; void f(int n) { for (int i = 0; i < n; i++) A[i]++; }")
    with pytest.raises(InputError, match="n=41"):
        speedup(kernel, kernel, sizes={"n": 41}, samples=2)


def test_refuses_to_time_infinities():
    kernel = program("void f(int n, double *x) { for (int i = 0; i < n; i++) *x = 2 * *x + 1; }")
    with pytest.raises(InputError, match="overflows"):
        speedup(kernel, kernel, sizes={"n": 5000})


def test_a_ratio_within_the_noise_is_inconclusive():
    noise = noise_between([1.0, 1.1, 1.0], [1.1, 1.0, 1.2])
    assert noise == pytest.approx(1.1)
    assert "inconclusive" in str(Speedup("f", {}, "cc", 1.05, 1.0, noise, 3))
    assert "inconclusive" not in str(Speedup("f", {}, "cc", 1.0, 1.5, noise, 3))


def test_one_sample_in_the_other_of_two_speeds_moves_the_time_by_its_share():
    mostly_fast, mostly_slow = [1.0] * 4 + [2.0] * 3, [1.0] * 3 + [2.0] * 4
    assert typical_time(mostly_slow) / typical_time(mostly_fast) == pytest.approx(2 ** (1 / 7))


def test_every_round_has_every_contestant_in_a_new_order():
    order = list(turns(6, 4, seed=1))
    rounds = [tuple(order[k : k + 6]) for k in range(0, 24, 6)]
    assert all(Counter(one) == Counter(range(6)) for one in rounds)
    assert len(set(rounds)) > 1


def test_a_timing_waits_for_other_work():
    entered = threading.Event()

    def time_something():
        with timing_lock():
            entered.set()

    thread = threading.Thread(target=time_something)
    with timing_lock(shared=True):
        thread.start()
        assert not entered.wait(0.2)
    thread.join()
    assert entered.is_set()


def test_others_can_take_the_lock_whatever_the_umask(tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "_LOCK", lock := tmp_path / "lock")
    before = os.umask(0o077)
    try:
        with timing_lock():
            assert lock.stat().st_mode & 0o777 == 0o444
    finally:
        os.umask(before)
    lock.chmod(0o400)
    with timing_lock():
        assert lock.stat().st_mode & 0o777 == 0o444
    assert list(tmp_path.iterdir()) == [lock]
