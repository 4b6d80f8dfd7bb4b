import numpy as np
import pytest

from tiebeam import DataError, ReadOptions, TiebeamWarning, read_recordings
from tiebeam.io.formats import text as text_format
from tiebeam.io.tables import as_records


@pytest.fixture
def record(text_file):
    def read(times, heading="time_s", values=None):
        values = range(len(times)) if values is None else values
        rows = (f"{time},{value}" for time, value in zip(times, values, strict=True))
        [found] = read_recordings(text_file("\n".join([f"{heading},a", *rows])))
        return found

    return read


@pytest.mark.parametrize(
    ("rate_hz", "decimals"),
    [(100, 2), (256, 3), (1024, 4), (1024, 3), (2048, 3), (512, 3), (44100, 6), (51200, 6), (3, 4)],
)
def test_rounded_times_give_the_exact_rate(record, rate_hz, decimals):
    times = [f"{5 + n / rate_hz:.{decimals}f}" for n in range(3000)]
    assert record(times).sample_rate_hz == rate_hz


@pytest.mark.parametrize(
    ("heading", "write"),
    [
        ("Time (ms)", lambda n: 4 * n),
        ("time_ms", lambda n: 4 * n),
        ("t", lambda n: n / 250),
        ("Zeit [s]", lambda n: 1.7e9 + n / 250),
        ("time", lambda n: f"2024-01-01 00:00:00.{4 * n:03}"),
        ("time", lambda n: f"10:15:00.{4 * n:03}"),
    ],
)
def test_ways_to_write_the_time(record, heading, write):
    assert record([write(n) for n in range(200)], heading).sample_rate_hz == 250


def test_rows_in_any_order(record):
    order = np.random.default_rng(0).permutation(50)
    assert record(order / 10, values=order).samples[:, 0].tolist() == list(range(50))


@pytest.mark.parametrize("lost", [1, 2, 500, 998])
@pytest.mark.parametrize(("rate_hz", "decimals"), [(100, 2), (100, 6), (1024, 4), (256, 3)])
def test_one_lost_sample_is_found(record, lost, rate_hz, decimals):
    times = [f"{n / rate_hz:.{decimals}f}" for n in range(1000) if n != lost]
    with pytest.raises(DataError, match=f"row {lost + 2} jumps in time"):
        record(times)


def test_repeated_times_and_a_change_of_rate_are_refused(record):
    with pytest.raises(DataError, match=r"row 5 repeats the time 0.2 s"):
        record([0, 0.1, 0.2, 0.2, 0.3, 0.4])
    with pytest.raises(DataError, match=r"row 5, .* has the same time"):
        record([0, 0.1, 0.2, 0, 0.1, 0.2])
    with pytest.raises(DataError, match="jumps in time"):
        record(np.cumsum([0.01] * 100 + [0.012] * 100))


def test_a_long_record_streams_and_is_checked_to_its_end(record, monkeypatch):
    monkeypatch.setattr(text_format, "BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr(as_records, "SORTABLE_VALUES", 500)
    assert record(np.arange(2000) / 100).samples[:, 0].tolist() == list(range(2000))
    assert record(np.arange(2000) * 15, "time [s]").sample_rate_hz == pytest.approx(1 / 15)
    assert record(25_000 + np.arange(2000) / 2, "time").sample_rate_hz == 2  # into Excel's days
    with pytest.raises(DataError, match=r"row 1502 jumps in time from 14.99 to 15.01 s"):
        record(np.delete(np.arange(2000), 1500) / 100)
    with pytest.raises(DataError, match=r"'a' has no value at sample 1801 \(18 s\)"):
        record(np.arange(2000) / 100, values=[n if n != 1800 else "" for n in range(2000)])


def test_an_overload_mark_is_not_a_sample(record):
    with pytest.raises(DataError, match=r"'a' is out of range \(1e\+20\) at sample 2"):
        record([0, 1, 2], values=[1, 1e20, 2])


def test_without_times_the_rate_is_an_option(text_file):
    path = text_file("a,b\n1,2\n3,4\n")
    with pytest.raises(DataError, match="sample_rate"):
        read_recordings(path)
    assert read_recordings(path, ReadOptions(sample_rate=50))[0].sample_rate_hz == 50


def test_a_record_column_separates_records(text_file):
    found = read_recordings(text_file("record,time_s,a\nx,0,1\ny,0,5\nx,1,2\ny,0.5,6\n"))
    assert [(r.name, r.sample_rate_hz, r.samples.tolist()) for r in found] == [
        ("x", 1, [[1], [2]]),
        ("y", 2, [[5], [6]]),
    ]


NOISE = np.random.default_rng(0).normal(size=2000)
SINE = np.sin(2 * np.pi * np.arange(2000) / 20)


@pytest.mark.parametrize(
    ("values", "fault"),
    [
        (NOISE.clip(-2.3, 2.3), "clipped"),
        (np.sin(np.arange(2000)).clip(-1, 0.9), "clipped"),
        (NOISE * 0 + 3, "flat"),
    ],
)
def test_clipped_and_flat_channels_are_named(record, values, fault):
    with pytest.warns(TiebeamWarning, match=f"{fault} signal in 'a'"):
        record(np.arange(2000) / 100, values=values)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [NOISE, NOISE.round(), SINE, np.sign(NOISE), NOISE.clip(0)])
def test_sound_channels_raise_no_alarm(record, values):
    assert len(record(np.arange(2000) / 100, values=values).samples) == 2000
