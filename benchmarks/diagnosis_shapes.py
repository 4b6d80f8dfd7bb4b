"""`auto` against `source-only` on classes that are no round clusters, as real features are not."""

import zlib
from itertools import product

import numpy as np
import pandas as pd
from diagnosis_data import Task, fit, parser, scores
from tables import print_table

from tiebeam import Channel, Observations

CLASSES, SOURCE_ROWS, TARGET_ROWS = 4, 800, 300
TOLERANCE = 0.03
SHARES = {
    "even": (0.25, 0.25, 0.25, 0.25),
    "only first": (1, 0, 0, 0),
    "90% first": (0.9, 0.04, 0.03, 0.03),
    "mostly last": (0.05, 0.1, 0.25, 0.6),
}
# Offset and added noise in the healthy rows' deviations, and the deviation of the log gain.
SHIFTS = {"none": (0, 0, 0), "gain and offset": (1, 0, 0.2), "noise": (0.3, 1, 0.1)}


def openings(stages, width, rng):
    """Each grade opens a crack several times as far as the last, to either side."""
    size = rng.uniform(3, 5) ** stages * rng.choice([-1, 1], len(stages))
    mode = rng.normal(size=width) + 0.3 * rng.normal(size=(len(stages), width))
    return size[:, None] * mode / np.sqrt(width) + 0.5 * rng.normal(size=mode.shape)


def energies(stages, width, rng):
    """Log-normal, with a level that all bands share."""
    slopes = rng.normal(0.4, 0.6, width) * (3 / width) ** 0.3
    level = 0.3 * rng.normal(size=(len(stages), 1))
    return np.exp(stages[:, None] * slopes + level + 0.2 * rng.normal(size=(len(stages), width)))


def counts(stages, width, rng):
    """Of acoustic events, which are rare while all is well."""
    rates = rng.uniform(0.2, 1, width) * rng.uniform(1.5, 4, width) ** stages[:, None]
    return rng.poisson(rates).astype(float)


def buried(stages, width, rng):
    """Under loads that are far larger, and that span half of the sensors' directions."""
    loads = rng.normal(size=(len(stages), width // 2)) @ rng.normal(size=(width // 2, width))
    damage = np.floor(stages)[:, None] * rng.normal(size=width) * 0.8 / np.sqrt(width)
    return loads + damage * np.sqrt(width) / 2 + 0.15 * rng.normal(size=loads.shape)


def sparse(stages, width, rng):
    """Three features show the damage, and the others nothing."""
    rows = rng.normal(size=(len(stages), width))
    rows[:, :3] += np.floor(stages)[:, None] * rng.uniform(1.5, 3, 3)
    return rows


def onsets(stages, width, rng):
    """Each sensor rests until the crack reaches it, and saturates later."""
    starts = np.linspace(0.8, 3, width)
    opened = np.clip(stages[:, None] - starts, 0, 1.5) * rng.lognormal(0, 0.2, (len(stages), 1))
    return opened + 0.02 * rng.normal(size=opened.shape)


def orbits(stages, width, rng):
    """A rotor's position at a random phase, on an orbit that widens."""
    phases = rng.uniform(0, 2 * np.pi, len(stages))
    plane = (1 + stages[:, None]) * np.column_stack([np.cos(phases), np.sin(phases)])
    return plane @ rng.normal(size=(2, width)) + 0.05 * rng.normal(size=(len(stages), width))


def modes(stages, width, rng):
    """Natural frequencies that fall with the warmth and the damage, and jump in a frost."""
    warmth = rng.normal(size=(len(stages), 1))
    weather = np.maximum(-1 - warmth, 0) * rng.uniform(1, 3, width) - warmth
    fall = stages[:, None] ** 1.5 * rng.uniform(0, 1.2, width)
    return weather - fall + 0.2 * rng.normal(size=fall.shape)


FAMILIES = {
    openings: (1, 2, 8),
    energies: (2, 6, 30),
    counts: (3, 10),
    buried: (10, 60),
    sparse: (8, 60),
    onsets: (2, 8),
    orbits: (2, 6),
    modes: (3, 8),
}


def draw(family, width, shift, shares, seed):
    """Source rows, their classes, target rows and their classes."""
    name = f"{family.__name__} {width} {shift} {shares}"
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    sizes = np.round(np.array(SHARES[shares]) * TARGET_ROWS).astype(int)
    labels = np.append(np.arange(SOURCE_ROWS) % CLASSES, np.repeat(np.arange(CLASSES), sizes))
    rows = family(labels + rng.uniform(0.1, 0.9, len(labels)), width, rng)
    source, target = np.split(rows, [SOURCE_ROWS])
    offset, noise, log_gain = SHIFTS[shift]
    # What the other sensors don't explain, or a buried class would drown in its loads' size.
    healthy = np.atleast_2d(np.cov(source[::CLASSES].T))
    deviations = np.diag(np.linalg.inv(healthy)) ** -0.5
    errors = offset * rng.normal(size=width) + noise * rng.normal(size=target.shape)
    target = (target + deviations * errors) * rng.lognormal(0, log_gain, width)
    return source, labels[:SOURCE_ROWS], target, labels[SOURCE_ROWS:]


def shape_task(case, seed):
    source, labels, target, truth = draw(*case, seed)
    channels = tuple(Channel(f"x{column}") for column in range(source.shape[1]))
    tables = [Observations(x, channels, labels=y) for x, y in ((source, labels), (target, truth))]
    return Task("", *tables, tuple(range(CLASSES)))


def measure(case, seed):
    task = shape_task(case, seed)
    auto, plain = (
        scores(fit(task, task.target, method, seed), task.target)
        for method in ("auto", "source-only")
    )
    return {
        "family": case[0].__name__,
        "shift": case[2],
        "auto": auto.accuracy,
        "plain": plain.accuracy,
        "misled": auto.held < 0.7,
        "plain misled": plain.held < 0.7,
    }


def summary(name, table):
    gains = table["auto"] - table["plain"]
    accuracies = [f"{table[method].mean():.3f}" for method in ("auto", "plain")]
    misled = f"{table['misled'].sum()} / {table['plain misled'].sum()}"
    return name, len(table), *accuracies, (gains < -TOLERANCE).sum(), f"{gains.min():+.3f}", misled


def main():
    arguments = parser(__doc__, seeds=1)
    arguments.add_argument("--first-seed", type=int, default=0)
    options = arguments.parse_args()
    table = pd.DataFrame(
        measure((family, *case), options.first_seed + seed)
        for family, widths in FAMILIES.items()
        for *case, seed in product(widths, SHIFTS, SHARES, range(options.seeds))
    )
    groups = [(name.title(), part) for name, part in table.groupby("family", sort=False)]
    groups += [(f"Shift: {name}", part) for name, part in table.groupby("shift", sort=False)]
    headings = ["Cases", "Count", "Accuracy, `auto`", "Accuracy, `source-only`"]
    headings += [f"Worse by over {TOLERANCE}", "Worst difference", "Misled, `auto` / `source-only`"]
    print_table("Shapes", headings, [summary(*group) for group in [*groups, ("All", table)]])


if __name__ == "__main__":
    main()
