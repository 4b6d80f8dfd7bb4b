"""What becomes of marks of failure, of true events, and of summary rows, in seeded tables.

Usage: python benchmarks/files_marks.py [--tables 200] [--seed 0]
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from tables import print_table

from tiebeam import DataError, ReadOptions
from tiebeam.io.marks import without_marks
from tiebeam.io.tables.from_frame import table_from_frame
from tiebeam.io.tables.summaries import without_summaries

CODES = [-99, -99.9, -999, -999.9, 999, 9999, -9999, 7999, -6999, 32767, -32768, 65535, 8888, -127]
STATISTICS = ["max", "min", "std", "median", "mean", "sum", "var"]
CAPTIONS = ["Największa", "Pienin", "Écart-type", "中央値", "Promedio", "Toplam", "Varianz"]


def readings(generator, kind):
    """(channel, row): noise of several shapes about a level, and the decimals to print."""
    shape = generator.integers(1, 9), generator.choice([30, 300, 3000])
    noise = [
        lambda: generator.normal(size=shape),
        lambda: generator.standard_t(3, shape) / 2,
        lambda: generator.lognormal(0, 0.8, shape) - 1,
        lambda: lfilter([0.4], [1, -0.9], generator.normal(size=shape)),
    ][generator.integers(4) if kind == "observations" else generator.choice([0, 3])]()
    level, spread = [(12, 3), (0, 1), (20, 0.5), (3, 0.2)][generator.integers(4)]
    return level + spread * noise, spread, generator.choice([0 if spread > 1 else 1, 1, 3, 6])


def mark(values, spread, generator):
    rows = generator.choice(values.shape[1], generator.choice([1, 1, 3]), replace=False)
    values[0, rows] = generator.choice(CODES)
    return rows


def unheard_of_mark(values, spread, generator):
    rows = generator.choice(values.shape[1], 3, replace=False)
    values[0, rows] = generator.choice([-1, 1]) * generator.integers(200, 5000)
    return rows


def event(shape):
    def add(values, spread, generator):
        start = generator.integers(1, values.shape[1] - 1)
        added = shape(np.arange(values.shape[1] - start))
        values[0, start:] += spread * 10 ** generator.uniform(1, 3) * added
        return [start]

    return add


def latest(values, spread, generator):
    values[0, -1] += spread * 10 ** generator.uniform(1, 3)
    return [-1]


CASES = [
    ("Nothing", "observations", lambda *_: [0]),
    ("A usual code, once or three times", "observations", mark),
    ("Any whole number, three times", "observations", unheard_of_mark),
    ("A true spike of one row", "observations", event(lambda n: n == 0)),
    ("A true step", "observations", event(np.ones_like)),
    ("A true step in the last row", "observations", latest),
    ("Nothing", "records", lambda *_: [0]),
    ("A usual code, once or three times", "records", mark),
    ("A true shock", "records", event(lambda n: 0.7**n * np.cos(n))),
]


def outcome(kind, change, generator):
    values, spread, decimals = readings(generator, kind)
    rows = change(values, spread, generator)
    try:
        found = without_marks(values.round(decimals), lambda *_: "", kind, ReadOptions(), [], 1)
    except DataError:
        return "refused"
    return "emptied" if np.isnan(found).any() or np.isnan(found[rows, 0]).all() else "kept"


def summary_outcome(count, generator):
    values, _, decimals = readings(generator, "observations")
    frame = pd.DataFrame(values.T[: generator.choice([8, 30, 300])].round(decimals)).add_prefix("s")
    chosen = generator.choice(len(STATISTICS), count, replace=False)
    summary = [frame.agg(STATISTICS[n]).round(max(decimals, 2)) for n in chosen]
    names = [f"w{n // generator.choice([1, 4])}" for n in range(len(frame))]
    whole = pd.DataFrame([*frame.to_numpy(), *map(np.array, summary)], columns=frame.columns)
    whole.insert(0, "group", names + [CAPTIONS[n] for n in chosen])
    try:
        without_summaries(table_from_frame(whole, ""))
    except DataError:
        return "refused"
    return "kept"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generator, tables = np.random.default_rng(arguments.seed), range(arguments.tables)
    found = [
        (name, kind, Counter(outcome(kind, change, generator) for _ in tables))
        for name, kind, change in CASES
    ]
    found += [
        (
            f"{n} summary rows",
            "observations",
            Counter(summary_outcome(n, generator) for _ in tables),
        )
        for n in (0, 1, 3)
    ]
    ends = ["kept", "emptied", "refused"]
    rows = [(name, kind, *(counts[end] for end in ends)) for name, kind, counts in found]
    print_table("Tables by outcome", ["The table holds", "Kind", *map(str.title, ends)], rows)


if __name__ == "__main__":
    main()
