"""The tables on the page of `sense predict`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiebeam.report.drawing.axes import Array
from tiebeam.report.page import Section, Table
from tiebeam.report.sensing.spectrum_figures import overall_rms
from tiebeam.report.words import fixed, part_shown, significant, with_unit
from tiebeam.sensing.prediction import Prediction
from tiebeam.sensing.readout import peaks, rms_levels

_MOST_ROWS, _MOST_CHANNELS = 24, 12


def _one_record(prediction: Prediction, record: int) -> Prediction:
    row = slice(record, record + 1)
    fields = ("psd", "low", "high", "records", "spread_db", "bands")
    parts = {name: getattr(prediction, name)[row] for name in fields}
    return replace(prediction, measured=None, findings=(), **parts)


def _bounds(row: Mapping[Any, Any], name: str) -> str:
    return f"{significant(row[f'{name}_low'])} to {significant(row[f'{name}_high'])}"


def overall(prediction: Prediction, records: Array, channels: Array, order: str) -> Table:
    """Overall levels of the first few of `records` and `channels`."""
    columns = sorted(channels[:_MOST_CHANNELS])
    rows = []
    for record in records[: _MOST_ROWS // len(columns)]:
        name, one = prediction.records[record], slice(record, record + 1)
        levels = rms_levels(prediction, ("overall",), one).to_dict("records")
        for column in columns:
            level = levels[column]
            row = [name, level["channel"], with_unit(significant(level["rms"]), level["unit"])]
            row.append(_bounds(level, "rms"))
            if prediction.measured is not None:
                measured = overall_rms(prediction.measured[one], prediction.frequency_hz)
                row.append(significant(measured[0, column]))
            rows.append([*row, "no" if name in prediction.unfamiliar else "yes"])
    measured_heading = [] if prediction.measured is None else ["Measured"]
    return Table(
        "Overall RMS",
        ["Record", "Output", "Predicted", "90% bounds", *measured_heading, "Familiar"],
        rows,
        part_shown(len(rows), len(records) * len(channels), "spectra", order),
        text_columns=2,
    )


def bands_and_peaks(prediction: Prediction, record: int, channel: int) -> list[Table]:
    """Octaves, peaks and third-octaves of one spectrum."""
    one, output = _one_record(prediction, record), prediction.channels[channel]
    where = f"{output.name} in {one.records[0]}"
    levels = rms_levels(one)
    levels = levels[levels["channel"] == output.name]
    tables = []
    for kind in ("octave", "third-octave"):
        bands = levels[levels["band"] == kind].to_dict("records")
        rows = [
            (significant(b["centre_hz"]), significant(b["rms"]), _bounds(b, "rms")) for b in bands
        ]
        unit = bands[0]["unit"] if bands else None
        headings = [
            "Centre [Hz]",
            f"RMS [{unit}]" if isinstance(unit, str) else "RMS",
            "90% bounds",
        ]
        tables.append(
            Table(
                f"{kind.capitalize()} bands of {where}", headings, rows, text_columns=0, wide=False
            )
        )
    found = peaks(one)
    rows = [
        (f"{peak['frequency_hz']:g}", significant(peak["psd"]), _bounds(peak, "psd"))
        for peak in found[found["channel"] == output.name].to_dict("records")
    ]
    headings = ["At [Hz]", f"PSD [{output.unit}]" if output.unit else "PSD", "90% bounds"]
    tables.insert(1, Table(f"Highest peaks of {where}", headings, rows, text_columns=0, wide=False))
    return [table for table in tables if table.rows]


def margins_section(margin_table: pd.DataFrame | None) -> Section:
    text = (
        "The margin is the least headroom under the limit. The verdict is “within” or “exceeds” "
        "only where both 90% bounds agree, and an unfamiliar record is never called “within”."
    )
    if margin_table is None:
        return Section("Specification", text, [])
    by_verdict = margin_table["verdict"].map({"exceeds": 0, "uncertain": 1, "within": 2})
    worst = margin_table.iloc[np.lexsort((margin_table["margin_db"], by_verdict))[:_MOST_ROWS]]
    rows = [
        (
            row["record"],
            row["channel"],
            row["verdict"],
            fixed(row["margin_db"], 1, signed=True),
            " to ".join(fixed(row[f"margin_{end}_db"], 1, signed=True) for end in ("low", "high")),
            f"{row['frequency_hz']:g}",
        )
        for row in worst.to_dict("records")
    ]
    table = Table(
        "Margins",
        ["Record", "Output", "Verdict", "Margin [dB]", "90% bounds", "At [Hz]"],
        rows,
        part_shown(len(rows), len(margin_table), "spectra", "the worst first"),
        text_columns=3,
        marked=[n for n, row in enumerate(rows) if row[2] == "exceeds"],
    )
    return Section("Specification", text, [table])


def findings_section(prediction: Prediction) -> Section:
    findings = prediction.findings_frame()
    # One of each cause and sensor comes before the second of any.
    turn = findings.groupby(["cause", "channel"], dropna=False).cumcount()
    shown = findings.iloc[np.sort(np.argsort(turn.to_numpy(), kind="stable")[:_MOST_ROWS])]
    table = Table(
        "Findings",
        ["Record", "Likely cause", "What was seen"],
        shown[["record", "cause", "message"]].to_numpy().tolist(),
        part_shown(
            len(shown), len(findings), "findings", "some of each kind; --findings writes all"
        ),
        text_columns=3,
    )
    text = "Each record's inputs were checked against each other and against the history."
    return Section("Unfamiliar records", text, [table] if len(findings) else [])
