"""Leaving out past records in which a sensor had failed.

One such record would bias every line's model, and widen the record check until it saw nothing.
"""

from collections.abc import Sequence

import numpy as np

from tiebeam.data.spectra import Spectra
from tiebeam.errors import warn
from tiebeam.sensing.arrays import Flags, Floats
from tiebeam.sensing.copies import with_copies_grouped
from tiebeam.sensing.decibels import bridged_db
from tiebeam.sensing.history import assign_folds, check_history
from tiebeam.sensing.joint import Joint
from tiebeam.sensing.lines import stretches
from tiebeam.sensing.monitor import Evidence
from tiebeam.sensing.phases import agreement_with_the_rest, coherency, sampled_lines
from tiebeam.sensing.robust import centre_and_spread

_LEAST_GROUPS = 6  # fewer can't outvote a record
_SAMPLED_LINES = 256
_RARE_SPREADS, _LEAST_OFFSET_DB, _LEAST_FALL_IN_PHASE = 8.0, 4.5, 0.6
_MOST_SHARE = 0.1  # more records than this are a regime, and no accident


def screened(spectra: Spectra, columns: Sequence[int]) -> tuple[Spectra, dict[str, str]]:
    """The records to learn from, and what is wrong with each of those that were left out."""
    check_history(spectra, columns)
    spectra = with_copies_grouped(spectra, columns)
    if len(set(spectra.groups)) < _LEAST_GROUPS:
        return spectra, {}
    faults = _wrong_phases(spectra, list(columns)) | _wrong_levels(spectra, list(columns))
    named = {spectra.records[record]: fault for record, fault in sorted(faults.items())}
    if len(faults) > max(2, _MOST_SHARE * len(spectra.records)):
        record, fault = next(iter(named.items()))
        warn(
            f"{spectra.source}: {len(faults)} records differ from the rest in one channel, such "
            f"as '{record}', where {fault}. So many are taken for a regime, and learned from. If "
            "a sensor had failed, leave them out."
        )
        return spectra, {}
    for record, fault in named.items():
        warn(
            f"{spectra.source}: record '{record}' is left out of the history, because {fault}. "
            "Check that sensor's mounting, gain and unit."
        )
    kept = [record for record in range(len(spectra.records)) if record not in faults]
    return (spectra.take_records(kept) if faults else spectra), named


def _excess(values: Floats, least: float) -> Floats:
    """Each value's departure from the other records', in units of what would be rare."""
    centre, spread = centre_and_spread(values)
    # Few records give a rough spread, so it is stretched, and no channel's counts below the usual.
    spread = np.maximum(spread, np.median(spread)) * (1 + 4 / len(values))
    excess: Floats = (values - centre) / np.maximum(_RARE_SPREADS * spread, least)
    return excess


def _wrong_levels(spectra: Spectra, columns: list[int]) -> dict[int, str]:
    """Records in which one channel is far from what the others imply, while those agree."""
    lines = np.r_[tuple(stretches(len(spectra.frequency_hz), _SAMPLED_LINES))]
    db = bridged_db(spectra.psd[:, lines], columns)[0]
    fold, everyone = assign_folds(spectra.groups), range(len(columns))
    usable = np.ones(db.shape[:2])

    def hear(channels: Sequence[int], trusted: Flags) -> list[Evidence]:
        joints = (Joint.fit([db], usable, trusted & (fold != n)) for n in range(fold.max() + 1))
        given = [joint.given(channels) for joint in joints]
        return [Evidence.of(given[n], db[:, [record]]) for record, n in enumerate(fold)]

    def is_offset(evidence: list[Evidence]) -> Flags:
        offsets_db = np.array([found.offset_db for found in evidence])
        return np.asarray(abs(_excess(offsets_db, _LEAST_OFFSET_DB)) > 1)

    # A wrong record makes the others scatter too, so judge all of them without the doubtful ones.
    worst_db = np.array([abs(e.offset_db).max() for e in hear(everyone, fold >= 0)])
    trusted = worst_db <= max(_LEAST_OFFSET_DB, np.quantile(worst_db, 0.75))
    if trusted.all():
        return {}
    evidence = hear(everyone, trusted)
    suspects = {
        record: evidence[record].most_to_blame
        for record in np.flatnonzero(is_offset(evidence).any(axis=1)).tolist()
    }
    still_offset = {
        suspect: is_offset(hear([n for n in everyone if n != suspect], trusted))
        for suspect in set(suspects.values())
    }
    return {
        record: f"'{spectra.channels[columns[suspect]].name}' reads "
        f"{evidence[record].offset_db[suspect]:+.0f} dB against the other channels"
        for record, suspect in suspects.items()
        if not still_offset[suspect][record].any()
    }


def _wrong_phases(spectra: Spectra, columns: list[int]) -> dict[int, str]:
    if spectra.cross is None:
        return {}
    lines = sampled_lines(len(spectra.frequency_hz), len(columns))
    cross = spectra.cross[:, lines][:, :, columns][..., columns].swapaxes(0, 1)
    agreements = agreement_with_the_rest(coherency(cross))
    excess = _excess(agreements, _LEAST_FALL_IN_PHASE)
    return {
        record: f"'{spectra.channels[columns[int(agreements[record].argmin())]].name}' is out of "
        "phase with the other channels"
        for record in np.flatnonzero(excess.min(axis=1) < -1).tolist()
    }
