"""Certificates from the logs of real drivers."""

import json

import pytest

import public_data

pytestmark = pytest.mark.skipif(not public_data.DATA.is_dir(), reason="COVEY_DATA is not set")


@pytest.mark.parametrize("uncertain", ["departure", "energy"])
@pytest.mark.parametrize("share", [None, 0.3])
def test_a_share_from_earlier_stays_holds_on_later_ones_or_is_withheld(covey, uncertain, share):
    file = public_data.write_worst_cases(covey.folder, public_data.driver_logs()[uncertain], share)
    periods = json.loads(covey.run("certify", file, "--backtest", "--json").stdout)["backtest"]
    assert len(periods) == 4
    for period in periods:
        assert period["observed_share"] > 0
        assert period["withheld"] or period["observed_share"] <= period["promised_share"] < 1
