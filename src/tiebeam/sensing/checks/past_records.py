"""Leaving out past records in which a sensor had failed.

One such record would bias every line's model, and widen the record check until it saw nothing.
"""

from collections.abc import Sequence

import numpy as np

from tiebeam.data.spectra import Spectra
from tiebeam.errors import warn
from tiebeam.sensing.checks.channel_model import ChannelModel
from tiebeam.sensing.checks.normal_range import Evidence
from tiebeam.sensing.checks.phases import agreement_with_the_rest, coherency, sampled_lines
from tiebeam.sensing.checks.robust_statistics import centre_and_spread
from tiebeam.sensing.training.duplicate_records import with_copies_grouped
from tiebeam.sensing.training.folds import assign_folds
from tiebeam.sensing.training.history import check_history
from tiebeam.spectral.along_lines import smooth, stretches
from tiebeam.spectral.arrays import Flags, Floats, Indices
from tiebeam.spectral.decibels import bridged_db

_LEAST_GROUPS, _LEAST_RECORDS = 6, 30  # either will do to find a subtle fault
_GROSS_DB, _SHAPELESS = 15.0, 0.4
_SAMPLED_LINES = 256
_RARE_SPREADS, _LEAST_OFFSET_DB, _LEAST_FALL_IN_PHASE = 8.0, 4.5, 0.6
_MOST_SHARE = 0.1  # more records than this are a regime, and no accident


def screened(spectra: Spectra, columns: Sequence[int]) -> tuple[Spectra, dict[str, str]]:
    """The records to learn from, and what is wrong with each of those that were left out."""
    check_history(spectra, columns)
    spectra = with_copies_grouped(spectra, columns)
    lines = np.r_[tuple(stretches(len(spectra.frequency_hz), _SAMPLED_LINES))]
    db = bridged_db(spectra.psd[:, lines], columns)[0]
    names = [spectra.channels[column].name for column in columns]
    dead, faults = _gross_faults(db, names)
    if len(set(spectra.groups)) >= _LEAST_GROUPS or len(spectra.records) >= _LEAST_RECORDS:
        fine = _wrong_levels(db, names, assign_folds(spectra.groups), [*dead, *faults])
        faults = _wrong_phases(spectra, list(columns), names) | fine | faults
    faults = {record: fault for record, fault in faults.items() if record not in dead}
    if len(faults) > max(2, _MOST_SHARE * len(spectra.records)):
        record, fault = min(faults.items())
        warn(
            f"{spectra.source}: {len(faults)} records differ from the rest in one channel, such "
            f"as '{spectra.records[record]}', where {fault}. So many are taken for a regime, and "
            "learned from. If a sensor had failed, leave them out."
        )
        faults = {}
    named = {spectra.records[record]: fault for record, fault in sorted((faults | dead).items())}
    for name, fault in named.items():
        warn(
            f"{spectra.source}: record '{name}' is left out of the history, because {fault}. "
            "Check that sensor's mounting, gain and unit."
        )
    kept = [record for record, name in enumerate(spectra.records) if name not in named]
    return (spectra.take_records(kept) if named else spectra), named


def _reads(name: str, offset_db: float) -> str:
    return f"'{name}' reads {offset_db:+.0f} dB against the other channels"


def _gross_faults(db: Floats, names: list[str]) -> tuple[dict[int, str], dict[int, str]]:
    """Records with a dead channel, and those with one far off. Medians need only three records."""
    usual_db = np.median(db, axis=1, keepdims=True)
    offsets_db = np.median(db - usual_db, axis=0)  # (record, channel)
    # Where the channels split evenly, those nearer to their usual level are believed.
    votes = np.pad(offsets_db, ((0, 0), (0, 1 - len(names) % 2)))
    offsets_db = offsets_db - np.median(votes, axis=1, keepdims=True)
    is_far = abs(_excess(offsets_db, _GROSS_DB)) > 1
    shape_db, usual_shape_db = (smooth(values, 2.0).std(axis=0) for values in (db, usual_db))
    is_dead = (offsets_db < -_GROSS_DB) & (shape_db < _SHAPELESS * usual_shape_db)
    dead, far = (
        {int(r): _reads(names[n], offsets_db[r, n]) + words for r, n in np.argwhere(flags)}
        for flags, words in ((is_dead, " and has no shape"), (is_far, ""))
    )
    return dead, far


def _excess(values: Floats, least: float) -> Floats:
    """Each value's departure from the other records', in units of what would be rare."""
    centre, spread = centre_and_spread(values)
    # Few records give a rough spread, so it is stretched, and no channel's counts below the usual.
    spread = np.maximum(spread, np.median(spread)) * (1 + 4 / len(values))
    excess: Floats = (values - centre) / np.maximum(_RARE_SPREADS * spread, least)
    return excess


def _wrong_levels(db: Floats, names: list[str], fold: Indices, known: list[int]) -> dict[int, str]:
    """Records in which one channel is far from what the others imply, while those agree."""
    everyone, usable = range(len(names)), np.ones(db.shape[:2])
    usable[:, known] = 1e-9

    def evidence_of(channels: Sequence[int], trusted: Flags) -> list[Evidence]:
        channel_models = (
            ChannelModel.fit([db], usable, trusted & (fold != n)) for n in range(fold.max() + 1)
        )
        given = [channel_model.given(channels) for channel_model in channel_models]
        return [Evidence.of(given[n], db[:, [record]]) for record, n in enumerate(fold)]

    def is_offset(evidence: list[Evidence]) -> Flags:
        offsets_db = np.array([found.offset_db for found in evidence])
        return np.asarray(abs(_excess(offsets_db, _LEAST_OFFSET_DB)) > 1)

    # A wrong record makes the others scatter too, so judge all of them without the doubtful ones.
    worst_db = np.array([abs(e.offset_db).max() for e in evidence_of(everyone, fold >= 0)])
    trusted = worst_db <= max(_LEAST_OFFSET_DB, np.quantile(worst_db, 0.75))
    if trusted.all():
        return {}
    evidence = evidence_of(everyone, trusted)
    suspects = {
        record: evidence[record].most_to_blame
        for record in np.flatnonzero(is_offset(evidence).any(axis=1)).tolist()
    }
    still_offset = {
        suspect: is_offset(evidence_of([n for n in everyone if n != suspect], trusted))
        for suspect in set(suspects.values())
    }
    return {
        record: _reads(names[suspect], evidence[record].offset_db[suspect])
        for record, suspect in suspects.items()
        if not still_offset[suspect][record].any()
    }


def _wrong_phases(spectra: Spectra, columns: list[int], names: list[str]) -> dict[int, str]:
    if spectra.cross is None:
        return {}
    lines = sampled_lines(len(spectra.frequency_hz), len(columns))
    cross = spectra.cross[:, lines][:, :, columns][..., columns].swapaxes(0, 1)
    agreements = agreement_with_the_rest(coherency(cross))
    excess = _excess(agreements, _LEAST_FALL_IN_PHASE)
    return {
        record: f"'{names[agreements[record].argmin()]}' is out of phase with the other channels"
        for record in np.flatnonzero(excess.min(axis=1) < -1).tolist()
    }
