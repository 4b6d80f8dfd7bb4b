"""Lines without a signal in new records: which mean no response, and which mean no knowledge."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tiebeam.errors import DataError, list_names
from tiebeam.sensing.checks.findings import Finding, Sensors
from tiebeam.sensing.model import SensorModel
from tiebeam.spectral.arrays import Flags, Floats

_LONGEST_BRIDGE = 2  # lines


def _in_long_runs(flags: Flags) -> Flags:
    """The flags (line, channel) that stand in runs too long to bridge."""
    length = _LONGEST_BRIDGE + 1
    padded = np.pad(flags, ((length - 1, length - 1), (0, 0)))
    whole = sliding_window_view(padded, length, axis=0).all(axis=-1)
    return np.asarray(sliding_window_view(whole, length, axis=0).any(axis=-1))


@dataclass(frozen=True, eq=False)
class ZeroLines:
    """What the zeros of one record mean."""

    alive: Sensors  # the inputs to use
    zero: Flags  # (line, output): written as 0
    unknown: Flags  # (line, output): whatever is written, nothing vouches for it
    findings: list[Finding]

    @classmethod
    def of(cls, model: SensorModel, record: str, silent: Flags, source: str) -> "ZeroLines":
        """`silent` is (line, input)."""
        all_silent, was_silent = (np.asarray(s.all(axis=1)) for s in (silent, model.silent_inputs))
        expected = ~model.silent_inputs & ~all_silent[:, None]
        missing = silent & expected
        dead = 2 * missing.sum(axis=0) >= expected.sum(axis=0)
        if 2 * dead.sum() > len(dead):
            names = list_names(model.inputs[n].name for n in np.flatnonzero(dead))
            raise DataError(
                f"{source}: record '{record}' has no signal on {names}, which is more than half "
                "of the model's inputs. Leave that record out, or fit a model on the remaining "
                "sensors."
            )
        gaps = _in_long_runs(missing) & ~dead
        if 2 * (dead | gaps.any(axis=0)).sum() <= len(dead):
            dead, gaps = dead | gaps.any(axis=0), np.zeros_like(gaps)

        # Removing a record's mean leaves anything or nothing at 0 Hz.
        above_0_hz = model.frequency_hz > 0
        reasons = {
            "the inputs have no signal at {}, unlike the history's": (all_silent & ~was_silent)
            | gaps.any(axis=1),
            "the inputs have a signal at {}, where the history had none": was_silent & ~all_silent,
        }
        findings = [
            Finding(record, "unknown lines", words.format(_span(model.frequency_hz[lines])))
            for words, flags in reasons.items()
            if (lines := flags & above_0_hz).any()
        ]
        never_heard = model.silent_outputs & ~all_silent[:, None]
        changed = np.any(list(reasons.values()), axis=0)
        unknown = (changed[:, None] | never_heard) & above_0_hz[:, None]
        zero = model.silent_outputs | (all_silent & ~was_silent)[:, None]
        return cls(tuple(np.flatnonzero(~dead).tolist()), zero, unknown, findings)


def _span(lines_hz: Floats) -> str:
    if len(lines_hz) == 1:
        return f"{lines_hz[0]:g} Hz"
    return f"{len(lines_hz)} lines from {lines_hz[0]:g} to {lines_hz[-1]:g} Hz"
