"""Cycles that a prediction leaves out: how much harm they may do, or why nothing bounds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tiebeam.errors import list_names, warn
from tiebeam.sensing.results.beyond_lines import Around, BeyondLines, hidden_power, is_cut_below
from tiebeam.sensing.results.prediction import Prediction
from tiebeam.spectral.arrays import Flags, Floats
from tiebeam.spectral.bands import power_widths_hz

CLIPPED, AVERAGED, UNFAMILIAR = "clipped", "rough stretch", "unfamiliar"
BELOW, ABOVE = "below the lines", "above the lines"
_NOTABLE_SHARE = 0.2
_RESONANT_SHARE = 0.1  # of any one input: a mode may move only a few
_FAST_SHARE = 0.02  # less, because a ripple heightens every cycle
_FAST_DOUBT = 5.0  # in power: nothing was learned above the lines
_RIPPLE_CREST = 1.5  # times its RMS


@dataclass(frozen=True, eq=False)
class Unseen:
    """Of one record. Arrays are (output,), and powers are over that on the lines."""

    beyond: BeyondLines
    below: Floats  # the most that a resonance below the lines is taken to hold
    above: Floats  # the most that lies above them
    ends_high: Flags  # whether the PSD is highest at its lowest line, and no samples show more
    clipped: Flags
    cause: str | None  # that leaves every output without an upper bound

    @classmethod
    def of(cls, prediction: Prediction, record: int) -> "Unseen":
        name, lines_hz = prediction.records[record], prediction.frequency_hz
        psd, course = prediction.psd[record], prediction.courses.get(name)
        beyond = prediction.beyond_lines.get(name, BeyondLines(0, 0, 0 * psd[0], np.ones(2)))
        power = (power_widths_hz(lines_hz)[:, None] * psd)[lines_hz > 0]
        total = np.maximum(power.sum(axis=0), 1e-300)
        ends_high = (power[0] > _NOTABLE_SHARE * total) & (power[0] == power.max(axis=0))
        cause = None
        if course and course.can_follow:
            ends_high[:], followed = False, course.followed
            if course.inputs:
                seen = Around(followed.input_variances, np.zeros(2))
                beyond = beyond.or_more(
                    BeyondLines.of_inputs(lines_hz, course.input_psd, psd, seen)
                )
            beyond = beyond.or_more(BeyondLines(0, 0, followed.fast_share, np.zeros(2)))
        elif course and not course.is_stationary:
            cause = AVERAGED
        if name in prediction.unbounded:
            cause = cause or UNFAMILIAR
        below, above = beyond.hidden[:, None] * hidden_power(lines_hz, psd) / total
        if is_cut_below(lines_hz) and beyond.most_slow > _RESONANT_SHARE:
            below[:] = np.inf
        above += _FAST_DOUBT * beyond.fast
        return cls(beyond, below, above, ends_high, prediction.clipped(record), cause)

    def why_open(self, output: int, is_counted: bool) -> str | None:
        """Why the damage has no upper bound. What may outweigh the lines can't be scaled from them.

        Only a count on the time history holds the slow motion.
        """
        if self.clipped[output] or self.cause:
            return CLIPPED if self.clipped[output] else self.cause
        is_slow = self.beyond.typical_slow > _NOTABLE_SHARE or self.ends_high[output]
        if self.below[output] > 1 or (is_slow and not is_counted):
            return BELOW
        return ABOVE if self.above[output] > 1 else None

    def reach(self, output: int, slope: float, counted_above: float = 0) -> Floats:
        """(2,): the logarithms of how much less and how much more damage there may be.

        `counted_above` is the power above the lines that the damage holds already. Even a weak
        ripple rides on every crest, and the crests that matter are √slope times the RMS.
        """
        ripples = _RIPPLE_CREST * np.sqrt(np.array([counted_above, self.above[output]]) / slope)
        own, most = slope * np.log1p(ripples)
        return np.array([own, most - own + slope / 2 * np.log1p(self.below[output])])


def warn_of_unseen(
    prediction: Prediction,
    unseen: Sequence[Unseen],
    outputs: list[int],
    open_records: Mapping[str, list[str]],
) -> None:
    """`open_records` are by the reason why they have no upper bound."""
    lowest_hz, highest_hz = prediction.frequency_hz[prediction.frequency_hz > 0][[0, -1]]
    explanations = {
        AVERAGED: "It is not stationary, and its spectra have averaged out the stretch that does "
        "the damage. Give the recordings themselves.",
        UNFAMILIAR: "It is unlike the history, so nothing shows what the outputs felt. Remove the "
        "cause, or add such a record to the history.",
        BELOW: f"Much of the vibration may lie below {lowest_hz:g} Hz. A resonance there, or slow "
        "motion, would decide the damage. Give time records, and use a band that starts lower.",
        ABOVE: f"Much of the vibration may lie above {highest_hz:g} Hz. A resonance there would "
        "decide the damage. Give time records, and use a band that ends higher.",
    }
    for reason, records in open_records.items():
        names = list_names(dict.fromkeys(records), 4)
        why = explanations.get(reason) or prediction.clipping_note(
            prediction.records.index(records[0])
        )
        warn(f"The damage of {names} has no upper bound. {why}")
    told = {name for records in open_records.values() for name in records}
    rest = {n: u.beyond for n, u in zip(prediction.records, unseen, strict=True) if n not in told}
    if slow := [name for name, own in rest.items() if own.typical_slow > _NOTABLE_SHARE]:
        warn(
            f"Much of the inputs' power in {list_names(slow, 4)} lies below the model's "
            f"{lowest_hz:g} Hz. The count takes that motion for quasi-static, with wider bounds."
        )
    if fast := [name for name, own in rest.items() if own.fast[outputs].max() > _FAST_SHARE]:
        warn(
            f"Some of the vibration in {list_names(fast, 4)} lies above the model's "
            f"{highest_hz:g} Hz, which widens the damage's bounds. Fit a wider band."
        )
