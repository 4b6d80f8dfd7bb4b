"""Two targets that read alike: an offset of about a grade, and damage beyond the worst."""

import numpy as np
from diagnosis_data import Task, fit, parser, scores
from diagnosis_offsets import METHODS, MISLED
from tables import print_table

from tiebeam import Channel, Observations

SOURCE_ROWS, TARGET_ROWS = 800, 300


def offset(grades, rng):
    """The target's classes, and how far along the damage its rows lie, in grades."""
    shares = np.arange(1.0, grades + 1) ** rng.choice([0, 2])
    labels = rng.choice(rng.permutation(grades), TARGET_ROWS, p=shares / shares.sum())
    return labels, labels + rng.choice([-1, 1]) * rng.uniform(0.6, 1.4)


def hardly_shown(grades, rng):
    """Only the rare first grade is carried beyond the source's classes."""
    shares = np.arange(1.0, grades + 1) ** 2
    labels = rng.choice(grades, TARGET_ROWS, p=shares / shares.sum())
    return labels, labels - rng.uniform(0.8, 1.2)


def beyond(grades, rng):
    labels, far = rng.integers(rng.integers(grades), grades, TARGET_ROWS), rng.choice([15, 40, 80])
    stages = np.append(labels, np.full(far, grades - 1 + rng.uniform(1, 4.5)))
    return np.append(labels, np.full(far, grades - 1)), stages


def graded_task(kind, seed):
    """Two to four round classes in a row, which scatter alike or more with each grade."""
    rng = np.random.default_rng(seed)
    grades, width, growth = rng.integers(2, 5), rng.choice([4, 8, 12]), rng.choice([1, 1.2, 1.4])
    along, across = np.linalg.qr(rng.normal(size=(width, 2)))[0].T
    step, channels = rng.uniform(3.5, 7) * along, tuple(Channel(f"x{n}") for n in range(width))

    def table(labels, stages, aside):
        noise = growth ** labels[:, None] * rng.normal(size=(len(labels), width))
        return Observations(
            stages[:, None] * step + aside * across + noise, channels, labels=labels
        )

    labels = np.arange(SOURCE_ROWS) % grades
    target = table(*kind(grades, rng), rng.uniform(0, 2))
    return Task("", table(labels, labels, 0), target, tuple(range(grades)))


def summary(kind, method, seeds):
    tasks = {seed: graded_task(kind, seed) for seed in seeds}
    found = [scores(fit(t, t.target, method, seed), t.target) for seed, t in tasks.items()]
    accuracy, missed = np.mean([(own.accuracy, own.missed_damage) for own in found], axis=0)
    misled = sum(own.held < MISLED for own in found)
    return f"{accuracy:.3f}", f"{missed:.1%}", f"{misled} of {len(seeds)}"


def main():
    arguments = parser(__doc__, seeds=24)
    arguments.add_argument("--first-seed", type=int, default=0)
    options = arguments.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    kinds = {
        "An offset of about a grade": offset,
        "One that few rows show": hardly_shown,
        "Damage beyond the worst": beyond,
    }
    print_table(
        "Grades in a row",
        ["Target", "Method", "Accuracy", "Damage called healthy", "Misled"],
        [
            [name, f"`{method}`", *summary(kind, method, seeds)]
            for name, kind in kinds.items()
            for method in METHODS
        ],
    )


if __name__ == "__main__":
    main()
