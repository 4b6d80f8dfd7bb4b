"""Fatigue damage and life of strains and stresses, by Miner's rule."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.channel import Channel, find_channels
from tiebeam.data.units import convert, is_convertible, is_same_unit, signal_unit
from tiebeam.errors import DataError, SettingsError, check_type, list_names, warn
from tiebeam.option_names import on_command_line, option
from tiebeam.sensing.durability.mission import (
    MISSION,
    SECONDS_AN_HOUR,
    MissionLike,
    check_positive,
    durations_s,
    hours_by_record,
)
from tiebeam.sensing.durability.record_damage import record_damage
from tiebeam.sensing.durability.unseen_cycles import Unseen, warn_of_unseen
from tiebeam.sensing.results.measured import Responses, as_prediction
from tiebeam.sensing.training.roles import Names, as_names
from tiebeam.spectral.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

_SLOPES = (1.0, 30.0)


def check_slope(slope: float) -> None:
    if not _SLOPES[0] <= slope <= _SLOPES[1]:
        raise SettingsError(
            f"The S-N slope must lie from {_SLOPES[0]:g} to {_SLOPES[1]:g}, not {slope:g}. It is "
            "k in N ∝ amplitude^-k, such as 5: for Basquin's exponent b, give -1/b."
        )


@dataclass(frozen=True)
class SnCurve:
    """The part survives `cycles` at `amplitude`, which is half the range.

    At another amplitude `a`, it survives `cycles * (amplitude / a) ** slope`. Without a `unit`,
    the amplitude is in that of the outputs, which must then share one.
    """

    slope: float
    amplitude: float
    cycles: float
    unit: str | None = None

    def __post_init__(self) -> None:
        check_slope(self.slope)
        check_positive(self.amplitude, "The S-N curve's amplitude")
        check_positive(self.cycles, "The S-N curve's number of cycles")


def fatigue(
    data: Responses,
    sn_curve: SnCurve,
    *,
    mission: MissionLike | None = None,
    duration_s: float | None = None,
    channels: Names = (),
) -> "pd.DataFrame":
    """Damage and life in hours, with 90% bounds, for each record and strain or stress.

    Parameters
    ----------
    data
        A prediction, or measured spectra or recordings.
    sn_curve
        The material's curve.
    mission
        Hours of service by record. Rows for the record `mission` then sum them, with a verdict.
    duration_s
        How long each record lasts that is a spectrum.
    channels
        By default, the strains or stresses that the curve's unit converts to.
    """
    import pandas as pd

    prediction = as_prediction(data)
    check_type(sn_curve, SnCurve, "Give SnCurve(slope, amplitude, cycles).")
    amplitudes = curve_amplitudes(prediction.channels, sn_curve, channels)
    hours = hours_by_record(mission, prediction.records)
    seconds = durations_s(prediction, duration_s, hours)
    names = [prediction.channels[n].name for n in amplitudes]
    # Each file is read through once for the windows, and once more for the cycles.
    unseen = [Unseen.of(prediction, record) for record in range(len(prediction.records))]
    rows, rates, reasons, open_records = [], [], [], defaultdict(list)
    for record, name in enumerate(prediction.records):
        found = record_damage(
            prediction, record, amplitudes, sn_curve.slope, seconds[record], unseen[record]
        )
        damages = [own.cycles / sn_curve.cycles for own in found]
        rates.append(np.array(damages) / seconds[record])
        reasons.append([own.why_open for own in found])
        standing = prediction.stationarity(name), prediction.standing(name)
        for channel, damage, own in zip(names, damages, found, strict=True):
            life = _with_life(damage, seconds[record])
            caveats = own.why_open, prediction.assumption(name)
            rows.append((name, channel, *life, own.method, *standing, *caveats))
            if own.why_open:
                open_records[own.why_open].append(name)
    warn_of_unseen(prediction, unseen, list(amplitudes), open_records)
    lives = ["life_h", "life_low_h", "life_high_h"]
    figures = ["damage", "damage_low", "damage_high", "duration_s", *lives]
    columns = ["record", "channel", *figures, "method", "stationary", "familiar"]
    columns += ["open_because", "assumes"]
    units = {c.name: signal_unit(c.unit) or sn_curve.unit for c in prediction.channels}
    curve = {
        "sn_amplitude": lambda t: t["channel"].map(
            dict(zip(names, amplitudes.values(), strict=True))
        ),
        "unit": lambda t: t["channel"].map(units),
    }
    if hours is None:
        return pd.DataFrame(rows, columns=columns).assign(**curve)
    used = np.flatnonzero(hours)
    totals = np.tensordot(SECONDS_AN_HOUR * hours[used], np.array(rates)[used], 1)
    is_familiar = not any(prediction.records[n] in prediction.unfamiliar for n in used)
    life_s, familiar = SECONDS_AN_HOUR * hours.sum(), "yes" if is_familiar else "no"
    assumed = next(filter(None, (prediction.assumption(prediction.records[n]) for n in used)), None)
    verdicts = [None] * len(rows) + [_verdict(total, is_familiar) for total in totals]
    for n, (channel, total) in enumerate(zip(names, totals, strict=True)):
        why = ", ".join(dict.fromkeys(filter(None, (reasons[r][n] for r in used)))) or None
        life = _with_life(total, life_s)
        rows.append((MISSION, channel, *life, "sum", None, familiar, why, assumed))
    return pd.DataFrame(rows, columns=columns).assign(**curve, verdict=pd.Series(verdicts))


def _with_life(damage: Floats, duration_s: float) -> tuple[float, ...]:
    with np.errstate(divide="ignore"):
        return (*damage, duration_s, *(duration_s / SECONDS_AN_HOUR / damage[[0, 2, 1]]))


def _verdict(damage: Floats, is_familiar: bool) -> str:
    return (
        "exceeds" if damage[1] > 1 else "within" if damage[2] < 1 and is_familiar else "uncertain"
    )


def curve_amplitudes(
    outputs: tuple[Channel, ...], curve: SnCurve, names: Names = ()
) -> dict[int, float]:
    """The curve's amplitude in the unit of each output that it applies to."""
    signals = [Channel(output.name, signal_unit(output.unit)) for output in outputs]
    chosen = find_channels(signals, as_names(names), "The data", "Choose among those.") or [
        n
        for n, signal in enumerate(signals)
        if signal.unit and any(is_convertible(signal.unit, u) for u in ("microstrain", "Pa"))
    ]
    if not chosen and (chosen := [n for n, signal in enumerate(signals) if not signal.unit]):
        bare = list_names(signals[n].name for n in chosen)
        warn(f"{bare} has no unit, and is taken for a strain or stress in the S-N curve's unit.")
    if not chosen:
        raise DataError(
            f"Fatigue needs a strain or a stress, but the outputs are "
            f"{list_names(signal.heading for signal in signals)}. For accelerations, use the "
            "fatigue damage spectrum among the response spectra."
        )
    units = list(dict.fromkeys(unit for n in chosen if (unit := signals[n].unit)))
    if curve.unit is None and not all(is_same_unit(units[0], unit) for unit in units):
        how = f"with {option('sn-unit')}" if on_command_line() else "as the SnCurve's `unit`"
        raise SettingsError(
            f"The S-N curve's amplitude could be in any of {list_names(units)}. Say which, {how}."
        )
    stated = Channel("amplitude", curve.unit)
    amplitudes = {
        n: float(convert(np.array(curve.amplitude, float), stated, signals[n], ""))
        for n in chosen
        if not (stated.unit and (own := signals[n].unit)) or is_convertible(stated.unit, own)
    }
    if not amplitudes:
        raise SettingsError(
            f"The S-N curve is in {curve.unit}, which can't be converted to {list_names(units)}. "
            "A strain is the stress over Young's modulus: give the curve in the outputs' unit."
        )
    may_apply = (n for n, signal in enumerate(signals) if n in chosen or not (names or signal.unit))
    if left := [signals[n].heading for n in may_apply if n not in amplitudes]:
        unit = curve.unit or units[0]
        warn(f"The S-N curve is in {unit}, so the fatigue leaves out {list_names(left, 4)}.")
    return amplitudes
