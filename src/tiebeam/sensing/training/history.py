"""Past records, checked and arranged for learning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError
from tiebeam.sensing.results.scores import WORST_ERROR_DB
from tiebeam.sensing.training.folds import FOLDS
from tiebeam.sensing.training.load_patterns import find_patterns, sketch
from tiebeam.sensing.training.roles import Roles
from tiebeam.spectral.along_lines import runs_of
from tiebeam.spectral.arrays import Complexes, Flags, Floats, Indices
from tiebeam.spectral.decibels import bridged_db

# Small rather than zero, so that a line without any usable record still has a mean.
_UNUSABLE = 1e-6
_SCORED_LINES = 256  # at a time, to bound memory


@dataclass(frozen=True, eq=False)
class InputSpectra:
    """What is known in service."""

    db: Floats  # (line, record, input)
    cross: Complexes | None = None  # (line, record, input, input)

    def take(self, lines: slice | Indices, records: slice | Flags = slice(None)) -> "InputSpectra":
        cross = None if self.cross is None else self.cross[lines][:, records]
        return InputSpectra(self.db[lines][:, records], cross)

    def record(self, n: int) -> tuple[Floats, Complexes | None]:
        """Decibels (line, 1, input) and cross-spectra (line, input, input)."""
        return self.db[:, [n]], None if self.cross is None else self.cross[:, n]


@dataclass(frozen=True, eq=False)
class History:
    """Known and wanted spectra of past records, in decibels, with their validation folds."""

    readings: InputSpectra
    output_db: Floats  # (line, record, output)
    usable: Floats  # (line, record): weight in learning; nearly 0 where `dropped`
    dropped: Flags  # (line, record): a channel reads zero here, but not in other records
    group: Indices  # (record,): the rank of its group's name
    is_measured: Flags  # (record,): false for the response to one load that an FRF gives
    silent_outputs: Flags  # (line, output): zero in every record
    silent_inputs: Flags  # (line, input)
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    load_db: Floats | None = None  # (line, record, load)
    output_cross: Complexes | None = None  # (line, record, input, output)

    @classmethod
    def of(cls, spectra: Spectra, roles: Roles, frf_count: int = 0) -> "History":
        """The last `frf_count` records come from FRFs."""
        check_history(spectra, roles.responses + roles.loads)
        input_db, input_silent = bridged_db(spectra.psd, roles.inputs)
        output_db, output_silent = bridged_db(spectra.psd, roles.outputs)
        dropped = np.zeros(input_db.shape[:2], bool)
        for silent in (input_silent, output_silent):
            dropped |= (silent & ~silent.all(axis=1, keepdims=True)).any(axis=2)
        input_cross = output_cross = None
        if spectra.cross is not None:
            from_inputs = spectra.cross[:, :, roles.inputs].swapaxes(0, 1)
            input_cross = from_inputs[..., roles.inputs]
            output_cross = from_inputs[..., roles.outputs]
        return cls(
            readings=InputSpectra(input_db, input_cross),
            output_db=output_db,
            usable=np.where(dropped, _UNUSABLE, 1).astype(np.float32),
            dropped=dropped,
            group=np.unique(np.asarray(spectra.groups), return_inverse=True)[1],
            is_measured=np.arange(len(spectra.records)) < len(spectra.records) - frf_count,
            silent_outputs=np.asarray(output_silent.all(axis=1)),
            silent_inputs=np.asarray(input_silent.all(axis=1)),
            inputs=tuple(spectra.channels[n] for n in roles.inputs),
            outputs=tuple(spectra.channels[n] for n in roles.outputs),
            load_db=bridged_db(spectra.psd, roles.loads)[0] if roles.loads else None,
            output_cross=output_cross,
        )

    @property
    def line_count(self) -> int:
        return len(self.output_db)

    @property
    def record_count(self) -> int:
        return len(self.group)

    @property
    def group_count(self) -> int:
        return int(self.group.max()) + 1

    @property
    def fold(self) -> Indices:
        """(record,)."""
        return self.group % FOLDS

    @cached_property
    def pattern(self) -> Indices:
        """(record,): shared by runs under the same pattern of loads."""
        sketches = [sketch(db) for db in (self.readings.db, self.output_db)]
        return find_patterns(np.concatenate(sketches, axis=-1), self.group)

    @property
    def pattern_count(self) -> int:
        return int(self.pattern.max()) + 1

    @cached_property
    def splits(self) -> Flags:
        """(split, record): the records to learn from. All of them, then all but each fold."""
        held_out: Flags = self.fold == np.arange(-1, self.fold.max() + 1)[:, None]
        return ~held_out

    def shares(self, lines: slice, records: Flags) -> Floats:
        """(line, 1, chosen record): weights whose product with values gives their mean."""
        usable = self.usable[lines][:, None, records]
        shares: Floats = usable / usable.sum(axis=-1, keepdims=True)
        return shares

    def scored(self, lines: slice | Indices = slice(None)) -> Floats:
        """(line, record, output): 1 where an output was really measured, else nearly 0."""
        unheard = self.dropped[lines][..., None] | self.silent_outputs[lines][:, None]
        return np.where(unheard, np.float32(_UNUSABLE), np.float32(1))

    def errors_db(self, predicted_db: Floats, lines: slice | Indices = slice(None)) -> Floats:
        """Capped errors of predictions (..., line, record, output); 0 where nothing counts."""
        errors = np.nan_to_num(predicted_db - self.output_db[lines], nan=WORST_ERROR_DB)
        return np.clip(errors, -WORST_ERROR_DB, WORST_ERROR_DB) * self.scored(lines)

    def squared_error(self, predicted_db: Floats, lines: slice | Indices = slice(None)) -> float:
        return float(np.square(self.errors_db(predicted_db, lines)).sum(dtype=np.float64))

    def rms_error_db(self, predicted_db: Floats) -> Floats:
        """(output,)."""
        squares, counts = np.zeros((2, len(self.outputs)))
        for lines in runs_of(_SCORED_LINES, self.line_count):
            errors = self.errors_db(predicted_db[lines], lines)
            squares += np.square(errors).sum(axis=(0, 1), dtype=np.float64)
            counts += self.scored(lines).sum(axis=(0, 1), dtype=np.float64)
        return np.asarray(np.sqrt(squares / counts))


def check_history(spectra: Spectra, columns: Sequence[int]) -> None:
    for record, psd in enumerate(spectra.psd):
        values = psd[:, list(columns)]
        remedy = "Leave out that record, or that channel."
        if np.isnan(values).any():
            line, column = np.argwhere(np.isnan(values))[0]
            where = spectra.locate(record, line, columns[column])
            raise DataError(f"{where} is empty or NaN. Fill it in, or: {remedy}")
        if not values.any(axis=0).all():
            name = spectra.channels[columns[int(values.any(axis=0).argmin())]].name
            raise DataError(
                f"{spectra.source}: channel '{name}' is zero throughout record "
                f"'{spectra.records[record]}', as a dead sensor is. {remedy}"
            )
