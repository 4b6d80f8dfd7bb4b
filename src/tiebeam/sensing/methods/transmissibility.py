"""Complex least squares on cross-spectra: each output as a filtered sum of the inputs.

It is exact for a linear structure with as many inputs as loads, even if the loads are correlated.
"""

from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.methods.closed_form import LinePredictor, Pooled
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.along_lines import smooth, with_neighbours
from tiebeam.spectral.arrays import Complexes, Flags, Floats
from tiebeam.spectral.decibels import to_db, to_psd


def _filtered_power(cross: Complexes, filters: Complexes) -> Floats:
    """(line, record, output): `T^H Gxx T`."""
    power: Floats = np.maximum(
        (filters.conj()[:, None] * (cross @ filters[:, None])).sum(axis=2).real, 0
    )
    return power


def _input_power(db: Floats, typical_db: Floats) -> Floats:
    """(line, record, 1): the inputs' mean power, each relative to its typical value."""
    power: Floats = to_psd(db - typical_db).mean(axis=-1, keepdims=True)
    return power


@dataclass(frozen=True, eq=False)
class TransmissibilityPredictor(LinePredictor):
    filters: Complexes  # (line, input, output): output = sum of filter times input
    typical_input_db: Floats  # (line, 1, input)
    incoherent: Floats  # (line, 1, output): the PSD that no filter explains, per input power
    offset_db: Floats  # (line, 1, output)

    def predict_lines(self, readings: InputSpectra) -> Floats:
        assert readings.cross is not None
        rest = self.incoherent * _input_power(readings.db, self.typical_input_db)
        return to_db(_filtered_power(readings.cross, self.filters) + rest) + self.offset_db


@dataclass(frozen=True)
class Transmissibility(Pooled):
    name = "transmissibility"

    def lacks(self, history: History) -> str | None:
        return "time records, for their cross-spectra" if history.output_cross is None else None

    def solve(self, history: History, lines: slice, records: Flags) -> TransmissibilityPredictor:
        assert history.readings.cross is not None
        assert history.output_cross is not None
        read, inner = with_neighbours(lines, self.width, history.line_count)
        among = history.readings.cross[read][:, records]
        to_outputs = history.output_cross[read][:, records]
        known_db = history.readings.db[read][:, records]
        wanted_db = history.output_db[read][:, records]
        shares = history.shares(read, records)
        typical_input_db = shares @ known_db
        power = _input_power(known_db, typical_input_db)
        # Quiet and loud records, and quiet and loud lines, get the same say.
        line_size = to_psd(typical_input_db.mean(axis=-1))
        weights = history.usable[read][:, records] / power[..., 0] / line_size
        gram, moment = (
            smooth(np.einsum("lr,lrij->lij", weights, cross), self.width, inner)
            for cross in (among, to_outputs)
        )
        diagonal = np.diagonal(gram, axis1=1, axis2=2).real / records.sum() + 1e-30
        ridge = self.penalty * diagonal[..., None] * np.eye(diagonal.shape[-1])
        filters = np.linalg.solve(gram + ridge, moment)

        shares, power, wanted_db = shares[inner], power[inner], wanted_db[inner]
        explained, wanted = _filtered_power(among[inner], filters), to_psd(wanted_db)
        shared = (filters.conj()[:, None] * to_outputs[inner]).sum(axis=2).real
        missed = np.maximum(wanted - 2 * shared + explained, 1e-6 * wanted)
        incoherent = to_psd(shares @ to_db(missed / power))
        offset_db = shares @ (wanted_db - to_db(explained + incoherent * power))
        return TransmissibilityPredictor(
            filters.astype(np.complex64), typical_input_db[inner], incoherent, offset_db
        )
