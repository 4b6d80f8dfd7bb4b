"""What a data file holds, in words and figures, for `tiebeam inspect`."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.observations import Observations
from tiebeam.data.spectra import Spectra, describe_lines
from tiebeam.data.units import signal_unit
from tiebeam.errors import list_names
from tiebeam.io.contents import DataFile, Kind
from tiebeam.io.read import warn_all
from tiebeam.io.stream import RecordStream
from tiebeam.spectral.bands import overall_rms


@dataclass(frozen=True)
class Summary:
    facts: list[tuple[str, str]]
    headings: list[str]
    rows: list[list[str]]  # one a channel: its name, its unit, then figures


def summarise(file: DataFile, kind: Kind) -> list[Summary]:
    """One summary for the file, or one for each of its time records."""
    if kind == "spectra":
        summaries = [_of_spectra(file.spectra())]
    elif kind == "observations":
        summaries = [_of_observations(file.observations())]
    else:
        summaries = [_of_record(stream) for stream in file.records()]
    warn_all(file.notes)
    return summaries


def _of_spectra(spectra: Spectra) -> Summary:
    steps_hz = np.diff(spectra.frequency_hz)
    is_even = len(steps_hz) and np.ptp(steps_hz) <= 0.05 * steps_hz.mean()
    spacing = f", {steps_hz.mean():.7g} Hz apart" if is_even else ""
    facts = [
        ("Holds", "spectra (PSD)"),
        ("Records", f"{len(spectra.records)}: {list_names(spectra.records, 4)}"),
        ("Groups", str(len(set(spectra.groups)))),
        ("Frequency", describe_lines(spectra.frequency_hz) + spacing),
        ("Channels", str(len(spectra.channels))),
    ]
    rms = pd.DataFrame(overall_rms(spectra.psd, spectra.frequency_hz))
    figures = {"RMS": rms.max()}
    if len(rms) > 1:
        figures = {"Lowest RMS": rms.min(), "Highest RMS": rms.max()}
    missing = np.isnan(spectra.psd).sum(axis=(0, 1))
    rows = [
        [
            channel.name,
            channel.unit or "",
            *(_with_unit(figure[n], signal_unit(channel.unit)) for figure in figures.values()),
            str(missing[n]),
        ]
        for n, channel in enumerate(spectra.channels)
    ]
    return Summary(facts, ["Channel", "Unit", *figures, "Missing"], rows)


def _of_record(stream: RecordStream) -> Summary:
    count, first = 0, None
    sums = np.zeros((2, len(stream.channels)))
    lowest, highest = np.full(sums.shape[1], np.inf), np.full(sums.shape[1], -np.inf)
    for block in stream.checked_blocks():
        first = block[0] if first is None else first
        shifted = block - first  # so that a large offset costs the variance no digits
        sums += shifted.sum(axis=0), (shifted**2).sum(axis=0)
        lowest, highest = (
            np.minimum(lowest, block.min(axis=0)),
            np.maximum(highest, block.max(axis=0)),
        )
        count += len(block)
    offset, square = sums / count
    rms = np.sqrt(np.maximum(square - offset**2, 0))
    rate_hz = stream.sample_rate_hz
    facts = [
        ("Holds", f"time record '{stream.name}'"),
        ("Samples", f"{count} at {rate_hz:.7g} Hz, {count / rate_hz:.6g} s"),
        ("Channels", str(len(stream.channels))),
    ]
    figures = np.column_stack([first + offset, rms, lowest, highest])
    rows = [
        [c.name, c.unit or "", *_figures(f)] for c, f in zip(stream.channels, figures, strict=True)
    ]
    return Summary(facts, ["Channel", "Unit", "Mean", "RMS about it", "Lowest", "Highest"], rows)


def _of_observations(observations: Observations) -> Summary:
    facts = [
        ("Holds", "observations"),
        ("Rows", str(len(observations))),
        ("Features", str(len(observations.channels))),
    ]
    if observations.groups is not None:
        groups = dict.fromkeys(observations.groups)
        facts.append(("Groups", f"{len(groups)}: {list_names(groups, 4)}"))
    if observations.times is not None and len(times := pd.Series(observations.times).dropna()):
        facts.append(("Time", f"{times.min()} to {times.max()}"))
    labels = Counter([] if observations.labels is None else observations.labels.tolist())
    counts = sorted(f"{'unlabelled' if k is None else k} ({n})" for k, n in labels.items())
    facts.append(("Labels", ", ".join(counts[:30] + ["..."] * (len(counts) > 30)) or "none"))
    frame = pd.DataFrame(observations.features)
    figures = np.column_stack([frame.mean(), frame.min(), frame.max()])
    missing = np.isnan(observations.features).sum(axis=0)
    rows = [
        [channel.name, channel.unit or "", *_figures(figures[n]), str(missing[n])]
        for n, channel in enumerate(observations.channels)
    ]
    if len(frame) > 2 and (flat := np.flatnonzero(figures[:, 1] == figures[:, 2])).size:
        facts.append(("Flat", list_names(observations.channels[n].name for n in flat)))
    return Summary(facts, ["Feature", "Unit", "Mean", "Lowest", "Highest", "Missing"], rows)


def _with_unit(value: float, unit: str | None) -> str:
    return "" if np.isnan(value) else f"{value:.4g} {unit or ''}".strip()


def _figures(values: NDArray[Any]) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.6g}" for value in values]
