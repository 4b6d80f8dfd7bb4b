"""The distribution of a healthy shift's distance: chi-square, times a log-normal factor.

The factor stands for calm and rough days, and for what a short baseline leaves uncertain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtrc, logsumexp

from tiebeam.diagnosis.arrays import Floats, Integers

# The widest spread is bounded, so that one odd week can't lift the limits out of reach.
_WIDEST_SPREAD = 1.0
_NODES = np.linspace(-6, 7, 66)  # of a standard normal variable
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_MOST_DISTANCES, _LEAST_DISTANCE = 500, 1e-3


@dataclass(frozen=True)
class Tail:
    median: float  # of the factor
    spread: float  # the deviation of its logarithm

    @classmethod
    def fit(cls, distances: Floats, counts: Integers) -> "Tail":
        """By maximum likelihood, from squared distances for each of `counts` sensors."""
        rows = np.flatnonzero(counts)
        step = -(-len(rows) // _MOST_DISTANCES)
        rows = rows[np.argsort(distances[rows])][step // 2 :: step]  # evenly through the quantiles
        logs = np.log(np.maximum(distances[rows], _LEAST_DISTANCE))[:, None]
        halves = counts[rows, None] / 2

        def surprise(trial: Floats) -> float:
            ratios = logs - trial[0] - trial[1] * _NODES
            return -float(logsumexp(halves * (ratios - np.exp(ratios)), 1, _WEIGHTS).sum())

        middle = float(np.median(logs))
        bounds = [(middle - 3, middle + 3), (0.0, _WIDEST_SPREAD)]
        centre, spread = minimize(surprise, [middle, 0.5], method="L-BFGS-B", bounds=bounds).x
        return cls(float(np.exp(centre)), float(spread))

    def limits(self, risk: float, counts: Integers) -> Floats:
        """For each count of sensors, the distance that is passed with this probability."""
        factors = self.median * np.exp(self.spread * _NODES)
        low, high = np.log(self.median) + np.array([[-1.0], [20.0]]) + np.zeros(len(counts))
        for _ in range(16):
            middle = (low + high) / 2
            passed = (
                chdtrc(counts[:, None], (counts * np.exp(middle))[:, None] / factors) @ _WEIGHTS
            )
            low, high = np.where(passed > risk, middle, low), np.where(passed > risk, high, middle)
        return np.asarray(np.exp(high))
