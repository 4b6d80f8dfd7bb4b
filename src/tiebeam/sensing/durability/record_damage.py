"""One record's fatigue damage: counted on its time history, or else from its spectra."""

from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.durability.cycles import cycle_sums
from tiebeam.sensing.durability.spectral_damage import cycle_sum_rate, method_factors
from tiebeam.sensing.durability.unseen_cycles import AVERAGED, Unseen
from tiebeam.sensing.in_time.course import Course
from tiebeam.sensing.loads.estimate import REACH_90
from tiebeam.sensing.results.levels import weighted_power
from tiebeam.sensing.results.prediction import Prediction
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.bands import power_widths_hz

# Nothing was learned below the model's lines, so the power there may be off by this factor.
_SLOW_DOUBT = 10 ** (1.5 / 10)


@dataclass(frozen=True, eq=False)
class Damage:
    cycles: Floats  # (3,): at the curve's amplitude, that do the same harm; and the 90% bounds
    method: str
    why_open: str | None  # if there is no upper bound


def record_damage(
    prediction: Prediction,
    record: int,
    amplitudes: dict[int, float],
    slope: float,
    seconds: float,
    unseen: Unseen,
) -> list[Damage]:
    """For each output in `amplitudes`, which are the S-N curve's in its unit."""
    course = prediction.courses.get(prediction.records[record])
    counted = [n for n in amplitudes if course and course.has_history(with_slow=True)[n]]
    sums, found = {}, []
    if course and counted:
        scales = np.array([amplitudes[n] for n in counted])
        blocks = (block / scales for block in course.history(counted)[1])
        for n, own in zip(counted, cycle_sums(blocks, len(counted), slope).T, strict=True):
            sums[n] = _counted(prediction, record, n, course, own, slope, unseen)
    for n, amplitude in amplitudes.items():
        if n not in counted:
            sums[n] = _spectral(prediction, record, n, amplitude, slope, seconds)
            sums[n][2] *= np.exp(unseen.reach(n, slope)[1]) if sums[n][2] else 1
        if why_open := unseen.why_open(n, n in counted):
            sums[n][2] = np.inf
        if why_open == AVERAGED:
            sums[n][0] = np.nan  # the average's damage is only a lower bound
        found.append(Damage(sums[n], "rainflow" if n in counted else "Tovo-Benasciutti", why_open))
    return found


def _counted(
    prediction: Prediction,
    record: int,
    output: int,
    course: Course,
    sums: Floats,
    slope: float,
    unseen: Unseen,
) -> Floats:
    """The history's count, with bounds that scale it to the power that the prediction allows."""
    followed, weights = course.followed, power_widths_hz(prediction.frequency_hz)
    history_psd, slow = followed.history_psd[:, output], followed.slow_power[output]
    counts = np.array([sums[0], sums.min(), sums.max()])
    if prediction.is_measurement:
        # The two differ only if the spectra were scaled after they were read.
        gain = float(weights @ course.psd[:, output]) / (float(weights @ history_psd) or 1) or 1
        return np.asarray(gain ** (slope / 2) * counts)
    # What lies below the lines errs as the lowest line does, and by some more.
    lowest = int((weights > 0).argmax())
    weights[lowest] += slow / max(history_psd[lowest], 1e-300)
    held = weights @ history_psd
    powers = weighted_power(prediction, record, weights[None])[:, 0, output] / held
    gap, least, most = slope / 2 * np.log(np.maximum(powers, 1e-12))
    # The history lacks what the inputs don't explain, but the predicted power has errors of its
    # own. The count moves toward it as far as the gap stands out from those.
    shift = gap * gap**2 / (gap**2 + ((most - least) / (2 * REACH_90)) ** 2 + 1e-12)
    reaches = [
        [shift - min(least, 0), max(most, 0) - shift],
        slope / 2 * abs(np.log1p(slow / held * (np.array([1 / _SLOW_DOUBT, _SLOW_DOUBT]) - 1))),
        unseen.reach(output, slope, followed.fast_share[output]),
    ]
    down, up = np.linalg.norm(np.array(reaches), axis=0)  # they err independently
    return np.asarray(counts * np.exp(shift + np.array([0, -down, up])))


def _spectral(
    prediction: Prediction, record: int, output: int, amplitude: float, slope: float, seconds: float
) -> Floats:
    lines_hz, psd = prediction.frequency_hz, prediction.psd[record, :, output] / amplitude**2
    widths_hz = power_widths_hz(lines_hz)
    course = prediction.courses.get(prediction.records[record])
    total = np.full(3, seconds * cycle_sum_rate(psd, lines_hz, slope))
    if course and course.can_follow and not course.is_stationary and total[0]:
        windows, total, harm = course.followed.predicted, np.zeros(3), []
        uneven = windows.unevenness(slope)[..., output]
        for run, factors, _ in windows.smoothed():
            own = factors[..., output] * uneven[run] * psd
            rates = np.array([cycle_sum_rate(each, lines_hz, slope) for each in own])
            moved = [(own * b[..., output]) @ widths_hz for b in windows.bounds(run)]
            ratios = np.vstack([np.ones(len(own)), moved / (own @ widths_hz)])
            total += ratios ** (slope / 2) @ (rates * windows.duration_s[run])
            harm += list(rates * windows.duration_s[run])
        if windows.bursts:
            # The same energy does more harm in a shock than spread over a segment.
            total[2] *= windows.bursts.dilution[output] ** max(slope / 2 - 1, 0)
        # Only the rough windows, and the rough part of each, count toward how long the record is.
        lasting_s = windows.duration_s.mean() / uneven[:, 0] ** (slope / 2 / max(slope / 2 - 1, 1))
        seconds = sum(harm) ** 2 / (np.square(harm) / lasting_s).sum()
    power = weighted_power(prediction, record, widths_hz[None])[:, 0, output]
    if not power[0]:
        return np.array([0, 0, np.inf if power[2] else 0])
    total[1:] *= (power[1:] / power[0]) ** (slope / 2)
    total[1:] *= method_factors(psd, lines_hz, slope, seconds)
    return total
