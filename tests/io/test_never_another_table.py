"""One table, saved in many ways, reads as itself or is refused."""

import csv
import io
import random
import warnings

import numpy as np
import pandas as pd
import pytest

from tiebeam import DataError, ReadOptions, read_observations

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d %B %Y"]
DAYS += ["%y-%m-%d", "%y/%m/%d", "%d.%m.%y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%a %b %d %Y"]
CLOCKS = [" %H:%M", " %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%S", " %H:%M:%S.%f"]
ABOVE = [[], [["Bridge 7"]], [["Export"], []], [["Site", "North"], ["Rows", "12"], []], [["# v2"]]]
ABOVE += [[["Date", "2024-03-01"], ["Gain", "1.000"]], [["1", "2", "3", "4"]]]
BELOW = [[], [[]], [["# end"]], [["End of export"]], [["", "", "", ""]]]
BELOW += [[["Total", "", "1", "2"]], [["Mean", "", "1", "2"], ["Max", "", "3", "4"]]]


def saved(seed):
    """The text, the table's times and values, and the options that state how it is written."""
    choose, generator = random.Random(seed).choice, np.random.default_rng(seed)
    start = pd.Timestamp(choose(["2024-01-02 09:00", "2024-12-24 13:00", "2011-10-09"]))
    times = pd.date_range(start, periods=choose([3, 12]), freq=choose(["h", "D", "31D"]))
    decimals, (low, high) = choose([0, 0, 1, 3]), choose([(900, 1100), (1, 9), (-4e6, 4e6)])
    values = generator.uniform(low, high, (len(times), 2)).round(decimals)
    decimal, thousands = choose([".,", ",.", ".'", ", ", (".", ""), (",", "")])
    separator, day, clock = choose(",;\t|"), choose(DAYS), choose(CLOCKS)
    # Points between commas are decimal, as in tiebeam's own tables, unless hundreds tell.
    if separator + thousands == ",." and not decimals and (values >= 1000).all():
        thousands = ""
    marks = str.maketrans({".": decimal, ",": thousands})
    body = [
        ["w1", time.strftime(day + clock), *(f"{v:,.{decimals}f}".translate(marks) for v in row)]
        for time, row in zip(times, values, strict=True)
    ]
    units = choose([[], [["", "", "mm", "mm"]]])
    lines = [*choose(ABOVE), ["group", "time", "s1", "s2"], *units, *body, *choose(BELOW)]
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=choose([0, 1]))
    writer.writerows(lines)
    stated = {"decimal": "point" if decimal == "." else "comma", "date_format": day}
    return text.getvalue(), times, values, ReadOptions(**stated, missing=["Total", "Mean", "Max"])


def read(path, options):
    with warnings.catch_warnings(action="ignore"):
        found = read_observations(path, options)
    names = [channel.name for channel in found.channels]
    return names, set(found.groups), list(found.times), found.features.tolist()


@pytest.mark.parametrize("first_seed", [0, 100, 200])
def test_the_same_table_or_a_refusal_that_options_get_past(text_file, first_seed):
    refused = 0
    for seed in range(first_seed, first_seed + 100):
        text, times, values, options = saved(seed)
        path, truth = text_file(text), (["s1", "s2"], {"w1"}, list(times), values.tolist())
        assert read(path, options) == truth, text
        try:
            assert read(path, ReadOptions()) == truth, text
        except DataError:
            refused += 1
    assert 0 < refused < 80  # two in seven have summary rows, and half the date forms can be open
