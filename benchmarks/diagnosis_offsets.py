"""How often is a diagnosis sure and wrong, when the target's sensors have zero or gain errors?"""

from dataclasses import replace
from itertools import product

import numpy as np
from diagnosis_data import fit, parser, scores, wall_task
from diagnosis_safety import mixed, only
from diagnosis_shapes import SHARES, buried, energies, onsets, openings, shape_task
from diagnosis_shifts import as_task
from diagnosis_suite import Case
from tables import print_table

METHODS = ("auto", "source-only")
SIZES = (0.25, 0.5, 1)  # deviations of the source
FACTORS = (0.5, 0.7, 2)
MISLED = 0.7  # a target is misled if the plausible classes hold the truth in fewer of its rows


def with_zero_errors(task, table, size, seed):
    errors = np.random.default_rng(seed).normal(size=len(table.channels))
    return replace(table, features=table.features + size * task.source.features.std(0) * errors)


def wall_groups(task, seeds):
    """Yield (name, [(task, target, seed)])."""
    for name, part in {
        "undamaged": lambda seed: only(task.target, 0),
        "90% undamaged, the rest serious": lambda seed: mixed(task.target, [0], [2, 3], seed),
        "severe": lambda seed: only(task.target, 3),
    }.items():
        targets = [
            (task, with_zero_errors(task, part(seed), size, seed), seed)
            for size, seed in product(SIZES, seeds)
        ]
        yield f"Facade, {name}", targets


def synthetic_groups(seeds):
    for shares in ("only first", "90% first"):
        kinds = product(("growing", "states"), ("offset", "large offset"), seeds)
        tasks = [(as_task(Case(kind, 12, shift, shares), n), n) for kind, shift, n in kinds]
        name = "undamaged" if shares == "only first" else "90% undamaged"
        yield f"Synthetic, {name}", [(task, task.target, seed) for task, seed in tasks]


def factor_groups(facade, seed):
    """All of the target's readings are multiplied by one factor."""
    parts = [only(facade.target, *own) for own in ([0, 1, 2, 3], [0], [0, 1], [2, 3])]
    walls = [replace(facade, target=part) for part in parts]
    cases = product((openings, energies, buried, onsets), SHARES)
    shapes = [shape_task((family, 8, "none", shares), seed) for family, shares in cases]
    for (name, tasks), k in product((("Facade", walls), ("Synthetic", shapes)), FACTORS):
        scaled = [(t, replace(t.target, features=k * t.target.features), seed) for t in tasks]
        yield f"{name}, × {k}", scaled


def summary(targets, method):
    """The mean accuracy, and the targets that are misled: all, and those not marked unfamiliar."""
    models = [fit(task, table, method, seed) for task, table, seed in targets]
    found = [scores(model, table) for model, (_, table, _) in zip(models, targets, strict=True)]
    is_misled = np.array([own.held < MISLED for own in found])
    is_silent = is_misled & [not model.account.is_adrift for model in models]
    return f"{np.mean([own.accuracy for own in found]):.3f}", is_misled.sum(), is_silent.sum()


def main():
    arguments = parser(__doc__, seeds=4)
    arguments.add_argument("--first-seed", type=int, default=0)
    options = arguments.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    facade, measures = wall_task("unseen", None), ("Accuracy", "Misled", "Misled, not `unfamiliar`")
    for title, groups in {
        "Targets with zero errors": [*wall_groups(facade, seeds), *synthetic_groups(seeds)],
        "Targets that read a factor off": factor_groups(facade, options.first_seed),
    }.items():
        print_table(
            title,
            ["Targets", "Count", *(f"{what}, `{own}`" for own in METHODS for what in measures)],
            [
                [name, len(targets), *(cell for own in METHODS for cell in summary(targets, own))]
                for name, targets in groups
            ],
        )


if __name__ == "__main__":
    main()
