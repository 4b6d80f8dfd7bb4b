"""A monitored structure with a known truth, independent of tiebeam's simulators."""

import numpy as np
import pandas as pd
from diagnosis_tables import CENTRES, CLASSES, SENSORS

START, BASELINE_END = pd.Timestamp("2025-01-01"), pd.Timestamp("2025-03-01")
WARMTH = "air [degC]"
PER_DEGREE = np.array([1.0, 2, -1, 1.5, 0.5, 2, 1, -2])
LAG_HOURS = 6
DAMAGE = dict(zip(CLASSES, CENTRES - CENTRES[0], strict=True))


def series(days=150, seed=0, every="h", drift_a_year=3.0):
    """Zeroed gauges with unit noise, which follow the air six hours late and drift steadily."""
    rng = np.random.default_rng(seed)
    times = pd.date_range(START, START + pd.Timedelta(days=days), freq=every, inclusive="left")
    day = ((times - START) / pd.Timedelta(days=1)).to_numpy()
    periods, sizes = np.array([365, 9.3, 3.7, 1]), np.array([8, 3, 2, 4])
    phases = 2 * np.pi * day[:, None] / periods + rng.uniform(0, 2 * np.pi, 4)
    # A first-order lag, exactly: each wave is weakened and delayed.
    turns = 2 * np.pi * LAG_HOURS / 24 / periods
    wall = (sizes / np.hypot(1, turns) * np.sin(phases - np.arctan(turns))).sum(axis=1)
    values = np.outer(wall, PER_DEGREE) + np.outer(day / 365, drift_a_year * rng.normal(size=8))
    values += rng.normal(size=(len(day), 1)) * np.resize([0.7, -0.7], 8)
    table = pd.DataFrame((values + rng.normal(size=values.shape)).round(2), columns=SENSORS)
    return table.assign(**{"time": times, WARMTH: (10 + np.sin(phases) @ sizes).round(2)})


def baseline_of(table):
    return table[table["time"] < BASELINE_END]


def shifted(table, when, change, until="2100", columns=SENSORS):
    table = table.copy()
    table.loc[table["time"].between(when, until, inclusive="left"), columns] += change
    return table


def replaced(table, when, value, until="2100", columns=SENSORS):
    table = table.copy()
    table.loc[table["time"].between(when, until, inclusive="left"), columns] = value
    return table


def story(diagnosis):
    """Each event as (kind, day, grade)."""
    return [(event.kind, f"{event.time:%m-%d}", event.grade) for event in diagnosis.events]


def state(diagnosis):
    return diagnosis.latest_states["state"].item()
