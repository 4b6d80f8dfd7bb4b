"""A state of the target that neither the source nor the healthy record has."""

from dataclasses import replace

import numpy as np
from diagnosis_data import WALL_TASKS, Task, fit, parser, split_off_healthy, wall_task
from scipy.stats import f as fisher
from tables import print_table

from tiebeam import Channel, Observations
from tiebeam.diagnosis.predict import diagnose_table

DISTANCES = (0, 3, 4, 5, 7)  # in deviations of the noise
SOURCE_ROWS, TARGET_ROWS, RECORD_ROWS = 600, 300, 200


def noticed(distance, seed):
    """The shares of new and of healthy later rows that `auto` and the novelty index point out."""
    rng = np.random.default_rng(seed)
    count, width, share = rng.integers(2, 5), rng.choice([4, 8, 16, 60]), rng.choice([0.1, 0.5, 1])
    places = rng.normal(size=(count, width)) * rng.uniform(4, 8) / np.sqrt(width)
    load, offset = rng.normal(size=(2, width)) * rng.choice([0, 2], (2, 1))
    away = places[0] - places[1:].mean(axis=0)
    away -= load * (load @ away) / (load @ load + 1e-9)
    step, channels = distance * away / np.linalg.norm(away), [f"x{n}" for n in range(width)]

    def table(labels, moved):
        noise = rng.normal(size=(len(labels), width)) + rng.uniform(-1, 1, (len(labels), 1)) * load
        rows = places[labels] + moved + noise
        return Observations(rows, tuple(map(Channel, channels)), labels=labels)

    none, is_new = np.zeros(TARGET_ROWS, int), np.arange(TARGET_ROWS) < share * TARGET_ROWS
    task = Task("", table(np.arange(SOURCE_ROWS) % count, 0), None, tuple(range(count)))
    record = replace(table(none[:RECORD_ROWS], offset), labels=None)
    model = fit(task, table(none, offset + is_new[:, None] * step), "auto", seed, record)
    later = table(none, offset + step), table(none, offset)
    found = (diagnose_table(model, own, explain=False) for own in later)
    by_auto = [np.mean(own.unfamiliar | (own.verdicts > 0)) for own in found]
    return *by_auto, *(_is_novel(own.features, record.features).mean() for own in later)


def _is_novel(rows, record):
    """The Mahalanobis distance from the record, against Hotelling's limit for 99%."""
    (count, width), gaps = record.shape, rows - record.mean(axis=0)
    squares = (np.linalg.solve(np.cov(record.T), gaps.T).T * gaps).sum(axis=1)
    scale = width * (count**2 - 1) / (count * (count - width))
    return squares > scale * fisher.ppf(0.99, width, count - width)


def other_specimens(task, seed):
    """The share of a facade's undamaged rows that are unfamiliar, with a record of other runs."""
    target, record = split_off_healthy(task.target)
    model = fit(task, target, "auto", seed, replace(record, labels=None))
    found = diagnose_table(model, replace(target, times=None), explain=False)
    return found.unfamiliar[target.labels == task.classes[0]].mean()


def main():
    arguments = parser(__doc__, seeds=12)
    arguments.add_argument("--first-seed", type=int, default=0)
    options = arguments.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    means = {own: np.mean([noticed(own, seed) for seed in seeds], axis=0) for own in DISTANCES}
    rows = ([own or "none", *(f"{n:.1%}" for n in means[own])] for own in means)
    headings = ["New, `auto`", "Healthy, `auto`", "New, novelty index", "Healthy, novelty index"]
    print_table("Rows that are unfamiliar or called damaged", ["Deviations", *headings], rows)
    walls = filter(None, (wall_task(name, options.data) for name in (*WALL_TASKS, "unseen")))
    rows = ([t.name, f"{np.mean([other_specimens(t, n) for n in (0, 1)]):.1%}"] for t in walls)
    print_table("A record of other specimens", ["Task", "Undamaged rows that are unfamiliar"], rows)


if __name__ == "__main__":
    main()
