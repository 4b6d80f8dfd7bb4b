"""Weight transfer between structures: adapt a sister unit's model with a few records."""

from dataclasses import dataclass, replace

import numpy as np

from tiebeam.progress import task
from tiebeam.sensing.methods.auto import NETWORKS, blend_with_phases
from tiebeam.sensing.methods.base import Fit, Method, Predictor
from tiebeam.sensing.methods.blend import Blend
from tiebeam.sensing.methods.networks.method import NetworkPredictor
from tiebeam.sensing.methods.power_sum import PowerSum
from tiebeam.sensing.methods.ridge import Ridge
from tiebeam.sensing.training.history import History
from tiebeam.spectral.along_lines import smooth
from tiebeam.spectral.arrays import Floats, Indices

_SHIFTS = np.linspace(-0.1, 0.1, 81)
# Modes move by different amounts, so the shift may change over this share of the band.
_SHIFT_WIDTH = 0.03
_MOST_RECORDS = 8


@dataclass(frozen=True, eq=False)
class Sister(Method):
    """Her model moved onto this unit's resonances, her networks trained on, and fresh fits."""

    predictor: Predictor
    frequency_hz: Floats

    def fit(self, history: History, seed: int) -> Fit:
        with task("Matching resonances with the sister's"):
            shift = self._shift(history)
        moved = self.predictor.take_lines(self._her_lines(shift))
        # She never saw these records, so her plain predictions are held out.
        fits = {"sister": Fit(moved, moved.predict_db(history.readings))}
        networks = [part for part in moved.parts() if isinstance(part, NetworkPredictor)]
        if networks:
            hers = networks[-1]
            fits["network"] = NETWORKS.fit_features(history, hers.features, seed, hers)
        fits |= {"ridge": Ridge().fit(history, seed), "power-sum": PowerSum().fit(history, seed)}
        # The first member bounds the others, so it must be the one that fits this unit best.
        ranked = sorted(fits, key=lambda name: history.squared_error(fits[name].held_out_db))
        fit = blend_with_phases(history, {name: fits[name] for name in ranked}, seed)
        lowest, middle, highest = np.quantile(shift, [0.1, 0.5, 0.9])
        found = f"resonances lie {middle:+.1%} from hers (mostly {lowest:+.1%} to {highest:+.1%})"
        return replace(fit, choices={"sister": found, **fit.choices})

    def _her_lines(self, shift: Floats | float) -> Indices:
        lines = np.arange(len(self.frequency_hz))
        hers = np.interp(self.frequency_hz / (1 + shift), self.frequency_hz, lines)
        nearest: Indices = np.round(hers).astype(np.intp)
        return nearest

    def _shift(self, history: History) -> Floats:
        """(line,): the relative change of frequency under which her model fits best."""
        quick = next(part for part in self.predictor.parts() if not isinstance(part, Blend))
        records = np.arange(history.record_count) < _MOST_RECORDS
        readings = history.readings.take(slice(None), records)
        wanted_db, scored = history.output_db[:, records], history.scored()[:, records]
        # Among shifts that fit alike, as at the lowest lines, the first and smallest wins.
        shifts = _SHIFTS[np.argsort(abs(_SHIFTS))]
        errors = [
            abs(quick.take_lines(self._her_lines(shift)).predict_db(readings) - wanted_db) * scored
            for shift in shifts
        ]
        width = max(8.0, _SHIFT_WIDTH * history.line_count)
        by_line = smooth(np.stack([e.mean(axis=(1, 2)) for e in errors], axis=1), width)
        return smooth(shifts[by_line.argmin(axis=1)], width / 4)
