from datetime import date

import numpy as np

from casecast.forecasting.guards.data_notices import case_notices
from tests.late_feeds import delayed


def codes(final):
    panel = delayed(final, [0, 0, 0], "daily").from_newest_reports()
    return {notice.code for notice in case_notices(panel, 0, date(2024, 6, 2))}


def test_a_feed_that_is_always_late_is_not_warned_about_but_its_slips_are():
    final = np.random.default_rng(0).poisson(50, 200)
    assert codes(final) == set()
    final[-5] *= 100
    assert "suspicious_value" in codes(final)
