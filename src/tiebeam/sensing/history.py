"""Past records, checked and arranged for learning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebeam.data.channel import Channel, find_channels
from tiebeam.data.spectra import Spectra
from tiebeam.data.units import signal_unit
from tiebeam.errors import DataError, SettingsError, list_names, warn
from tiebeam.sensing.arrays import Complexes, Flags, Floats, Indices
from tiebeam.sensing.decibels import bridged_db
from tiebeam.sensing.scores import WORST_ERROR_DB

MIN_GROUPS = 3
FOLDS = 5
# Small rather than zero, so that a line without any usable record still has a mean.
_UNUSABLE = 1e-6
_LOAD_UNITS = ("N", "kN", "lbf", "Pa", "kPa", "psi")

Names = str | Channel | Iterable[str | Channel]


def assign_folds(groups: Sequence[str], folds: int = FOLDS) -> Indices:
    """Each record's fold: the rank of its group's name, modulo the number of folds."""
    ranks: Indices = np.unique(np.asarray(groups), return_inverse=True)[1]
    return ranks % folds


def as_names(names: Names | None) -> list[str]:
    """A lone name is a list of one, not a list of letters."""
    if names is None:
        return []
    listed = [names] if isinstance(names, str | Channel) else names
    return [name.name if isinstance(name, Channel) else str(name) for name in listed]


def suspected_loads(spectra: Spectra) -> Flags:
    """(channel,): those in units of force or pressure."""
    return np.array([signal_unit(channel.unit) in _LOAD_UNITS for channel in spectra.channels])


@dataclass(frozen=True)
class Roles:
    """Positions of the known, predicted and load channels in some spectra."""

    inputs: list[int]
    outputs: list[int]
    loads: list[int]

    @classmethod
    def assign(
        cls,
        spectra: Spectra,
        outputs: Names,
        inputs: Names | None = None,
        loads: Names = (),
    ) -> "Roles":
        """Without `inputs`, every channel that is neither an output nor a load is one."""
        named = {"outputs": as_names(outputs), "inputs": as_names(inputs), "loads": as_names(loads)}
        if not named["outputs"]:
            raise SettingsError("Name the channels to predict with --outputs.")
        found = {
            role: find_channels(
                spectra.channels, names, spectra.source, f"Choose among them with --{role}."
            )
            for role, names in named.items()
        }
        role_by_position: dict[int, str] = {}
        for role, positions in found.items():
            for position in positions:
                if position in role_by_position:
                    raise SettingsError(
                        f"{spectra.source}: channel '{spectra.channels[position].name}' is listed "
                        f"in --{role_by_position[position]} and again in --{role}. List it once: "
                        "a predicted channel can't also be a known one."
                    )
                role_by_position[position] = role
        _check_band_names(spectra, found["outputs"])
        if not named["inputs"]:
            found["inputs"] = [n for n in range(len(spectra.channels)) if n not in role_by_position]
            _warn_of_loads(spectra, found["inputs"], found["outputs"])
        if not found["inputs"]:
            raise SettingsError(
                f"{spectra.source} has no channel left to predict from. Name fewer outputs."
            )
        return cls(**found)

    @property
    def responses(self) -> list[int]:
        return self.inputs + self.outputs


@dataclass(frozen=True, eq=False)
class Readings:
    """What is known in service."""

    db: Floats  # (line, record, input)
    cross: Complexes | None = None  # (line, record, input, input)

    def take(self, lines: slice | Indices, records: slice | Flags = slice(None)) -> "Readings":
        cross = None if self.cross is None else self.cross[lines][:, records]
        return Readings(self.db[lines][:, records], cross)


@dataclass(frozen=True, eq=False)
class History:
    """Known and wanted spectra of past records, in decibels, with their validation folds."""

    readings: Readings
    output_db: Floats  # (line, record, output)
    usable: Floats  # (line, record): weight in learning; nearly 0 where `dropped`
    dropped: Flags  # (line, record): a channel reads zero here, but not in other records
    fold: Indices  # (record,)
    group_count: int
    silent_outputs: Flags  # (line, output): zero in every record
    silent_inputs: Flags  # (line, input)
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    load_db: Floats | None = None  # (line, record, load)
    output_cross: Complexes | None = None  # (line, record, input, output)

    @classmethod
    def of(cls, spectra: Spectra, roles: Roles) -> "History":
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
            readings=Readings(input_db, input_cross),
            output_db=output_db,
            usable=np.where(dropped, _UNUSABLE, 1).astype(np.float32),
            dropped=dropped,
            fold=assign_folds(spectra.groups),
            group_count=len(set(spectra.groups)),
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
        return len(self.fold)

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
        squares = np.square(self.errors_db(predicted_db)).sum(axis=(0, 1), dtype=np.float64)
        errors: Floats = np.sqrt(squares / self.scored().sum(axis=(0, 1), dtype=np.float64))
        return errors


def _warn_of_loads(spectra: Spectra, inputs: list[int], outputs: list[int]) -> None:
    is_load = suspected_loads(spectra)
    suspects = [spectra.channels[n].name for n in inputs if is_load[n]]
    if suspects and outputs and not any(is_load[n] for n in outputs):
        warn(
            f"{list_names(suspects)} look like loads, but count as inputs, which must be measured "
            f"in service too. If they won't be, add --loads {','.join(suspects)}."
        )


def _check_band_names(spectra: Spectra, outputs: list[int]) -> None:
    names = {spectra.channels[n].key: spectra.channels[n].name for n in outputs}
    if taken := [
        names[key + end] for key in names for end in ("_low", "_high") if key + end in names
    ]:
        raise SettingsError(
            f"The output {list_names(taken)} has the name of another output's band. Rename that "
            "channel, or predict it with a model of its own."
        )


def check_history(spectra: Spectra, columns: Sequence[int]) -> None:
    groups = sorted(set(spectra.groups))
    if len(groups) < MIN_GROUPS:
        raise DataError(
            f"{spectra.source} has too few records: {len(spectra.records)}, in the independent "
            f"groups {list_names(groups)}. Learning and checking need at least {MIN_GROUPS} "
            "groups. Add records of other events or runs."
        )
    for record, psd in enumerate(spectra.psd):
        values = psd[:, list(columns)]
        remedy = "Leave out that record, or that channel with --inputs."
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
