"""Sensing under stress: faults, new levels, sensor choice and a sister unit."""

import warnings
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from sensing_tasks import LOADS, SHELL_OUTPUTS, main_tasks, run_parts, shell
from tables import print_table

import tiebeam
from tiebeam.sensing.placement.place import held_out_squares
from tiebeam.sensing.training.folds import assign_folds
from tiebeam.sensing.training.roles import Roles
from tiebeam.spectral.bands import overall_rms

warnings.simplefilter("ignore", tiebeam.TiebeamWarning)


def splits(spectra):
    fold = assign_folds(spectra.groups)
    for held in np.unique(fold):
        yield tuple(spectra.take_records(np.flatnonzero(m)) for m in (fold != held, fold == held))


def spoil(spectra, inputs, change):
    """Change one input of each record, a different one each time; also return their names."""
    psd, names = spectra.psd.copy(), []
    for record in range(len(psd)):
        names.append(inputs[(record * 5 + len(spectra.records[0])) % len(inputs)].name)
        column = [channel.name for channel in spectra.channels].index(names[-1])
        psd[record, :, column] = change(psd[record, :, column])
    return replace(spectra, psd=psd), names


FAULTS = {
    "none": None,
    "one input reads zero": lambda psd: 0 * psd,
    "one input reads its noise floor": lambda psd: np.full_like(psd, np.quantile(psd, 0.05) / 10),
    "one input's gain × 2": lambda psd: 4 * psd,
    "one input's gain × 9.81": lambda psd: 9.81**2 * psd,
}


def overall_rms_covered(prediction):
    measured = overall_rms(prediction.measured, prediction.frequency_hz).ravel()
    levels = tiebeam.rms_levels(prediction, ("overall",))
    return (levels["rms_low"] <= measured) & (measured <= levels["rms_high"])


def faults(data):
    def rows():
        for name, make in main_tasks(data).items():
            if "time records" in name:
                continue
            task, trials = make(), {fault: [] for fault in FAULTS}
            for past, new in splits(task.spectra):
                sensor = tiebeam.VirtualSensor(task.outputs, loads=task.loads).fit(past)
                for fault, change in FAULTS.items():
                    spoilt, names = (
                        spoil(new, sensor.model_.inputs, change) if change else (new, [])
                    )
                    prediction = sensor.predict(spoilt)
                    blamed = {(f.record, f.channel) for f in prediction.findings}
                    named = len(blamed & set(zip(new.records, names, strict=False)))
                    scores, count = prediction.scores(), len(new.records)
                    trials[fault].append(
                        (
                            len(prediction.unfamiliar),
                            named,
                            count * scores.rms_db**2,
                            count * scores.band_coverage,
                            count * overall_rms_covered(prediction).mean(),
                        )
                    )
            for fault, found in trials.items():
                flagged, named, square, covered, level = np.sum(found, 0) / len(
                    task.spectra.records
                )
                named = f"{named:.0%}" if FAULTS[fault] else ""
                figures = (f"{np.sqrt(square):.2f}", f"{covered:.0%}", f"{level:.0%}")
                yield name, fault, f"{flagged:.0%}", named, *figures

    headings = ["Flagged", "Sensor named", "RMS dB", "In band", "Overall RMS in bounds"]
    print_table("Faults in held-out records", ["Task", "Fault", *headings], rows())


def new_conditions(_):
    sensor = tiebeam.VirtualSensor(SHELL_OUTPUTS, loads=LOADS).fit(shell())
    service = shell(10, seed=1)
    louder = replace(service, psd=100 * service.psd)
    rise_db = 10 * np.log10(sensor.predict(louder).psd / sensor.predict(service).psd)
    rows = [(f"{rise_db.mean():.2f}", f"{np.mean(abs(rise_db - 20) <= 1):.1%}")]
    print_table("Inputs 20 dB louder", ["Mean rise, dB", "Values within 20 ± 1 dB"], rows)
    cases = {
        "as in the history": service,
        "40 dB louder": replace(service, psd=1e4 * service.psd),
        "5% less stiff": shell(10, seed=1, shell={"youngs_modulus_pa": 199.5e9}),
        "15% less stiff": shell(10, seed=1, shell={"youngs_modulus_pa": 178.5e9}),
    }
    rows = []
    for name, spectra in cases.items():
        prediction = sensor.predict(spectra)
        causes = prediction.findings_frame()["cause"].value_counts()
        scores = prediction.scores()
        found = ", ".join(f"{cause} ({count})" for cause, count in causes.items()) or "none"
        rows.append((name, found, f"{scores.rms_db:.2f}", f"{scores.band_coverage:.0%}"))
    print_table("Ten new records of the shell", ["Case", "Findings", "RMS dB", "In band"], rows)


def false_alarms(_):
    def rows():
        for runs, lines in ((11, 1601), (6, 401)):
            flagged = []
            for seed in range(710, 715):  # nothing is tuned on these
                spectra = shell(runs + 30, seed, measurement={"lines": lines})
                past, new = map(spectra.take_records, (range(runs), range(runs, runs + 30)))
                # The record check is the same for every method, and this one is quick.
                sensor = tiebeam.VirtualSensor(SHELL_OUTPUTS, loads=LOADS, method="power-sum")
                found = sensor.fit(past).predict(new)
                narrow = sum(f.message.startswith("near") for f in found.findings)
                flagged.append((len(found.unfamiliar), narrow))
            yield runs, lines, 30 * len(flagged), *np.sum(flagged, axis=0)

    headings = ["Past records", "Lines", "New records", "Flagged", "At one line"]
    print_table("Sound records of the shell", headings, rows())


def qr_sensors(past, keep):
    from pysensors import SSPOR
    from pysensors.basis import SVD

    db = 10 * np.log10(past.psd)
    snapshots = (db - db.mean(axis=0)).reshape(-1, db.shape[-1])
    basis = SVD(n_basis_modes=keep, random_state=0)
    return sorted(SSPOR(basis=basis, n_sensors=keep).fit(snapshots, seed=0).get_selected_sensors())


def error_of_choice(spectra, choose):
    totals = np.zeros(2)
    for past, new in splits(spectra):
        sensors = [int(n) for n in choose(past)]
        rest = [n for n in range(len(spectra.channels)) if n not in sensors]
        totals += held_out_squares(past, new, Roles(sensors, rest, []))
    return np.sqrt(totals[0] / totals[1])


def placement(data):
    painter = main_tasks(data)["Painter Street, spectra"]().spectra
    points = shell(measurement={"lines": 401}).select_channels([f"p{n}" for n in range(1, 10)])
    points = points.within_band(8, 3200)

    def rows():
        for name, spectra, keep in [
            ("Painter Street", painter, 3),
            ("Painter Street", painter, 6),
            ("Shell", points, 3),
            ("Shell", points, 5),
        ]:
            rng = np.random.default_rng(0)
            draws = [rng.choice(len(spectra.channels), keep, replace=False) for _ in range(21)]
            random = np.median([error_of_choice(spectra, lambda _, d=d: sorted(d)) for d in draws])
            qr = "not installed"
            if find_spec("pysensors"):
                qr = f"{error_of_choice(spectra, lambda past, n=keep: qr_sensors(past, n)):.2f}"
            ours = tiebeam.place_sensors(spectra, keep).choice.rms_db
            yield name, keep, f"{ours:.2f}", qr, f"{random:.2f}"

    headings = ["Data", "Sensors", "sense place", "PySensors QR", "Median of 21 random"]
    print_table("Sensor choice, held-out RMS dB", headings, rows())


def sister(_):
    first = tiebeam.VirtualSensor(SHELL_OUTPUTS, loads=LOADS).fit(shell(20))
    units = {
        "wall 3% thicker, 2% stiffer": {"thickness_m": 0.00412, "youngs_modulus_pa": 214.2e9},
        "radius 2% larger, 3% longer": {"radius_m": 0.255, "length_m": 1.03},
        "the same shell": {},
    }

    def rows():
        for name, changes in units.items():
            few, service = shell(3, seed=40, shell=changes), shell(10, seed=41, shell=changes)
            adapted = tiebeam.VirtualSensor(loads=LOADS).fit(few, start_from=first)
            fresh = tiebeam.VirtualSensor(SHELL_OUTPUTS, loads=LOADS).fit(few)
            scores = [sensor.predict(service).scores() for sensor in (adapted, first, fresh)]
            yield name, *(f"{s.rms_db:.2f}" for s in scores), f"{scores[0].band_coverage:.0%}"

    headings = [
        "Second unit",
        "--from, 3 records",
        "Unchanged",
        "Fresh, 3 records",
        "--from in band",
    ]
    print_table("A sister unit, RMS dB on ten further records", headings, rows())


if __name__ == "__main__":
    run_parts(
        __doc__,
        {
            "faults": faults,
            "conditions": new_conditions,
            "alarms": false_alarms,
            "placement": placement,
            "sister": sister,
        },
    )
