"""The sample rate behind a column of times, which may be rounded but has no gap."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tiebeam.errors import DataError
from tiebeam.io.options import ReadOptions
from tiebeam.option_names import option, rounded

Times = NDArray[np.float64]
# In steps. One lost sample puts some time at least half a step off the best straight line.
_MOST_JITTER = 0.3
_MOST_DRIFT = 0.01
# With 1,024 Hz in whole milliseconds, one step in 43 is odd. Fewer than this are faults.
_FEWEST_ROUNDED_STEPS = 0.01
_SLOWEST_HZ, _FASTEST_HZ = 1e-3, 1e6
RATE_TOLERANCE = 1e-3


def sample_rate_hz(time_s: Times, locate: Callable[[int], str], stated_hz: float | None) -> float:
    """The roundest rate that fits rising times. `locate` names the place of a sample."""
    if len(time_s) < 2:
        raise DataError(f"{locate(0)} is the only sample. A time record needs many.")
    elapsed_s = time_s - time_s[0]
    index = np.arange(len(time_s)) - (len(time_s) - 1) / 2
    step_s = float(index @ elapsed_s / (index @ index))
    misfit_s = elapsed_s - elapsed_s.mean() - step_s * index
    steps_s = np.diff(elapsed_s)
    if not (1e-12 < step_s < 1e12 and steps_s.min() >= 0):
        raise _uneven(time_s, locate, None)
    standard_error = float(misfit_s.std() / np.sqrt(index @ index)) / step_s
    rate_hz = roundest_rate_hz(step_s, 3 * standard_error)
    if _is_even(steps_s, step_s, float(np.abs(misfit_s).max())):
        return rate_hz
    tick_s = steps_s[steps_s > 0].min()

    def rounds_to_the_times(rate_hz: float) -> bool:
        is_own_tick = abs(rate_hz * tick_s - 1) < 2e-3  # then only a lost sample can be off
        return not is_own_tick and bool(np.ptp(elapsed_s - index / rate_hz) < 1.001 * tick_s)

    if stated_hz and rounds_to_the_times(stated_hz):
        return stated_hz
    # Such times move on by an extra tick at regular places, and the rate holds between those.
    ticks = np.flatnonzero(steps_s > steps_s.min() + tick_s / 2) + 1
    if len(ticks) > 1:
        count = ticks[-1] - ticks[0]
        rate_hz = roundest_rate_hz(np.ptp(elapsed_s[ticks]) / count, 0.5 / count)
    is_coarse = len(ticks) > 1 and rounds_to_the_times(rate_hz)
    raise _uneven(time_s, locate, rate_hz if is_coarse else None)


def roundest_rate_hz(step_s: float, relative_error: float) -> float:
    """The rate, or the step, with the fewest digits within the error: 1024, not 1023.9998."""
    for digits in range(12):
        for rate_hz in (float(f"{1 / step_s:.{digits}e}"), 1 / float(f"{step_s:.{digits}e}")):
            if abs(rate_hz * step_s - 1) <= relative_error + 1e-12:
                return rate_hz
    return 1 / step_s


def usual_step_s(time_s: Times) -> float:
    """The mean of the steps that are neither gaps nor repeats."""
    steps_s = np.diff(time_s)
    middle_s = np.quantile(steps_s[steps_s > 0], 0.5, method="lower") if steps_s.any() else 1
    usual_s = steps_s[(steps_s > middle_s / 4) & (steps_s < 1.5 * middle_s)]
    return float(usual_s.mean() if len(usual_s) else middle_s)


def _is_even(steps_s: Times, step_s: float, misfit_s: float) -> bool:
    off_s = float(np.abs(steps_s - step_s).max())
    if off_s <= _MOST_DRIFT * step_s or (misfit_s <= _MOST_JITTER * step_s and off_s < step_s / 2):
        return True
    # Times rounded about as coarsely as the step itself: two step sizes alternate regularly.
    last_digit_s = float(np.ptp(steps_s))
    long_steps = int((steps_s > steps_s.min() + last_digit_s / 2).sum())
    decade = np.log10(last_digit_s)
    return bool(
        abs(decade - round(decade)) < 0.01
        and min(long_steps, len(steps_s) - long_steps)
        >= max(4, _FEWEST_ROUNDED_STEPS * len(steps_s))
        and misfit_s <= 0.6 * last_digit_s
        and not 1 < step_s / last_digit_s < 1.5  # or else a double step is a lost sample
    )


def _uneven(time_s: Times, locate: Callable[[int], str], rounded_hz: float | None) -> DataError:
    steps_s, usual_s = np.diff(time_s), usual_step_s(np.sort(time_s))
    off_s = np.abs(steps_s - usual_s)
    at = int((off_s >= min(off_s.max(), 0.75 * usual_s)).argmax())
    found = f"{locate(at + 1)} jumps in time from {time_s[at]:.10g} to {time_s[at + 1]:.10g} s"
    if steps_s[at] == 0:
        found = f"{locate(at + 1)} repeats the time {time_s[at]:.10g} s"
    fill = f"{option('resample', rounded(1 / usual_s, 4))} to fill short gaps and split at others"
    remedy = f"Samples must be evenly spaced. Give {fill}."
    if rounded_hz:
        coarse = f"{option('sample-rate', rounded(rounded_hz))} if the times are only rounded"
        remedy = f"The times allow both rounding and lost samples. Give {coarse}, or {fill}."
        remedy = remedy if steps_s.all() else f"Give {coarse}."
    elif not np.median(steps_s):
        remedy = f"If the clock is coarse, skip it with {option('rename')}, and give the rate."
    return DataError(f"{found}, where the usual step is {usual_s:.6g} s. {remedy}")


def agreed_rate_hz(
    found_hz: float | None, options: ReadOptions, source: str, may_be_slow: bool = False
) -> float:
    """The rate from the file or from the options, which must not contradict each other."""
    if not (rate_hz := options.sample_rate or found_hz):
        raise DataError(
            f"{source} states no sample rate, and has no time or frequency column. Give "
            f"{option('sample-rate')}, or {option('rename')} that column to time_s or frequency_hz."
        )
    if found_hz and abs(found_hz / rate_hz - 1) > RATE_TOLERANCE:
        raise DataError(
            f"{source} is sampled at {found_hz:g} Hz by its own times, but "
            f"{option('sample-rate')} says {rate_hz:g} Hz. Leave the option out, or correct the "
            "file's times or their unit."
        )
    if not options.sample_rate and not _SLOWEST_HZ * (not may_be_slow) <= rate_hz <= _FASTEST_HZ:
        raise DataError(
            f"{source} gives {rate_hz:.7g} samples a second, which instruments rarely do. Check "
            f"the unit of its times, or give {option('sample-rate', rounded(rate_hz))} to confirm."
        )
    return rate_hz
