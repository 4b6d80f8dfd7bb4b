"""How the presets' results move with the step, the mesh and the solver's tolerance.

python benchmarks/wall_sensitivity.py [panel] [facade]
"""

import argparse

import numpy as np
from tables import print_table

from tiebeam.simulate.masonry.analysis import analyse_run
from tiebeam.simulate.masonry.mesh import build_mesh
from tiebeam.simulate.masonry.presets.files import preset
from tiebeam.simulate.masonry.solver import Convergence

RUNS = {"panel": 10, "facade": 2}


def simulate(wall, step_division=1, refinement=1, tolerance=Convergence.tolerance):
    """For each run, its readings at the preset's own steps: peak, strains and grades."""
    changes = {"steps": wall.loading.steps * step_division, "small_events": 0}
    wall = wall.changed(loading=changes, mesh_refinement=refinement)
    mesh, convergence = build_mesh(wall), Convergence(tolerance, most_iterations=5000)
    runs = [analyse_run(wall, mesh, 0, i, False, convergence) for i in range(RUNS[wall.name])]
    rows = slice(None, None, step_division)
    return [
        (run.peak_shear_n, run.under_load.true_microstrain[rows], run.under_load.grades[rows])
        for run in runs
    ]


def compare(usual, finer):
    peaks, strain_changes, strains, grade_changes = [], [], [], []
    for (peak, strain, grade), (new_peak, new_strain, new_grade) in zip(usual, finer, strict=True):
        rows = min(len(grade), len(new_grade))
        peaks.append(new_peak / peak - 1)
        strains.append(strain[:rows])
        strain_changes.append(new_strain[:rows] - strain[:rows])
        grade_changes.append(new_grade[:rows] != grade[:rows])
    change, size = (np.sqrt(np.mean(np.vstack(rows) ** 2)) for rows in (strain_changes, strains))
    return [
        f"{max(peaks, key=abs):+.1%}",
        f"{change:.1f} ({change / size:.1%})",
        f"{np.hstack(grade_changes).mean():.1%}",
    ]


def rows(names):
    for name in names:
        wall = preset(name)
        variants = {
            "Half the step": {"step_division": 2},
            "A tenth of the tolerance": {"tolerance": Convergence.tolerance / 10},
            "Half the element size": {"refinement": 2},
        }
        if name == "panel":
            variants["A third of the element size"] = {"refinement": 3}
        usual = simulate(wall)
        for variant, changes in variants.items():
            yield [name, variant, *compare(usual, simulate(wall, **changes))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=list(RUNS))
    print_table(
        "Sensitivity",
        ["Preset", "Change", "Peak, worst run", "Strains, RMS microstrain", "Labels changed"],
        rows(parser.parse_args().presets),
    )


if __name__ == "__main__":
    main()
