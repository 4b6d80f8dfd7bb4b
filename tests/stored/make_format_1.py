"""How the files in format_1/ were made. It needs the release that wrote that format, df5fdbd:

    PYTHONPATH=RELEASE/src:tests python tests/stored/make_format_1.py FOLDER

Each model has a table of what that release answered. Never make them again with later code.
"""

import datetime
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from diagnosis_tables import CLASSES, SENSORS, readings
from structures import LOADS, OUTPUTS, campaign, recordings

import tiebeam
from tiebeam import DamageClassifier, VirtualSensor

BAND_HZ = (16, 27)
WELCH = tiebeam.WelchSettings(1, BAND_HZ)
SMALL = {"members": 2, "steps": 300, "random_state": 3}


def sensing(folder):
    history = campaign(6, loads=True).within_band(*BAND_HZ)
    timed = tiebeam.estimate_spectra(recordings(5, seconds=20), WELCH)
    sensors = {
        method: VirtualSensor(OUTPUTS, loads=LOADS, method=method).fit(history)
        for method in ("auto", "transfer", "independent", "linear", "frf", "ridge", "power-sum")
    }
    sensors["sister"] = VirtualSensor().fit(
        campaign(4, seed=5, stiffness=1.05).within_band(*BAND_HZ), start_from=sensors["auto"]
    )
    sensors["timed-auto"] = VirtualSensor(OUTPUTS).fit(timed)
    sensors["timed-transmissibility"] = VirtualSensor(OUTPUTS, method="transmissibility").fit(timed)

    tiebeam.write_spectra(campaign(2, seed=1).within_band(*BAND_HZ), folder / "service.csv")
    record = recordings(1, seed=1, seconds=8)[0]
    tiebeam.write_recording(
        replace(record, samples=record.samples.round(3)), folder / "take.csv.gz"
    )
    for name, sensor in sensors.items():
        sensor.save(folder / f"sense-{name}.tiebeam")
        is_timed = name.startswith("timed")
        data = (
            tiebeam.read_recordings(folder / "take.csv.gz")
            if is_timed
            else tiebeam.read_spectra(folder / "service.csv")
        )
        sensor.predict(data).to_frame().to_csv(
            folder / f"sense-{name}.csv", index=False, float_format="%.7g"
        )


def in_weather(counts, seed):
    table = readings(counts, seed, offset=1)
    temperature = np.random.default_rng(seed).uniform(-5, 35, len(table))
    table[SENSORS] += np.outer(temperature - 15, np.linspace(-0.2, 0.3, len(SENSORS)))
    return table.assign(**{"temperature [degC]": temperature})


def widened(table):
    rng = np.random.default_rng(len(table))
    values = table[SENSORS].to_numpy() @ np.random.default_rng(0).normal(size=(len(SENSORS), 30))
    noisy = values + rng.normal(size=values.shape)
    return pd.DataFrame(noisy, columns=[f"w{n}" for n in range(30)]).assign(label=table["label"])


def diagnosis(folder):
    source, target = readings([30, 30, 30]), readings([20, 12, 10], seed=1, offset=1)
    healthy = readings([25], seed=2, offset=1)
    days = pd.date_range("2024-01-01", periods=12)
    later = readings([6, 3, 3], seed=3, offset=1)
    tables = {"rows": later, "weather": in_weather([6, 3, 3], 4), "wide": widened(later)}
    for name, table in tables.items():
        table.round(3).assign(time=days).to_csv(folder / f"{name}.csv", index=False)

    def fit(method="auto", source=source, target=target, healthy=None, labels=None, **settings):
        order = {} if labels else {"classes": CLASSES}
        classifier = DamageClassifier(method, **SMALL | order | settings)
        return classifier.fit(source, labels, X_target=target, X_healthy=healthy)

    odd_labels = [("wing", 1), datetime.date(2020, 1, 2), b"tail"]
    methods = ("auto", "dann", "source-only", "standardize", "coral")
    classifiers = {method: ("rows", fit(method)) for method in methods} | {
        "healthy-align": ("rows", fit("healthy-align", healthy=healthy)),
        "healthy": ("rows", fit(healthy=healthy)),
        "no-target": ("rows", fit(target=None)),
        "dead-sensor": ("rows", fit(target=target.assign(s2=np.nan))),
        "odd-labels": ("rows", fit(labels=[label for label in odd_labels for _ in range(30)])),
        "conditions": ("weather", fit(target=in_weather([60], 5), environment=["temperature"])),
        "wide": ("wide", fit(source=widened(source), target=widened(target))),
    }
    for name, (table, classifier) in classifiers.items():
        classifier.save(folder / f"diagnose-{name}.tiebeam")
        frame = classifier.diagnose(tiebeam.read_observations(folder / f"{table}.csv")).to_frame()
        frame.to_csv(folder / f"diagnose-{name}.csv", index=False, float_format="%.7g")


if __name__ == "__main__":
    warnings.simplefilter("ignore", tiebeam.TiebeamWarning)
    sensing(Path(sys.argv[1]))
    diagnosis(Path(sys.argv[1]))
