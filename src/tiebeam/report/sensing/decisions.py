"""The answers that `sense predict` can be asked for, each with its sentence and its section."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tiebeam.report.drawing.thinning import worst_first
from tiebeam.report.page import Block, Chart, Section, Table, Tone
from tiebeam.report.sensing.decision_figures import (
    MOST_RECORDS_DRAWN,
    plot_level_against_time,
    plot_response_spectrum,
    plot_test_level,
)
from tiebeam.report.words import (
    bounds,
    fixed,
    heading,
    listed,
    part_shown,
    shortened,
    significant,
    with_unit,
)
from tiebeam.sensing.durability import unseen_cycles
from tiebeam.sensing.durability.envelopes import DerivedLevel
from tiebeam.sensing.durability.mission import SECONDS_AN_HOUR
from tiebeam.sensing.durability.response_spectra import ResponseSpectra
from tiebeam.sensing.results.margins import VERDICTS
from tiebeam.sensing.results.prediction import Prediction

_MOST_ROWS, _MOST_CHANNELS, _MOST_COURSES = 24, 3, 4
_WHY_OPEN = {
    unseen_cycles.CLIPPED: "a sensor was clipped",
    unseen_cycles.AVERAGED: "spectra have averaged out a rough stretch",
    unseen_cycles.UNFAMILIAR: "a record is unlike the history",
    unseen_cycles.BELOW: "much of the vibration may lie below the lines",
    unseen_cycles.ABOVE: "much of the vibration may lie above the lines",
}
_OUTCOMES: dict[str, tuple[str, Tone | None]] = {
    "exceeds": ("short of", "alarm"),
    "uncertain": ("and may fall short of", "caution"),
    "within": ("beyond", None),
}


@dataclass(frozen=True)
class Answer:
    headline: str
    tone: Tone | None
    sentence: str
    section: Section
    key_figures: Sequence[tuple[str, str]] = ()
    is_verdict: bool = False


def _hours(value: float) -> str:
    """No life is known to more than three digits."""
    return significant(float(f"{value:.3g}"))


def life(table: pd.DataFrame) -> Answer:
    totals = table[table["method"] == "sum"]
    ranked = (totals if len(totals) else table).sort_values(["life_low_h", "life_high_h"])
    if len(totals):
        ranked = ranked.sort_values("verdict", key=lambda v: v.map(VERDICTS.index), kind="stable")
    worst = ranked.iloc[0]
    where, hours = shortened(worst["channel"], 40), _hours(worst["life_h"])
    reach = bounds(worst["life_low_h"] or np.nan, worst["life_high_h"], _hours)
    headline = f"The shortest fatigue life is {hours} h, at {where}"
    tone: Tone | None = None
    sentence = (
        f"If record {worst['record']} went on, {worst['channel']} would last {hours} h "
        f"(90% bounds: {reach})."
    )
    if len(totals):
        mission = f"the mission's {worst['duration_s'] / SECONDS_AN_HOUR:,g} h"
        outcome, tone = _OUTCOMES[worst["verdict"]]
        headline = f"The fatigue life at {where} is {hours} h, {outcome} {mission}"
        sentence = (
            f"Under the mission's mix of records, {worst['channel']} lasts {hours} h (90% bounds: "
            f"{reach}). The mission does a damage of {significant(worst['damage'])}, where 1 is "
            "failure."
        )
    figure = f"{hours} h"
    if isinstance(why := worst["open_because"], str):
        figure = "Unknown"
        if worst.get("verdict") != "exceeds":
            headline, tone = f"The fatigue life at {where} is unknown", "caution"
        else:
            figure = f"≤ {_hours(worst['life_high_h'])} h"
            headline = headline.replace(f"is {hours} h", f"is at most {figure[2:]}")
        whose = "the mission" if len(totals) else f"record {worst['record']}"
        sentence = (
            f"The damage of {whose} at {worst['channel']} has no upper bound, because "
            f"{listed(_WHY_OPEN[own] for own in why.split(', '))}. Its life in hours is {reach}."
        )
    elif np.isinf(worst["life_h"]):
        headline, sentence = "No fatigue damage is predicted", "The outputs have no cycles."
    shown = table.iloc[
        np.lexsort((table["life_high_h"], table["life_low_h"], table["method"] != "sum"))[
            :_MOST_ROWS
        ]
    ]
    rows = [
        (
            row["record"],
            row["channel"],
            row["verdict"] if row["method"] == "sum" else row["method"],
            significant(row["damage"]),
            "unknown" if isinstance(row["open_because"], str) else _hours(row["life_h"]),
            bounds(row["life_low_h"] or np.nan, row["life_high_h"], _hours),
        )
        for row in shown.to_dict("records")
    ]
    how = "Method or verdict" if len(totals) else "Method"
    lives = Table(
        "Damage and life",
        ["Record", "Output", how, "Damage", "Life [h]", "90% bounds"],
        rows,
        part_shown(len(rows), len(table), "rows", "the shortest lives first"),
        text_columns=3,
        marked=[n for n, row in enumerate(rows) if row[2] == "exceeds"],
    )
    amplitude = with_unit(f"{worst['sn_amplitude']:g}", worst["unit"])
    text = (
        "Damage is Miner's sum over a record, and the life is the time in which it would reach 1. "
        f"The S-N curve is given at an amplitude, or half a range, of {amplitude}. "
        "The bounds cover the predicted vibration only. They hold neither the S-N curve's scatter "
        "nor a mean stress, nor how well the records stand for service."
    )
    figures = [(figure, f"fatigue life at {where}")]
    return Answer(
        headline, tone, sentence, Section("Fatigue", text, [lives]), figures, len(totals) > 0
    )


def level_to_test(level: DerivedLevel) -> Answer:
    summary = level.summary()
    alike = summary[summary["unit"].fillna("") == summary["unit"].fillna("").iloc[0]]
    top = alike.nlargest(1, "rms").iloc[0]
    rms, where = with_unit(significant(top["rms"]), top["unit"]), shortened(top["channel"], 40)
    sentence = (
        f"The test level {level.basis}. At {top['channel']} it has {rms} RMS, in "
        f"{top['breakpoints']} breakpoints, which change the RMS by {top['rms_growth']:+.0%}."
    )
    has_overtest = "overtest_db" in summary
    rows = [
        [
            row["channel"],
            with_unit(significant(row["rms"]), row["unit"]),
            f"{row['rms_growth']:+.0%}",
        ]
        + [fixed(row[name], 1) for name in ("overtest_db", "most_overtest_db") if has_overtest]
        for row in summary.head(_MOST_ROWS).to_dict("records")
    ]
    overtest = ["Usual overtest [dB]", "Highest [dB]"] * has_overtest
    blocks: list[Block] = [Table("Levels", ["Output", "RMS", "Growth in RMS", *overtest], rows)]
    channels = list(dict.fromkeys([int(str(top.name)), *range(len(summary))]))[: _MOST_CHANNELS + 1]
    for n in channels:
        name, unit = level.channels[n].name, level.channels[n].unit
        points = [
            (f"{hz:.5g}", significant(psd)) for hz, psd in zip(*level.breakpoints[n], strict=True)
        ]
        headings = ["Frequency [Hz]", heading("PSD", unit)]
        blocks.append(Chart(f"Test level of {name}", partial(plot_test_level, level, n)))
        blocks.append(Table(f"Breakpoints of {name}", headings, points, text_columns=0, wide=False))
    text = "The level includes the prediction's uncertainty, but no qualification margin. "
    if has_overtest:
        text += (
            "The overtest is how far its PSD lies above what the likeliest damage would need. A "
            "resonator feels a whole band, so the level may dip under the curve of equal damage "
            "and still do that damage at every natural frequency. "
        )
    text += part_shown(len(channels), len(summary), "outputs", "the highest first")
    section = Section("Test level", text, blocks)
    headline = f"The {'highest ' * (len(alike) > 1)}test level is {rms} RMS, at {where}"
    return Answer(headline, None, sentence, section, [(rms, f"RMS test level at {where}")])


def extreme_response(spectra: ResponseSpectra) -> Answer:
    record, line, channel = np.unravel_index(spectra.ers[0].argmax(), spectra.ers.shape[1:])
    value, low, high = spectra.ers[:, record, line, channel]
    output, at_hz = spectra.channels[channel], significant(float(spectra.natural_hz[line]))
    peak = with_unit(significant(value), output.unit)
    sentence = (
        f"A resonator with Q = {spectra.q:g} at {at_hz} Hz on {output.name} would reach {peak} "
        f"(90% bounds: {bounds(low, high)}), in record {spectra.records[record]}."
    )
    channels = worst_first(spectra.ers[0].max(axis=(0, 1)), _MOST_CHANNELS).tolist()
    titles = {"fds": "Fatigue damage", "ers": "Extreme response", "vrs": "Vibration response"}
    charts = [
        Chart(
            f"{title} spectrum of {spectra.channels[n].name}",
            partial(plot_response_spectrum, spectra, kind, n),
            wide=kind == "fds",
            height_in=2.9,
        )
        for n in channels
        for kind, title in titles.items()
    ]
    text = (
        "What a resonator of each natural frequency would go through: its fatigue damage, from its "
        "displacement in metres; its highest acceleration; and its RMS in the roughest window. "
        f"Shading marks the 90% bounds. Each figure has up to {MOST_RECORDS_DRAWN} records, the "
        "severest. "
    )
    text += part_shown(len(channels), len(spectra.channels), "outputs", "the highest first")
    headline = f"The extreme response is {peak}, at {shortened(output.name, 40)} and {at_hz} Hz"
    return Answer(headline, None, sentence, Section("Response spectra", text, charts))


def levels_against_time(
    prediction: Prediction, records: Sequence[int], channel: int, every_record: bool
) -> Section:
    """Of the records that are not stationary and then, if `every_record`, of the others."""
    courses = {n: prediction.courses.get(prediction.records[n]) for n in records}
    steady = {n: c.is_stationary for n, c in courses.items() if c and c.can_follow}
    chosen = [n for n in sorted(steady, key=steady.__getitem__) if every_record or not steady[n]]
    charts = [
        Chart(
            f"RMS against time of {prediction.channels[channel].name} in {prediction.records[n]}",
            partial(plot_level_against_time, prediction, n, channel),
            wide=len(chosen) == 1,
            height_in=2.6,
        )
        for n in chosen[:_MOST_COURSES]
    ]
    text = "Every time record is stationary, within the scatter of its windows. "
    if rough := prediction.non_stationary:
        text = f"The level of {listed(rough, 4)} changes by more than scatter would explain. "
    text += part_shown(len(charts), len(chosen), "records", "those of most concern first")
    return Section("Level against time", text, charts)
