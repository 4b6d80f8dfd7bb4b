"""Simulate the case study, describe it, and with --write remake the shipped tables.

python benchmarks/wall_case_study.py [--write] [--jobs N] [--resume FOLDER]
"""

import argparse

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier
from tables import print_table

from tiebeam.parallel import workers
from tiebeam.simulate.masonry.campaign import simulate_wall
from tiebeam.simulate.masonry.case_study.tables import RUNS, SEED, write_case_study
from tiebeam.simulate.masonry.specimen import damage_weights
from tiebeam.simulate.masonry.wall import CLASSES

READINGS = ("under-load", "residual")


def score_of_load_alone(campaign, reading):
    """How well the loads, without any strain, predict the label of a run that was held out."""
    mechanics, table = campaign.mechanics_frame(reading), campaign.to_frame(reading)
    loads = mechanics[["base_shear [N]", "live_load_share"]].abs()
    tree = DecisionTreeClassifier(max_leaf_nodes=8, class_weight="balanced", random_state=0)
    labels = table["label"].to_numpy(dtype=str)
    predicted = cross_val_predict(tree, loads, labels, groups=table["group"], cv=GroupKFold(5))
    return balanced_accuracy_score(labels, predicted)


def edge_shares(campaign):
    """The share of each run's final damage that lies in the region's top and bottom joints."""
    _, bottom_m, _, top_m = campaign.wall.monitored_region.bounds_m
    levels_m = campaign.mesh.segments_m[:, :1, 1]
    on_edge = campaign.mesh.is_bed & np.isclose(levels_m, [bottom_m, top_m]).any(axis=1)
    weights = damage_weights(campaign.wall, campaign.mesh)
    lost = np.array([run.final_cracks * weights for run in campaign.runs])
    return lost[:, on_edge].sum(axis=1) / lost.sum(axis=1)


def spread(values, form):
    low, middle, high = np.percentile(values, [0, 50, 100])
    return "" if np.isnan(middle) else f"{middle:{form}} ({low:{form}} to {high:{form}})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--resume", help="a folder in which to keep finished runs")
    options = parser.parse_args()
    with workers(options.jobs):
        campaigns = [
            simulate_wall(name, runs, SEED, residual=True, resume_folder=options.resume)
            for name, runs in RUNS.items()
        ]
    tables = [(campaign, reading) for campaign in campaigns for reading in READINGS]
    if options.write:
        for table in tables:
            write_case_study(*table)

    facts = {
        "Runs": lambda c: len(c.runs),
        "Runs that reach all four classes": lambda c: sum(len(r.onset_rows) == 4 for r in c.runs),
        "Runs that end early": lambda c: sum(bool(run.failure) for run in c.runs),
        "Largest base shear (kN)": lambda c: spread([r.peak_shear_n / 1e3 for r in c.runs], ".0f"),
        "Load factor reached": lambda c: spread([r.peak_load_factor for r in c.runs], ".2f"),
        "Share of the final damage in the top and bottom joints": (
            lambda c: spread(edge_shares(c), ".0%")
        ),
    }
    rows = [[name, *map(fact, campaigns)] for name, fact in facts.items()]
    print_table("Runs: median (least to most)", ["", *RUNS], rows)
    print_table(
        "Rows",
        ["Structure", "Reading", *CLASSES, "Balanced accuracy from the loads alone"],
        [
            [
                c.wall.name,
                kind,
                *c.class_counts(kind).values(),
                f"{score_of_load_alone(c, kind):.2f}",
            ]
            for c, kind in tables
        ],
    )


if __name__ == "__main__":
    main()
