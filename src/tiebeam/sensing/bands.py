"""The 90% band, from the errors that a method made on held-out records."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from tiebeam.sensing.arrays import Floats
from tiebeam.sensing.history import History
from tiebeam.sensing.lines import smooth
from tiebeam.sensing.monitor import Verdict

_TAILS = (0.05, 0.95)
_WIDTHS = (1.0, 3.0, 8.0, 24.0)
# The smallest exponent is above zero: an unfamiliar record always gets a wider band.
_EXPONENTS = (0.15, 0.4, 0.7, 1.0)
_LEAST_SPREAD_DB = 1e-3
_MOST_SCENARIOS = 48
# No record can vouch for a level outside the history, so this share of the excess is assumed.
_LEVEL_DOUBT = 0.05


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
            return np.maximum(smooth(sums, width) / smooth(counts, width), _LEAST_SPREAD_DB)

        def without_each_fold(power: float, width: float) -> Floats:
            others = (
                np.einsum("lko,jk->ljo", a, 1 - np.eye(a.shape[1])) for a in (sums[power], counts)
            )
            return pooled(*others, width)  # type: ignore[call-arg]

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
        kept = np.linspace(0, history.record_count - 1, min(history.record_count, _MOST_SCENARIOS))
        independent = min(len(kept), history.group_count)
        return cls(
            spread_db=pooled(sums[exponent].sum(axis=1), counts.sum(axis=1), width),
            exponent=exponent,
            # The band always holds the prediction itself.
            quantiles=np.clip(np.transpose(quantiles), [[-np.inf], [0]], [[0], [np.inf]]),
            scenarios=errors[:, kept.astype(int)],
            scenario_factor=float(
                stdtrit(independent - 1, _TAILS[1]) * np.sqrt(1 + 1 / independent)
            ),
        )

    def spread_for(self, verdict: Verdict, variance_db2: Floats, usual_db2: Floats) -> Floats:
        """(line, output) for one record.

        The variances are those of the outputs given the live inputs, and given all inputs.
        """
        # Past the limit that the history supports, errors are taken to grow with the misfit itself.
        growth = verdict.novelty**self.exponent * verdict.misfit_excess ** (1 - self.exponent)
        square = (self.spread_db * growth[:, None]) ** 2
        # What dead sensors knew is lost either in proportion or outright; take the worse.
        # 2/pi turns a variance into the square of a mean absolute error.
        lost = np.maximum(variance_db2 - usual_db2, 0)
        square += lost * np.maximum(square / usual_db2, 2 / np.pi)
        return np.sqrt(square + (_LEVEL_DOUBT * verdict.level_excess_db) ** 2)
