import math

import pandas as pd
import pytest

from polyloop.study.frames import judged
from polyloop.study.statistics import Estimate, geometric_mean, rank_correlation


def test_the_mean_is_geometric_and_skips_what_is_missing():
    rows = pd.DataFrame({"kernel": list("abcd"), "ratio": [1, 2, 4, math.nan]})
    estimate = geometric_mean(rows, "ratio")
    assert estimate.mean == pytest.approx(2)
    assert 1 <= estimate.low < 2 < estimate.high <= 4


def test_more_sizes_of_the_same_kernels_do_not_narrow_the_interval():
    rows = pd.DataFrame({"kernel": list("abcdef"), "ratio": [1, 1, 2, 3, 5, 8]})
    once, often = (
        geometric_mean(pd.concat([rows] * n, ignore_index=True), "ratio") for n in (1, 9)
    )
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize(
    ("ratio", "conclusive"),
    [
        ((1.3, 1.1, 1.5), True),
        ((0.7, 0.6, 0.8), True),
        ((1.3, 0.9, 1.7), False),
        ((1.03, 1.02, 1.04), False),
    ],
)
def test_a_difference_must_exceed_its_interval_and_the_control(ratio, conclusive):
    assert ("inconclusive" not in judged(Estimate(*ratio), Estimate(1, 0.95, 1.02))) == conclusive


def test_rank_correlation():
    assert rank_correlation([1, 2, 30], [5, 6, 7]) == pytest.approx(1)
    assert rank_correlation([1, 2, 3], [7, 6, 5]) == pytest.approx(-1)
    assert rank_correlation([1, 1], [5, 6]) == 0
    assert math.isnan(rank_correlation([1], [5]))
