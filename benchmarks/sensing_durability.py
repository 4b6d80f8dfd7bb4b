"""Rough stretches, fatigue and test levels, against simulation and rainflow counts in time."""

import sys
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal
from sensing_tasks import run_parts, steel_bridge
from tables import print_table

import tiebeam

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from brackets import OUTPUTS, RATE_HZ, WELCH, Bracket, inputs_of, spectra
from in_time import counted, displacement, gaussian

warnings.simplefilter("ignore", tiebeam.TiebeamWarning)

SEEDS = range(740, 744)  # the tests use others, and nothing is tuned on these
FATIGUE_SEEDS, TEST_LEVEL_SEEDS = range(750, 754), range(760, 764)
SLOPES = (4, 6, 8)
STRETCHES = ((6, 15), (6, 6), (6, 3), (6, 2), (6, 1), (2, 3), (0.25, 15), (0.25, 6), (0.1, 6))
GRAVITY = 9.80665


@cache
def fitted(seed):
    bracket = Bracket(seed)
    return bracket, tiebeam.VirtualSensor(OUTPUTS).fit(spectra(bracket.lab()))


def averaged(record, welch=WELCH):
    """The record's spectra, as a file would hold them."""
    found = tiebeam.estimate_spectra(record, welch)
    return tiebeam.Spectra(found.psd, found.frequency_hz, found.channels, cross=found.cross)


def stationarity(_):
    flagged, moved = 0, 0
    limit = tiebeam.Specification([20, 700], [1, 1], ["limit [g^2/Hz]"])
    for bracket, sensor in map(fitted, SEEDS):
        for n in range(50):
            make = bracket.sine_on_random if n % 5 == 4 else bracket.steady
            record = inputs_of(make(1000 + n, (4, 12, 30)[n % 3]))
            timed, plain = sensor.predict(record), sensor.predict(averaged(record))
            flagged += len(timed.non_stationary)
            margins = (tiebeam.margins(p, limit).filter(like="margin") for p in (timed, plain))
            moved += not np.array_equal(*margins)
    headings = ["Records", "Called non-stationary", "Margins changed"]
    print_table("Stationary records", headings, [(50 * len(SEEDS), flagged, moved)])

    rows = []
    for rough_s, rough_db in STRETCHES:
        found, errors, plain_errors, held, exceeds = [], [], [], [], []
        for seed, (bracket, sensor) in ((n, fitted(n)) for n in SEEDS for _ in range(3)):
            start_s = 20 + 3.33 * len(found)
            road = bracket.road(seed + len(found), 120, (start_s, start_s + rough_s), rough_db)
            prediction = sensor.predict(inputs_of(road))
            found.append(bool(prediction.non_stationary))
            # The truth is the PSD that the rough stretch would have if it went on.
            rough = spectra(bracket.road(seed + 50, 120, (0, 120))).psd[0, :, 9:].max(axis=0)
            limit = tiebeam.Specification([20, 700], [rough / 10**0.7] * 2, OUTPUTS)
            table = tiebeam.margins(prediction, limit)
            errors += list(table["margin_db"] + 7)
            plain_errors += list(10 * np.log10(rough / prediction.psd[0].max(axis=0)))
            held += list((table["margin_low_db"] <= -7) & (table["margin_high_db"] >= -7))
            exceeds += list(table["verdict"] == "exceeds")
        shares = [f"{np.mean(flags):.0%}" for flags in (found, held, exceeds)]
        means = [f"{np.mean(own):+.1f}" for own in (plain_errors, errors)]
        rows.append((f"{rough_s:g} s, {rough_db} dB", shares[0], *means, *shares[1:]))
    headings = ["Found", "Margin error of the average, dB", "Of tiebeam", "In bounds", "Exceeds"]
    print_table("A stretch in 120 s that is 7 dB over the limit", ["Stretch", *headings], rows)


def damage_ratios(prediction, strains, slope, **options):
    """(channel, 3): the damage and its bounds, over the count on the true strain."""
    table = tiebeam.fatigue(prediction, tiebeam.SnCurve(slope, 1, 1), **options)
    truth = [[counted(strain, slope)] for strain in strains.T]
    return table[["damage", "damage_low", "damage_high"]].to_numpy() / truth


def cells(ratios):
    value, low, high = np.concatenate(ratios).T
    return (
        f"{np.median(value):.2g}" if np.median(value) < 0.1 else f"{np.median(value):.2f}",
        f"{value.min():.3g} to {value.max():.3g}",
        f"{np.mean(abs(np.log(value)) <= np.log(1.3)):.0%}",
        f"{np.mean((low <= 1) & (high >= 1)):.0%}",
        f"{np.isinf(high).mean():.0%}",
        f"{np.median(np.sqrt(high / low)[np.isfinite(high)]):.2f}"
        if np.isfinite(high).any()
        else "-",
    )


HEADINGS = ["Median", "Range", "Within 1.3", "In bounds", "Open", "Bounds, ×/÷"]


def fatigue(_):
    ratios, whole_band = defaultdict(list), tiebeam.WelchSettings(5.0)
    for seed in FATIGUE_SEEDS:
        bracket, cut = fitted(seed)
        sensor = tiebeam.VirtualSensor(OUTPUTS).fit(bracket.lab(), welch=whole_band)
        low = tiebeam.VirtualSensor(OUTPUTS, method="transmissibility").fit(
            spectra(bracket.lab()).within_band(20, 150)
        )
        kinds = {
            "Stationary": bracket.steady,
            "Rough": bracket.road,
            "Sine": bracket.sine_on_random,
        }
        for kind, record in ((k, make(seed + n)) for k, make in kinds.items() for n in range(2)):
            known, strain = inputs_of(record), record.samples[:, -1:]
            timed = sensor.predict(known)
            no_phases = {n: replace(course, filters=None) for n, course in timed.courses.items()}
            limits = 2 * known.samples.std(axis=0)
            clipped = replace(known, samples=np.clip(known.samples, -limits, limits))
            ways = {
                "Time records": (timed, strain),
                "The same, with the truth resampled": (
                    timed,
                    signal.resample(strain, 4 * len(strain)),
                ),
                "A model of 20 to 700 Hz": (cut.predict(known), strain),
                "Clipped at twice the RMS": (sensor.predict(clipped), strain),
                "No time history": (replace(timed, courses=no_phases), strain),
                "Averaged spectra": (sensor.predict(averaged(known, whole_band)), strain),
                "Model and spectra end at 150 Hz": (
                    low.predict(averaged(known).within_band(20, 150)),
                    strain,
                ),
            }
            for way, slope in ((way, slope) for way in ways for slope in SLOPES):
                found = damage_ratios(*ways[way], slope, duration_s=len(strain) / RATE_HZ)
                ratios[way, kind].append(found)
    rows = [(*key, *cells(ratios[key])) for way in ways for key in ratios if key[0] == way]
    print_table("Damage over the true count: brackets", ["Data", "Records", *HEADINGS], rows)


def bridge(data):
    task, ratios = steel_bridge(data), defaultdict(list)
    records = tiebeam.read_recordings(data / "steel-bridge")
    for fold in (0, 2):  # the third served the design
        past = task.spectra.take_records([n for n in range(len(records)) if n % 3 != fold])
        sensor = tiebeam.VirtualSensor(task.outputs).fit(past)
        for record in records[fold::3]:
            names = [channel.name for channel in record.channels]
            strains = record.samples[:, [names.index(name) for name in task.outputs]]
            prediction = sensor.predict(record)
            for slope in SLOPES:
                ratios[slope].append(damage_ratios(prediction, strains, slope))
    rows = [(slope, *cells(found)) for slope, found in ratios.items()]
    print_table("Damage over the true count: steel bridge", ["Slope", *HEADINGS], rows)


def simulated_damage(base_g, rate_hz, natural_hz, slopes):
    """(slope, natural frequency), for each second."""
    responses = (displacement(GRAVITY * base_g, rate_hz, hz, 10) for hz in natural_hz)
    return (
        np.transpose([[counted(z, k) for k in slopes] for z in responses]) * rate_hz / len(base_g)
    )


def equivalent(_):
    """500 hours of service in 4, at 21:+Z. The resonances lie between those that were used."""
    natural_hz, slopes, rate_hz = np.geomspace(20, 700, 23), (4, 8), 5 * RATE_HZ
    overtests, growths = defaultdict(list), defaultdict(list)
    for seed in TEST_LEVEL_SEEDS:
        bracket, sensor = fitted(seed)
        records = [bracket.road(seed), bracket.steady(seed), bracket.sine_on_random(seed)]
        hours = dict(zip((record.name for record in records), (400, 80, 20), strict=True))
        prediction = sensor.predict([inputs_of(record) for record in records])
        service = sum(
            hours[record.name]
            * simulated_damage(
                signal.resample_poly(record.samples[:, 11], 5, 1), rate_hz, natural_hz, slopes
            )
            for record in records
        )
        for count, (n, slope) in ((c, pair) for c in (8, 20) for pair in enumerate(slopes)):
            level = tiebeam.equivalent_level(prediction, hours, 4, slope=slope, breakpoints=count)
            shaken = gaussian(*level.breakpoints[2], rate_hz, 120, seed)
            test = 4 * simulated_damage(shaken, rate_hz, natural_hz, [slope])[0]
            overtests[count, slope] += list(test / service[n])
            growths[count, slope].append(level.summary()["rms_growth"][2])
    rows = []
    for (count, slope), ratios in overtests.items():
        found = np.quantile(ratios, [0, 0.5, 1])
        shown = [
            f"{ratio:,.{2 * (ratio < 10)}f} ({20 / slope * np.log10(ratio):.1f} dB)"
            for ratio in found
        ]
        rows.append((count, slope, *shown, f"{np.mean(growths[count, slope]):+.0%}"))
    headings = ["Breakpoints", "Slope", "Least", "Median", "Most", "Growth in RMS"]
    print_table("The test's damage over the service's, both simulated in time", headings, rows)


if __name__ == "__main__":
    parts = (stationarity, fatigue, bridge, equivalent)
    run_parts(__doc__, {part.__name__: part for part in parts})
