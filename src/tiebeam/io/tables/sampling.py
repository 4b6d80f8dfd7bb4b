"""The sample rate behind a column of times, which may be rounded but has no gap."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tiebeam.errors import DataError
from tiebeam.option_names import option

# In steps. One lost sample puts some time at least half a step off the best straight line.
_MOST_JITTER = 0.3
_MOST_DRIFT = 0.01
# With 1,024 Hz in whole milliseconds, one step in 43 is odd. Fewer than this are faults.
_FEWEST_ROUNDED_STEPS = 0.01
RATE_TOLERANCE = 1e-3


def sample_rate_hz(time_s: NDArray[np.float64], locate: Callable[[int], str]) -> float:
    """The roundest rate that fits rising times. `locate` names the place of a sample."""
    if len(time_s) < 2:
        raise DataError(f"{locate(0)} is the only sample. A time record needs many.")
    elapsed_s = time_s - time_s[0]
    index = np.arange(len(time_s)) - (len(time_s) - 1) / 2
    step_s = float(index @ elapsed_s / (index @ index))
    misfit_s = elapsed_s - elapsed_s.mean() - step_s * index
    steps_s = np.diff(elapsed_s)
    if not (1e-12 < step_s < 1e12 and _is_even(steps_s, step_s, float(np.abs(misfit_s).max()))):
        raise _uneven(time_s, steps_s, locate)
    standard_error = float(misfit_s.std() / np.sqrt(index @ index)) / step_s
    return roundest_rate_hz(step_s, 3 * standard_error)


def roundest_rate_hz(step_s: float, relative_error: float) -> float:
    """The rate, or the step, with the fewest digits within the error: 1024, not 1023.9998."""
    for digits in range(12):
        for rate_hz in (float(f"{1 / step_s:.{digits}e}"), 1 / float(f"{step_s:.{digits}e}")):
            if abs(rate_hz * step_s - 1) <= relative_error + 1e-12:
                return rate_hz
    return 1 / step_s


def _is_even(steps_s: NDArray[np.float64], step_s: float, misfit_s: float) -> bool:
    off_s = float(np.abs(steps_s - step_s).max())
    if off_s <= _MOST_DRIFT * step_s or (misfit_s <= _MOST_JITTER * step_s and off_s < step_s / 2):
        return True
    # Times rounded about as coarsely as the step itself: two step sizes alternate regularly.
    shortest_s, longest_s = float(steps_s.min()), float(steps_s.max())
    last_digit_s = longest_s - shortest_s
    if shortest_s < 0 or last_digit_s <= 0:
        return False
    long_steps = int((steps_s > shortest_s + last_digit_s / 2).sum())
    rarer_steps = min(long_steps, len(steps_s) - long_steps)
    decade = np.log10(last_digit_s)
    return bool(
        abs(decade - round(decade)) < 0.01
        and rarer_steps >= max(4, _FEWEST_ROUNDED_STEPS * len(steps_s))
        and misfit_s <= 0.6 * last_digit_s
    )


def _uneven(
    time_s: NDArray[np.float64], steps_s: NDArray[np.float64], locate: Callable[[int], str]
) -> DataError:
    usual_s = float(np.quantile(steps_s, 0.5, method="lower"))
    off_s = np.abs(steps_s - usual_s)
    at = int((off_s >= min(off_s.max(), 0.75 * usual_s) if usual_s > 0 else steps_s <= 0).argmax())
    if steps_s[at] == 0:
        return DataError(
            f"{locate(at + 1)} repeats the time {time_s[at]:.10g} s. Delete the duplicate, or, "
            f"if the times are too coarse, delete their column and give {option('sample-rate')}."
        )
    return DataError(
        f"{locate(at + 1)} jumps in time from {time_s[at]:.10g} to {time_s[at + 1]:.10g} s, where "
        f"the usual step is {usual_s:.6g} s. Samples must be evenly spaced: split the record at "
        "the gap, or resample it."
    )
