"""Test levels that envelope the records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import Spectra
from tiebeam.data.units import signal_unit
from tiebeam.errors import DataError, SettingsError, list_names, warn
from tiebeam.option_names import option
from tiebeam.sensing.durability.breakpoints import (
    USUAL_BREAKPOINTS,
    between,
    enclose,
    mean_square,
    rounded_up,
)
from tiebeam.sensing.results.measured import Responses, as_prediction
from tiebeam.sensing.results.specification import Specification
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.bands import power_widths_hz

if TYPE_CHECKING:
    import pandas as pd

ENVELOPES = {"both": ("Maximum", "P95/50"), "max": ("Maximum",), "p95/50": ("P95/50",)}
_FLOOR = 1e-8  # of a curve's peak: a breakpoint can't be zero


@dataclass(frozen=True, eq=False, repr=False)
class DerivedLevel:
    """For each channel, a few breakpoints that enclose the `required` PSD."""

    breakpoints: tuple[tuple[Floats, Floats], ...]  # frequencies and PSDs
    channels: tuple[Channel, ...]
    frequency_hz: Floats
    required: Floats  # (line, channel)
    curves: Mapping[str, Floats]  # what it was made from, by name: (line, channel)
    basis: str  # in words
    figures: Mapping[str, Floats] = field(default_factory=dict)  # further columns of `summary`
    assumes: str | None = None  # of the records that were spectra

    @property
    def specification(self) -> Specification:
        """The level as a limit. Each channel has a value at every channel's breakpoints."""
        lines_hz = np.unique(np.concatenate([hz for hz, _ in self.breakpoints]))
        psd = np.transpose([between(lines_hz, *own) for own in self.breakpoints])
        psd = np.vectorize(lambda value: float(f"{value:.6g}"))(psd)
        return Specification(lines_hz, psd, self.channels, "The test level")

    def summary(self) -> "pd.DataFrame":
        """One row for each channel: its RMS, and how much the breakpoints added to it."""
        import pandas as pd

        rms = np.sqrt([mean_square(*own) for own in self.breakpoints])
        required = np.sqrt(np.trapezoid(self.required, self.frequency_hz, axis=0))
        columns = {
            "channel": [channel.name for channel in self.channels],
            "unit": [signal_unit(channel.unit) for channel in self.channels],
            "breakpoints": [len(hz) for hz, _ in self.breakpoints],
            "rms": rms,
            "required_rms": required,
            "rms_growth": rms / required - 1,
        }
        return pd.DataFrame(columns | dict(self.figures) | {"assumes": self.assumes})

    def to_spectra(self) -> Spectra:
        limit = self.specification
        lines_hz, psd = limit.frequency_hz.astype(np.float64), limit.psd.astype(np.float64)
        return Spectra(psd[None], lines_hz, self.channels, ("test level",), source=limit.source)

    def to_frame(self) -> "pd.DataFrame":
        """The table that `Specification.read` takes."""
        return self.to_spectra().to_frame().drop(columns=["record", "group"])

    def __repr__(self) -> str:
        return f"<DerivedLevel of {', '.join(c.name for c in self.channels)}: {self.basis}>"


def tolerance_factor(count: int, share: float = 0.95, confidence: float = 0.5) -> float:
    """Sample deviations above the mean that exceed this share of a normal population."""
    from scipy.special import nctdtrit, ndtri

    return float(nctdtrit(count - 1, ndtri(share) * np.sqrt(count), confidence) / np.sqrt(count))


def envelope_names(kind: str) -> tuple[str, ...]:
    if (names := ENVELOPES.get(kind.casefold().removesuffix("imum"))) is None:
        raise SettingsError(f"There is no envelope '{kind}'. Choose from {list_names(ENVELOPES)}.")
    return names


def floored(psd: Floats, channels: tuple[Channel, ...]) -> Floats:
    """(line, channel), above zero throughout."""
    if silent := [c.name for c, own in zip(channels, psd.T, strict=True) if not own.max() > 0]:
        raise DataError(f"{list_names(silent)} is zero at every line, so it has no test level.")
    return np.asarray(np.maximum(psd, _FLOOR * psd.max(axis=0)))


def envelope_level(
    data: Responses, envelope: str = "both", *, breakpoints: int = USUAL_BREAKPOINTS
) -> DerivedLevel:
    """The envelope of the records' PSDs and their uncertainty, reduced to a few breakpoints.

    Parameters
    ----------
    data
        A prediction, or measured spectra or recordings. A time record that is not stationary
        counts with its maximum over windows.
    envelope
        `max` is the highest upper bound of any record. `p95/50` lies above 95% of such records,
        with 50% confidence, if their decibels are normal. `both` is the higher of the two.
    breakpoints
        The most that a channel may have.
    """
    prediction, names = as_prediction(data), envelope_names(envelope)
    count, lines = len(prediction.records), power_widths_hz(prediction.frequency_hz) > 0
    if lines.sum() < 2:
        raise DataError("A test level needs two or more lines above 0 Hz.")
    if count < 2 and names == ("P95/50",):
        raise DataError("The P95/50 envelope needs two or more records. Give more, or take max.")
    if lost := [
        name for name in prediction.non_stationary if not prediction.courses[name].can_follow
    ]:
        raise DataError(
            f"The spectra of {list_names(lost, 4)} have averaged out the rough stretches that a "
            "test level must enclose. Give the recordings themselves."
        )
    for record in range(count):
        if prediction.lost_power(record).any():
            raise DataError(
                f"{prediction.clipping_note(record)} A test level from it would be too low."
            )
    if unbounded := [name for name in prediction.records if name in prediction.unbounded]:
        seen = next(f.message for f in prediction.findings if f.may_hide_a_load)
        raise DataError(
            f"No test level is sure to enclose {list_names(unbounded, 4)}: the outputs may have "
            "felt a load that the inputs don't show. Leave out what is unfamiliar, or add such a "
            f"record to the history. What was seen: {seen}."
        )
    highest = [prediction.highest(record) for record in range(count)]
    psd = (prediction.psd * [own.factor for own in highest])[:, lines]
    upper = (prediction.high * [own.high for own in highest])[:, lines]
    curves = {"Maximum": floored(upper.max(axis=0), prediction.channels)}
    if count > 1:
        # A line where a record is zero says nothing of the scatter.
        levels = np.log(np.where(psd > 0, psd, curves["Maximum"]))
        doubt = np.log(np.where(psd > 0, upper, curves["Maximum"])) - levels
        scatter = tolerance_factor(count) * levels.std(axis=0, ddof=1)
        reach = np.sqrt(scatter**2 + np.square(doubt).mean(axis=0))
        curves["P95/50"] = floored(np.exp(levels.mean(axis=0) + reach), prediction.channels)
    used = [name for name in names if name in curves]
    required, lines_hz = np.max([curves[n] for n in used], axis=0), prediction.frequency_hz[lines]
    _warn_of_scatter(curves, used, count)
    found = (enclose(lines_hz, own, breakpoints) for own in required.T)
    words = " and ".join(f"the {name.replace('Max', 'max')}" for name in used)
    return DerivedLevel(
        tuple((hz, rounded_up(levels)) for hz, levels in found),
        prediction.channels,
        lines_hz,
        required,
        curves,
        f"encloses {words} of {count:,} record{'s' * (count > 1)}",
        assumes=next(filter(None, map(prediction.assumption, prediction.records)), None),
    )


def _warn_of_scatter(curves: Mapping[str, Floats], used: list[str], count: int) -> None:
    if "P95/50" in used:
        above_db = 10 * np.log10(np.median(curves["P95/50"] / curves["Maximum"], axis=0).max())
        if above_db > 6:
            warn(
                f"The {count} records differ so much that their P95/50 lies {above_db:.0f} dB "
                "above their maximum. It suits repeats of one condition: leave out quiet ones, or "
                f"give {option('envelope', 'max')}."
            )
