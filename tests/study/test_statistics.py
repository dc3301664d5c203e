import math

import pandas as pd
import pytest

from polyloop.study.statistics import geometric_mean, rank_correlation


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


def test_rank_correlation():
    assert rank_correlation([1, 2, 30], [5, 6, 7]) == pytest.approx(1)
    assert rank_correlation([1, 2, 3], [7, 6, 5]) == pytest.approx(-1)
    assert rank_correlation([1, 1], [5, 6]) == 0
    assert math.isnan(rank_correlation([1], [5]))
