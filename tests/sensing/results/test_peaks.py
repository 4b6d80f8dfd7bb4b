import pytest
from structures import LINES_HZ, with_psd

from tiebeam import peaks


def test_peaks_are_the_resonances_in_order_of_height(prediction):
    psd = 1 + 100 / (1 + (LINES_HZ - 20) ** 2) + 400 / (1 + (LINES_HZ - 45) ** 2)
    found = peaks(with_psd(prediction, psd)).query("record == 'run1-00' and channel == 'z'")
    assert found["frequency_hz"].tolist() == [45, 20]
    assert found["psd"].tolist() == pytest.approx(psd[[44, 19]])
    assert ((found["psd_low"] < found["psd"]) & (found["psd"] < found["psd_high"])).all()
    assert (found["frequency_high_hz"] - found["frequency_low_hz"]).tolist() == [1, 1]
