"""The 90% band, from the errors that a method made on held-out records."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from tiebeam.sensing.loads.estimate import REACH_90
from tiebeam.sensing.training.history import History
from tiebeam.spectral.along_lines import smooth
from tiebeam.spectral.arrays import Floats

_TAILS = (0.05, 0.95)
_WIDTHS = (1.0, 3.0, 8.0, 24.0)
# The smallest exponent is above zero: an unfamiliar record always gets a wider band.
_EXPONENTS = (0.15, 0.4, 0.7, 1.0)
_LEAST_SPREAD_DB = 1e-3
_MOST_SCENARIOS = 48


@dataclass(frozen=True, eq=False)
class Bands:
    """Errors are modelled as `spread × standard error`, in dB of measured over predicted."""

    spread_db: Floats  # (line, output): the mean absolute error of a familiar record
    exponent: float  # the spread grows as the record's novelty to this power
    quantiles: Floats  # (2, output): the standard error's 5% and 95% points
    scenarios: Floats  # (line, past record, output): whole curves of standard errors
    scenario_factor: float  # standard deviations among scenarios that hold 90% of new records

    @classmethod
    def fit(cls, history: History, held_out_db: Floats, novelty: Floats) -> "Bands":
        from scipy.special import stdtrit

        errors, scored = -history.errors_db(held_out_db), history.scored()
        in_fold = (~history.splits[1:]).astype(np.float32)
        counts = in_fold @ scored  # (line, fold, output)
        log_novelty = float((np.log(novelty)[..., None] * scored).sum())
        sums = {
            power: in_fold @ (abs(errors) / novelty[..., None] ** power) for power in _EXPONENTS
        }

        def pooled(sums: Floats, counts: Floats, width: float) -> Floats:
            spread: Floats = np.maximum(
                smooth(sums, width) / smooth(counts, width), _LEAST_SPREAD_DB
            )
            return spread

        def without_each_fold(power: float, width: float) -> Floats:
            others = 1 - np.eye(len(in_fold))
            return pooled(others @ sums[power], others @ counts, width)

        def surprise(setting: tuple[float, float]) -> float:
            """Minus the log likelihood of Laplace errors, each fold judged by the others."""
            spread, power = without_each_fold(*setting), setting[0]
            return (
                float((counts * np.log(spread) + sums[power] / spread).sum()) + power * log_novelty
            )

        exponent, width = min(product(_EXPONENTS, _WIDTHS), key=surprise)
        errors /= without_each_fold(exponent, width).astype(np.float32)[:, history.fold]
        errors /= novelty[..., None] ** exponent
        quantiles = [
            np.quantile(errors[..., n][scored[..., n] >= scored[..., n].max()], _TAILS)
            for n in range(errors.shape[-1])
        ]
        lower, upper = np.transpose(quantiles)
        kept = np.linspace(0, history.record_count - 1, min(history.record_count, _MOST_SCENARIOS))
        independent = min(len(kept), history.group_count)
        return cls(
            spread_db=pooled(sums[exponent].sum(axis=1), counts.sum(axis=1), width),
            exponent=exponent,
            # The band always holds the prediction itself.
            quantiles=np.stack([np.minimum(lower, 0), np.maximum(upper, 0)]),
            scenarios=errors[:, kept.astype(int)],
            scenario_factor=float(
                stdtrit(independent - 1, _TAILS[1]) * np.sqrt(1 + 1 / independent)
            ),
        )

    @classmethod
    def unvalidated(cls, lines: int, outputs: int) -> "Bands":
        """For a model without held-out records, whose whole band is doubt."""
        zeros = np.zeros((lines, _MOST_SCENARIOS, outputs), np.float32)
        return cls(zeros[:, 0], 0.0, np.zeros((2, outputs)), zeros, REACH_90)

    def take_lines(self, lines: slice) -> "Bands":
        return replace(self, spread_db=self.spread_db[lines], scenarios=self.scenarios[lines])

    def spread_for(self, novelty: Floats, roughness_db: float, roughest_db: float) -> Floats:
        """(line, output) for one record, of this novelty (line,) and roughness."""
        square, usual = (self.spread_db * novelty[:, None] ** self.exponent) ** 2, self.spread_db**2
        # A record with fewer averages scatters more: in proportion, but not more than its inputs.
        rough, past = roughness_db**2, roughest_db**2
        spread_db: Floats = np.sqrt(
            np.maximum(square, np.minimum(usual * rough / past, usual + rough - past))
        )
        return spread_db
