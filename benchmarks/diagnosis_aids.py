"""What several sources, labels, healthy frequencies, the cost of a miss and adversaries bring."""

from dataclasses import replace
from itertools import product

import numpy as np
from diagnosis_data import WALL_TASKS, Task, fit, parser, scores, wall_task
from diagnosis_methods import bearing_tasks, stone_campaigns, stone_tasks, wing_task
from diagnosis_safety import mixed
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import print_table

from tiebeam import DamageClassifier, read_observations

LABELS_A_CLASS = 5
COSTS = (1, 2, 5)


def sources(data, seeds):
    campaigns = stone_campaigns(data)

    def pooled(method):
        tasks = [Task("", [s for s in campaigns if s is not t], t, (0, 1, 2)) for t in campaigns]
        return _mean(_balanced(task, method, seed) for task in tasks for seed in seeds)

    rows = [(f"`{method}`", pooled(method)) for method in ("auto", "source-only")]
    print_table("Stone walls, from the five other campaigns", ["Method", "Balanced accuracy"], rows)
    task = wall_task("independent", data)
    panel, rng = task.source, np.random.default_rng(0)
    others = {
        "Nothing": [],
        "The panel, with its labels shuffled": [
            replace(panel, labels=rng.permutation(panel.labels))
        ],
        "The panel, with its sensors in reverse order": [
            replace(panel, features=panel.features[:, ::-1])
        ],
    }
    rows = (
        (name, _mean(_balanced(replace(task, source=[panel, *own]), "auto", s) for s in seeds))
        for name, own in others.items()
    )
    print_table("A bad source beside the panel", ["Added", "Balanced accuracy"], rows)


def labels(data, seeds):
    sets = {name: [wall_task(name, data)] for name in (*WALL_TASKS, "unseen")}
    sets["stone walls"] = _six_stone_pairs(data)
    sets |= {f"wings, gnat_{letter}": [wing_task(data, f"gnat_{letter}")] for letter in "abcd"}
    sets["bearings"] = bearing_tasks(data)[:1]

    def row(name, tasks):
        found = np.mean([_with_labels(task, seed) for task in tasks for seed in seeds], axis=0)
        return name, *(f"{value:.3f}" for value in (*found[:2], found[2:].max()))

    headings = ["Task", "No labels", "With them", "Those rows alone"]
    rows = (row(*pair) for pair in sets.items())
    print_table(f"{LABELS_A_CLASS} labelled rows a class: balanced accuracy", headings, rows)


def _with_labels(task, seed):
    """On the other rows. Three classifiers learn from the labelled rows alone."""
    target, rng = task.target, np.random.default_rng(seed)
    by_class = (np.flatnonzero(target.labels == label) for label in np.unique(target.labels))
    is_given = np.zeros(len(target), bool)
    for rows in by_class:
        is_given[rng.permutation(rows)[: min(LABELS_A_CLASS, len(rows) // 2)]] = True
    given, rest = target.take_rows(is_given), target.take_rows(~is_given)
    models = (fit(task, rest, "auto", seed, labelled=own) for own in (None, given))
    found = [scores(model, rest).balanced_accuracy for model in models]
    for peer in (
        LogisticRegression(),
        KNeighborsClassifier(1),
        ExtraTreesClassifier(random_state=0),
    ):
        alone = make_pipeline(StandardScaler(), peer).fit(given.features, given.labels)
        found.append(balanced_accuracy_score(rest.labels, alone.predict(rest.features)))
    return found


def frequencies(data, seeds):
    files = (data / "shear-building" / f"{name}.csv" for name in ("simulated", "laboratory"))
    task = Task("", *map(read_observations, files), (0, 1, 2, 3))
    healthy = replace(task.target.take_rows(task.target.labels == 0), labels=None)
    damaged = task.target.take_rows(task.target.labels != 0)

    def row(method):
        models = [fit(task, task.target, method, seed, healthy) for seed in seeds]
        return (
            f"`{method}`",
            _mean(scores(model, task.target).false_alarms for model in models),
            _mean(scores(model, damaged).missed_damage for model in models),
            _mean(scores(model, damaged).accuracy for model in models),
        )

    headings = ["Method", "False alarms", "Missed", "Damage in the right class"]
    print_table("The shear building", headings, map(row, ("auto", "source-only", "healthy-align")))


def decisions(data, seeds):
    tasks = [wall_task(name, data) for name in (*WALL_TASKS, "unseen")]

    def by_cost(task):
        tables = [mixed(task.target, [0], [1], seed) for seed in seeds]
        pairs = [(fit(task, t, "auto", seed), t) for t, seed in zip(tables, seeds, strict=True)]
        for cost in COSTS:
            found = [scores(model.with_miss_cost(cost), table) for model, table in pairs]
            shares = np.mean([(own.false_alarms, own.missed_damage) for own in found], axis=0)
            yield task.name, cost, *(f"{share:.1%}" for share in shares)

    headings = ["Task", "Cost of a miss", "False alarms", "Slight damage missed"]
    print_table("90% undamaged", headings, (row for task in tasks for row in by_cost(task)))


def adversaries(data, seeds):
    sets = {name: [wall_task(name, data)] for name in WALL_TASKS}
    sets["bearings, both ways"] = bearing_tasks(data)[:2]
    sets["wings, gnat_a"] = [wing_task(data, "gnat_a")]
    sets["stone walls"] = _six_stone_pairs(data)

    def mean(tasks, weight):
        pairs = product(tasks, seeds)
        return _mean(_balanced(t, "auto", seed, adversarial_weight=weight) for t, seed in pairs)

    rows = [(name, mean(tasks, None), mean(tasks, 0)) for name, tasks in sets.items()]
    later = (
        _mean(_under_new_loads(seed, weight) for seed in range(10, 20)) for weight in (None, 0)
    )
    rows.append(("synthetic, later damage under new loads", *later))
    print_table("Balanced accuracy", ["Task", "With the adversaries", "Without"], rows)


def _under_new_loads(seed, weight):
    """Three loads that the source lacks move the target, which is healthy at the fit."""
    rng, labels = np.random.default_rng(seed), np.arange(600) % 3
    centres, loads = 1.5 * rng.normal(size=(3, 12)), 3 * rng.normal(size=(3, 12))

    def readings(classes, loads):
        return centres[classes] + rng.normal(size=(600, 12)) + rng.normal(size=(600, 3)) @ loads

    classifier = DamageClassifier(adversarial_weight=weight, random_state=seed)
    classifier.fit(readings(labels, 0 * loads), labels, X_healthy=readings(0 * labels, loads))
    return classifier.score(readings(labels, loads), labels)


def _six_stone_pairs(data):
    pairs = stone_tasks(data)
    return pairs[::6] + pairs[-1:]


def _balanced(task, method, seed, **settings):
    return scores(fit(task, task.target, method, seed, **settings), task.target).balanced_accuracy


def _mean(values):
    return f"{np.mean(list(values)):.3f}"


if __name__ == "__main__":
    parts = {own.__name__: own for own in (sources, labels, frequencies, decisions, adversaries)}
    arguments = parser(__doc__, seeds=2)
    arguments.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    options = arguments.parse_args()
    for name in options.parts or parts:
        parts[name](options.data, range(options.seeds))
