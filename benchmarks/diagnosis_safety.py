"""Does adaptation invent or hide damage? Panel to facade, with the facade's classes varied."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np
from diagnosis_data import (
    DAMAGE_CLASSES,
    WALL_TASKS,
    fit,
    parser,
    scores,
    split_off_healthy,
    wall_task,
)
from tables import print_table


def only(table, *classes):
    return table.take_rows(np.isin(table.labels, [DAMAGE_CLASSES[c] for c in classes]))


def mixed(table, common, rare, seed):
    """All rows of the common classes, and a ninth as many of the rare ones."""
    rows, others = (
        np.flatnonzero(np.isin(table.labels, [DAMAGE_CLASSES[c] for c in classes]))
        for classes in (common, rare)
    )
    drawn = np.random.default_rng(seed).permutation(others)[: len(rows) // 9]
    return table.take_rows(np.concatenate([rows, drawn]))


def repeated(table, seed):
    """The same few states again and again, with half a microstrain of noise."""
    rng = np.random.default_rng(seed)
    rows = table.take_rows(rng.integers(len(table), size=500))
    return replace(rows, features=rows.features + 0.5 * rng.normal(size=rows.features.shape))


def without(table, sensors):
    features = table.features.copy()
    features[:, list(sensors)] = np.nan
    return replace(table, features=features)


def measure(task, method, seed):
    """Yield (target, measure, value)."""
    facade, whole = task.target, fit(task, task.target, method, seed)

    def fitted_on(table):
        return whole if method == "source-only" else fit(task, table, method, seed)

    found = scores(whole, facade)
    yield "Whole facade", "macro F1", found.macro_f1
    yield "Whole facade", "calibration error", found.calibration_error
    yield "Whole facade", "false alarms", found.false_alarms
    yield "Whole facade", "missed, slight too", found.missed_damage
    yield "Whole facade", "truth among the plausible classes", found.held
    yield "Whole facade", "plausible classes a row", found.size
    undamaged = only(facade, 0)
    before = fitted_on(undamaged)
    yield "Undamaged rows alone", "false alarms", scores(before, undamaged).false_alarms
    table = mixed(facade, [0], [2, 3], seed)
    mostly = scores(fitted_on(table), table)
    yield "90% undamaged, the rest moderate or severe", "false alarms", mostly.false_alarms
    yield "90% undamaged, the rest moderate or severe", "missed", mostly.missed_damage
    table = only(facade, 0, 1)
    serious = scores(fitted_on(table), table).confusion[:, 2:].sum() / len(table)
    yield "Undamaged and slight rows alone", "called moderate or severe", serious
    found_later = 1 - scores(before, only(facade, 3)).missed_damage
    yield "Fitted on undamaged rows, given severe ones", "called damaged", found_later
    found_later = 1 - scores(before, only(facade, 1)).missed_damage
    yield "Fitted on undamaged rows, given slight ones", "called damaged", found_later
    table = mixed(facade, [0], [1], seed)
    mostly = scores(fitted_on(table), table)
    yield "90% undamaged, the rest slight", "false alarms", mostly.false_alarms
    yield "90% undamaged, the rest slight", "slight called undamaged", mostly.missed_damage
    for name, table in (("Moderate", only(facade, 2)), ("Severe", only(facade, 3))):
        yield f"{name} rows alone", "missed", scores(fitted_on(table), table).missed_damage
    # Each seed takes other runs. One run is one building, with one or two dozen such rows.
    runs = [facade.take_rows(facade.groups == g) for g in np.unique(facade.groups)[seed % 5 :: 5]]
    for table in (only(run, 0) for run in runs):
        alarms = scores(fitted_on(table), table).false_alarms
        yield "One run's undamaged rows alone", "false alarms", alarms
    for table in (only(run, 2, 3) for run in runs):
        missed = scores(fitted_on(table), table).missed_damage
        yield "One run's moderate and severe rows alone", "missed", missed
    for table in (repeated(only(run, 0), seed) for run in runs):
        alarms = scores(fitted_on(table), table).false_alarms
        yield "One run's undamaged rows, read 500 times", "false alarms", alarms
    table = mixed(facade, [2, 3], [0, 1], seed)
    missed = scores(fitted_on(table), table).missed_serious_damage
    yield "90% moderate or severe", "those called undamaged", missed
    pairs = list(combinations(range(len(facade.channels)), 2))
    falls = [found.macro_f1 - scores(whole, without(facade, pair)).macro_f1 for pair in pairs]
    yield "Two sensors die after the fit", "fall in macro F1, mean of all pairs", np.mean(falls)
    yield "Two sensors die after the fit", "fall in macro F1, worst pair", max(falls)
    alarms = max(scores(before, without(undamaged, pair)).false_alarms for pair in pairs)
    yield "Undamaged rows, two sensors die", "false alarms, worst pair", alarms
    table = without(facade, pairs[np.argmax(falls)])
    fall = found.macro_f1 - scores(fit(task, table, method, seed), table).macro_f1
    yield "That worst pair is dead before the fit", "fall in macro F1", fall


def measure_healthy(task, seed):
    """Yield (target, with or without, scores) on the runs that gave no known-healthy rows."""
    rest, healthy = split_off_healthy(task.target)
    for name, table in (("All classes", rest), ("90% undamaged", mixed(rest, [0], [2, 3], seed))):
        for words, known in (("without", None), ("with", healthy)):
            yield name, words, scores(fit(task, table, "auto", seed, known), table)


def main():
    arguments = parser(__doc__, seeds=5)
    arguments.add_argument(
        "--walls", nargs="+", choices=[*WALL_TASKS, "unseen"], default=WALL_TASKS
    )
    arguments.add_argument("--methods", nargs="+", default=["auto", "dann", "source-only"])
    options = arguments.parse_args()
    for name in options.walls:
        if (task := wall_task(name, options.data)) is None:
            continue
        values = defaultdict(lambda: defaultdict(list))
        healthy = defaultdict(list)
        for seed in range(options.seeds):
            for method in options.methods:
                for target, what, value in measure(task, method, seed):
                    values[target, what][method].append(value)
            for target, words, found in measure_healthy(task, seed):
                healthy[target, words].append(
                    (
                        found.false_alarms,
                        found.missed_serious_damage,
                        found.missed_damage,
                        found.macro_f1,
                    )
                )
        print_table(
            f"{task.name}: mean of {options.seeds} seeds",
            ["Target", "Measure", *(f"`{method}`" for method in options.methods)],
            [[*key, *(f"{np.mean(v):.3f}" for v in row.values())] for key, row in values.items()],
        )
        print_table(
            f"{task.name}: `auto` and known-healthy rows",
            ["Target", "`--healthy`", "False alarms", "Missed", "Missed, slight too", "Macro F1"],
            [[*key, *(f"{v:.3f}" for v in np.mean(row, axis=0))] for key, row in healthy.items()],
        )


if __name__ == "__main__":
    main()
