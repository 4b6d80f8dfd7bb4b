"""What a vibration does to a resonator of each natural frequency: RMS, peak and fatigue."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.units import convert, is_convertible, signal_unit
from tiebeam.errors import DataError, list_names, warn
from tiebeam.sensing.durability.fatigue import check_slope
from tiebeam.sensing.durability.mission import (
    MISSION,
    SECONDS_AN_HOUR,
    MissionLike,
    durations_s,
    hours_by_record,
)
from tiebeam.sensing.durability.oscillators import Oscillators
from tiebeam.sensing.durability.spectral_damage import method_factors
from tiebeam.sensing.results.levels import weighted_power
from tiebeam.sensing.results.measured import Responses, as_prediction
from tiebeam.sensing.results.prediction import Prediction
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.line_widths import cell_edges_hz, line_widths_hz

if TYPE_CHECKING:
    import pandas as pd

USUAL_Q, USUAL_SLOPE = 10.0, 4.0
KINDS = ("vrs", "ers", "fds")
# The mean number of crossings of the likeliest peak, and of levels passed in 95% and 5% of records.
_CROSSINGS = -np.log([np.exp(-1), 0.05, 0.95])
_SI = Channel("acceleration", "m/s2")


@dataclass(frozen=True, eq=False, repr=False)
class ResponseSpectra:
    """Each array is (3, record, natural frequency, channel): the value, and its 90% bounds.

    With a mission, the last record is the whole service life.
    """

    vrs: Floats  # the RMS of the absolute acceleration, in the channel's unit
    ers: Floats  # the highest pseudo-acceleration, in the channel's unit
    fds: Floats  # the sum over cycles of the relative displacement in metres, to the power `slope`
    natural_hz: Floats
    channels: tuple[Channel, ...]  # with the units of accelerations
    records: tuple[str, ...]
    duration_s: Floats  # (record,)
    q: float
    slope: float
    assumes: tuple[str | None, ...]  # (record,): of one that was a spectrum

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        keys = self.records, [channel.name for channel in self.channels], self.natural_hz.tolist()
        index = pd.MultiIndex.from_product(keys, names=["record", "channel", "frequency_hz"])
        table = index.to_frame(index=False)
        for kind in KINDS:
            for suffix, values in zip(("", "_low", "_high"), getattr(self, kind), strict=True):
                table[kind + suffix] = values.swapaxes(1, 2).ravel()
        return table.assign(
            unit=table["channel"].map({channel.name: channel.unit for channel in self.channels}),
            duration_s=np.repeat(self.duration_s, len(table) // len(self.records)),
            q=self.q,
            slope=self.slope,
            assumes=table["record"].map(dict(zip(self.records, self.assumes, strict=True))),
        )

    def __repr__(self) -> str:
        return (
            f"<ResponseSpectra of {', '.join(channel.name for channel in self.channels)}: "
            f"{len(self.records)} records, Q {self.q:g}, slope {self.slope:g}>"
        )


def accelerations(outputs: tuple[Channel, ...]) -> list[int]:
    """The outputs that are accelerations. Where none is known to be, those without a unit."""
    units = [signal_unit(output.unit) for output in outputs]
    chosen = [n for n, unit in enumerate(units) if unit and is_convertible(unit, "m/s2")]
    if not (chosen := chosen or [n for n, unit in enumerate(units) if not unit]):
        raise DataError(
            "Response spectra and equivalent tests need an acceleration, but the outputs are "
            f"{list_names(output.heading for output in outputs)}."
        )
    return chosen


def metres_a_unit(natural_hz: Floats, channels: tuple[Channel, ...]) -> Floats:
    """(natural frequency, channel): the displacement that goes with a pseudo-acceleration of 1."""
    scales = np.concatenate([convert(np.ones(1), channel, _SI, "") for channel in channels])
    metres: Floats = scales / (2 * np.pi * natural_hz[:, None]) ** 2
    return metres


def rayleigh_moment(slope: float) -> float:
    """The mean of amplitude ** slope, in narrow-band Gaussian noise with an RMS of 1."""
    return float(2 ** (slope / 2) * math.gamma(1 + slope / 2))


def response_spectra(
    data: Responses,
    q: float = USUAL_Q,
    slope: float = USUAL_SLOPE,
    *,
    mission: MissionLike | None = None,
    duration_s: float | None = None,
) -> ResponseSpectra:
    """Vibration response, extreme response and fatigue damage spectra of each acceleration.

    Parameters
    ----------
    data
        A prediction, or measured spectra or recordings.
    q
        The resonators' amplification, 1 / (2 × damping ratio).
    slope
        Of the S-N curve.
    mission
        Hours of service by record. A last record, `mission`, then sums the damage.
    duration_s
        How long each record lasts that is a spectrum.
    """
    prediction = as_prediction(data)
    check_slope(slope)
    oscillators = Oscillators.across(prediction.frequency_hz, q)
    outputs, records = accelerations(prediction.channels), prediction.records
    hours = hours_by_record(mission, records)
    seconds = durations_s(prediction, duration_s, hours)
    responder = _Responder(prediction, outputs, oscillators, slope)
    vrs, ers, fds = np.stack([responder.of(n, own) for n, own in enumerate(seconds)], axis=2)
    own = (prediction.channels[n] for n in outputs)
    channels = tuple(Channel(channel.name, signal_unit(channel.unit)) for channel in own)
    fds *= metres_a_unit(oscillators.natural_hz, channels) ** slope
    assumes = tuple(map(prediction.assumption, records))
    if hours is not None:
        used, life_s = hours > 0, SECONDS_AN_HOUR * hours
        total = np.einsum("r,brfc->bfc", (life_s / seconds)[used], fds[:, used])
        vrs, ers, fds = (
            np.concatenate([each, whole[:, None]], axis=1)
            for each, whole in (
                (vrs, vrs[:, used].max(1)),
                (ers, ers[:, used].max(1)),
                (fds, total),
            )
        )
        assumes += (next(filter(None, (assumes[n] for n in np.flatnonzero(used))), None),)
        records, seconds = (*records, MISSION), np.append(seconds, life_s.sum())
    return ResponseSpectra(
        vrs, ers, fds, oscillators.natural_hz, channels, records, seconds, q, slope, assumes
    )


class _Responder:
    def __init__(
        self, prediction: Prediction, outputs: list[int], oscillators: Oscillators, slope: float
    ) -> None:
        self.prediction, self.outputs = prediction, outputs
        self.oscillators, self.slope = oscillators, slope
        lines_hz = prediction.frequency_hz.astype(np.float64)
        edges_hz = cell_edges_hz(lines_hz)
        self.power, self.second = (
            oscillators.moment_weights(*edges_hz, order) * (lines_hz > 0) for order in (0, 2)
        )
        # A resonator at either end also feels what lies beyond it, which may go on for an octave.
        # A predicted history holds the slow motion, but would overstate the fast at a resonance.
        lower_hz, upper_hz = (own.copy() for own in edges_hz)
        self.top_hz = np.inf if prediction.is_measurement else float(upper_hz[-1])
        if not prediction.is_measurement:
            lower_hz[0], upper_hz[-1] = lower_hz[0] / 2, upper_hz[-1] * 2
        self.both_ends, self.top_end = (
            oscillators.moment_weights(own, upper_hz, 0) * (lines_hz > 0)
            for own in (lower_hz, edges_hz[0])
        )
        # The damper passes force too.
        natural_hz = oscillators.natural_hz[:, None]
        self.absolute = self.power + self.second / (oscillators.q * natural_hz) ** 2
        self.in_time = {name: c.has_history() for name, c in prediction.courses.items()}

    def of(self, record: int, seconds: float) -> Floats:
        """(kind, 3, natural frequency, channel). The damage is in pseudo-accelerations."""
        prediction, slope, name = self.prediction, self.slope, self.prediction.records[record]
        psd, highest = prediction.psd[record], prediction.highest(record)
        worst = self.absolute @ (psd * np.array([highest.factor, highest.low, highest.high]))
        vrs = np.sqrt(worst * _relative(weighted_power(prediction, record, self.absolute)))
        power = weighted_power(prediction, record, self.power)
        relative = _relative(power)
        _, both_ends, top_end = _relative(
            np.array([power[0], self.both_ends @ psd, self.top_end @ psd])
        )
        relative[2] *= both_ends
        ers, fds = self._from_spectra(record, seconds, relative)
        timed = [n for n in self.outputs if name in self.in_time and self.in_time[name][n]]
        for n in set(self.outputs) - set(timed):
            fds[1, :, n] *= self._least_share(psd[:, n], seconds)
        if timed:
            course = prediction.courses[name]
            rate_hz, blocks = course.history(timed)
            (peak, typical), sure = self.oscillators.in_time(blocks, rate_hz, self.top_hz, slope)
            held = self.power @ course.followed.history_psd[:, timed]
            ratios = power[..., timed] / np.maximum(held, 1e-300)
            ratios[2] *= top_end[:, timed]
            scales = np.sqrt([ratios[0], np.minimum(ratios[1], 1), np.maximum(ratios[2], 1)])
            cycles = seconds * self._crossings_hz(psd)[:, timed]
            ers[..., timed], fds[..., timed] = peak * scales, cycles * (typical * scales) ** slope
            ers[1][:, timed] = sure[0] * scales[1]
            fds[1][:, timed] = np.minimum(fds[1][:, timed], (sure[1] * scales[1]) ** slope)
        if name in prediction.unbounded:
            vrs[2] = ers[2] = fds[2] = np.inf
        if (clipped := prediction.clipped(record))[self.outputs].any():
            warn(f"{prediction.clipping_note(record)} The response has no upper bound.")
            vrs[2, :, clipped] = ers[2, :, clipped] = fds[2, :, clipped] = np.inf
        return np.array([vrs, ers, fds])[..., self.outputs]

    def _least_share(self, psd: Floats, seconds: float) -> Floats:
        """(oscillator,): of the damage of Rayleigh cycles, which overstate a broad response.

        It is that of Larsen and Lutes' single moment, less the doubts of a spectral method.
        """
        lines_hz, slope, power = self.prediction.frequency_hz, self.slope, self.power * psd
        shares = power / np.maximum(power.sum(axis=1, keepdims=True), 1e-300)
        squares_hz2 = self.second / np.maximum(self.power, 1e-300)
        single_hz = (shares * squares_hz2 ** (1 / slope)).sum(axis=1) ** (slope / 2)
        responses = power / line_widths_hz(lines_hz)
        doubts = [method_factors(own, lines_hz, slope, seconds)[0] for own in responses]
        return np.asarray(doubts * single_hz / np.maximum(self._crossings_hz(psd), 1e-300))

    def _crossings_hz(self, psd: Floats) -> Floats:
        return np.sqrt(self.second @ psd / np.maximum(self.power @ psd, 1e-300))

    def _from_spectra(self, record: int, seconds: float, relative: Floats) -> Floats:
        """The extreme response and the damage, if each window is stationary and Gaussian."""
        psd = self.prediction.psd[record]
        course = self.prediction.courses.get(self.prediction.records[record])
        power, cycles = (self.power @ psd)[None, None], seconds * self._crossings_hz(psd)[None]
        dilution = np.ones((3, 1, psd.shape[1]))  # a shock counts toward the upper bounds
        if course and course.can_follow and not course.is_stationary:
            windows, powers, counts = course.followed.predicted, [], []
            uneven = windows.unevenness(self.slope)
            dilution[2] = windows.bursts.dilution if windows.bursts else 1
            for run, factors, _ in windows.smoothed():
                own = factors * uneven[run] * psd
                powers.append([self.power @ (own * f) for f in (1, *windows.bounds(run))])
                counts.append(windows.duration_s[run, None, None] * self._crossings_hz(own))
            power, cycles = np.concatenate(powers, axis=1), np.concatenate(counts)
        elif course and not course.is_stationary:
            relative = relative * np.array([1, 1, np.inf])[:, None, None]
        damage = rayleigh_moment(self.slope) * (cycles * power ** (self.slope / 2)).sum(axis=1)
        power = np.broadcast_to(power, (3, *power.shape[1:]))
        peak = _crossed_once(power, cycles / _CROSSINGS[:, None, None, None])
        damage = damage * relative ** (self.slope / 2) * dilution ** max(self.slope / 2 - 1, 0)
        return np.array([peak * np.sqrt(relative * dilution), damage])


def _relative(power: Floats) -> Floats:
    """A value and its bounds, over the value."""
    relative: Floats = np.divide(power, power[0], out=np.ones_like(power), where=power[0] > 0)
    return relative


def _crossed_once(power: Floats, cycles: Floats) -> Floats:
    """The level that the windows (axis 1) together cross once, by Rice's formula."""
    power = np.maximum(power, 1e-300)
    most = power.max(axis=1)
    shares, square = most[:, None] / power, np.ones_like(most)
    # Newton's steps on a convex function, from below: they rise to the root.
    for _ in range(12):
        crossings = cycles * np.exp(-np.minimum(square[:, None] * shares / 2, 600)) + 1e-300
        total = crossings.sum(axis=1)
        fall = (crossings * np.minimum(shares, 1e3)).sum(axis=1) / (2 * total)
        square = np.maximum(square + np.log(total) / fall, 1)
    return np.asarray(np.sqrt(square * most))
