"""Whether `auto` admits a guess, where the target's clusters are unlike the source's classes."""

from dataclasses import replace
from itertools import product

import numpy as np
from diagnosis_data import Task, fit, parser, scores
from tables import print_table

from tiebeam import Channel, Observations

SIZES = ((3, 6), (5, 10), (8, 20), (5, 60))  # classes and features
LIKENESSES = (0, 0.5, 0.9)  # the correlation of a class's places on the two structures
AIDS = ("none", "3,000 healthy rows", "those, and one damage in the target", "two classes labelled")
ROWS_A_CLASS, HEALTHY_ROWS, LABELS_A_CLASS = 80, 3000, 5


def measure(likeness, aid, size, seed):
    """On the rows of the classes that no known row has."""
    (count, width), rng = size, np.random.default_rng([seed, *size])
    places, others = rng.normal(size=(2, count, width))
    moved, scatter = likeness * places + np.sqrt(1 - likeness**2) * others, rng.uniform(0.1, 0.5)
    channels = tuple(Channel(f"x{column}") for column in range(width))

    def table(places, classes, rows):
        labels = np.repeat(classes, rows)
        readings = places[labels] + scatter * rng.normal(size=(len(labels), width))
        return Observations(readings, channels, labels=labels)

    source, told = table(places, range(count), ROWS_A_CLASS), (0, 1, 1, 2)[AIDS.index(aid)]
    target = table(moved, range(2 if aid == AIDS[2] else count), ROWS_A_CLASS)
    healthy = replace(table(moved, [0], HEALTHY_ROWS), labels=None) if told == 1 else None
    labelled = table(moved, [0, 1], LABELS_A_CLASS) if told == 2 else None
    model = fit(Task("", source, target), target, "auto", seed, healthy, labelled)
    found = scores(model, target.take_rows(target.labels >= told))
    return found.accuracy, found.held, found.size, found.held < 0.7


def main():
    arguments = parser(__doc__, seeds=2)
    arguments.add_argument("--first-seed", type=int, default=0)
    options = arguments.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)

    def row(likeness, aid):
        found = np.array([measure(likeness, aid, *case) for case in product(SIZES, seeds)])
        accuracy, held, size, _ = found.mean(axis=0)
        misled = f"{found[:, 3].sum():.0f} of {len(found)}"
        return likeness, aid, f"{accuracy:.2f}", f"{held:.1%}", f"{size:.1f}", misled

    headings = ["Likeness", "Known rows", "Accuracy", "Truth is plausible", "Classes a row"]
    rows = (row(*pair) for pair in product(LIKENESSES, AIDS))
    print_table("Unlike clusters", [*headings, "Misled"], rows)


if __name__ == "__main__":
    main()
