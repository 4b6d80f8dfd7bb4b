"""From a laboratory test to service, beside the engineer's hand calculation."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from sensing_tasks import run_parts, steel_bridge
from tables import print_table

import tiebeam
from tiebeam.sensing.results.scores import error_db, rms

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from brackets import INPUTS, OUTPUTS, WELCH, Bracket, by_hand, spectra

warnings.simplefilter("ignore", tiebeam.TiebeamWarning)

SEEDS = range(820, 826)  # the tests use others, and nothing is tuned on these
CASES = ("uncorrelated", "correlated", "rotating", "new place", "tone")
HEADINGS = ["By hand", "RMS dB", "In band", "Half width", "Flagged", "Sensor blamed"]


def figures(sensor, history, service, phases=True):
    """One value for each of `HEADINGS`. By hand is the better of two ways, with cross-spectra."""
    inputs, outputs = (
        [c.name for c in role] for role in (sensor.model_.inputs, sensor.model_.outputs)
    )
    found = sensor.predict(service if phases else replace(service, cross=None))
    hands = (by_hand(history, service, inputs, outputs, scaled) for scaled in (False, True))
    doubted = {f.record for f in found.findings if f.cause != "level"}
    blamed = {f.record for f in found.findings if f.channel}
    return (
        min(rms(error_db(psd, found.measured)) for psd in hands),
        found.scores().rms_db,
        found.scores().band_coverage,
        np.mean(5 * np.log10(found.high / found.low)),
        *(len(records) / len(service.records) for records in (doubted, blamed)),
    )


def cells(rows):
    hand, error = rms(np.array(rows)[:, :2], axis=0)
    covered, width, flagged, blamed = np.mean(rows, axis=0)[2:]
    return (
        f"{hand:.2f}",
        f"{error:.2f}",
        f"{covered:.0%}",
        f"{width:.2f}",
        f"{flagged:.0%}",
        f"{blamed:.0%}",
    )


def fitted(bracket):
    """By name: each sensor, and the spectra that the hand calculation gets."""
    lab, long_run = spectra(bracket.lab()), spectra(bracket.long_run())
    frfs = bracket.frfs()

    def sensor(count=9):
        return tiebeam.VirtualSensor(OUTPUTS, INPUTS[:count])

    return {
        "9 runs, 9 inputs": (sensor().fit(lab), lab),
        "9 runs, 3 inputs": (sensor(3).fit(lab), lab),
        "1 run, 9 inputs": (sensor().fit(long_run), long_run),
        "FRFs, 9 inputs": (sensor().fit(frf=frfs, welch=WELCH), lab),
    }


def brackets(_):
    found = {True: {}, False: {}}
    for bracket in map(Bracket, SEEDS):
        service = {case: spectra(bracket.service(case, 5)) for case in CASES}
        for name, (sensor, history) in fitted(bracket).items():
            for case in CASES:
                for phases, rows in found.items():
                    row = figures(sensor, history, service[case], phases)
                    rows.setdefault((name, case), []).append(row)
    for phases, title in ((True, "time records"), (False, "PSDs alone")):
        rows = [
            (*key, *cells(rows), f"{np.min(rows, axis=0)[2]:.0%}")
            for key, rows in found[phases].items()
        ]
        print_table(f"Service as {title}", ["Model", "Service", *HEADINGS, "Worst in band"], rows)


def bridge(data):
    task = steel_bridge(data)
    runs = np.arange(len(task.spectra.records))
    lane = np.array([int(name[-2:]) % 2 for name in task.spectra.records])
    lane[task.spectra.records.index("50mph_07")] = 2  # down the middle
    histories = {
        "every third run held out": [runs % 3 != 0],
        "one lane learned, the others predicted": [lane == 0, lane == 1],
    }
    rows = []
    for name, choices in histories.items():
        found = []
        for chosen in choices:
            past, new = (task.spectra.take_records(runs[flags]) for flags in (chosen, ~chosen))
            found.append(figures(tiebeam.VirtualSensor(task.outputs).fit(past), past, new))
        rows.append((name, *cells(found)))
    print_table("The steel bridge", ["History", *HEADINGS], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"brackets": brackets, "bridge": bridge})
