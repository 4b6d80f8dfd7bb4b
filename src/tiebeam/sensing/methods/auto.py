"""The default: transfer networks at their best, blended with whatever else the data allow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tiebeam.progress import task
from tiebeam.sensing.blend import blend
from tiebeam.sensing.history import History
from tiebeam.sensing.methods.base import Fit, Method
from tiebeam.sensing.methods.frf import Frf
from tiebeam.sensing.methods.networks import Networks
from tiebeam.sensing.methods.power_sum import PowerSum
from tiebeam.sensing.methods.ridge import Ridge
from tiebeam.sensing.methods.transmissibility import Transmissibility

NETWORKS = Networks(transfer=True, steps=20, both_directions=True)
_MOST_EMPHASIS = 4.0


@dataclass(frozen=True)
class Auto(Method):
    """The fields exist so that benchmarks can take one ingredient away at a time."""

    ridge: Ridge = field(default_factory=Ridge)
    networks: Networks | None = NETWORKS
    weighs_records: bool = True
    others: Mapping[str, Method] = field(
        default_factory=lambda: {"power-sum": PowerSum(), "frf": Frf()}
    )

    def fit(self, history: History, seed: int) -> Fit:
        with task("Fitting the direct methods"):
            settings = self.ridge.tune(history)
            ridge = settings.fit(history)
            if self.weighs_records:
                weighted = _trusting_steady_records(history, ridge)
                refitted = settings.fit(weighted)
                errors = [history.squared_error(fit.held_out_db) for fit in (refitted, ridge)]
                if errors[0] < errors[1]:
                    said = {
                        "records": "weighted by how well they are predicted",
                        **refitted.choices,
                    }
                    history, ridge = weighted, replace(refitted, choices=said)
            fits = {"ridge": ridge}
            others = {
                n: m.fit(history, seed) for n, m in self.others.items() if not m.lacks(history)
            }
        if self.networks is not None:
            # The networks share one weight decay, so scale each feature by its worth to ridge.
            worth = np.minimum(np.sqrt(settings.penalties[0] / settings.penalties), _MOST_EMPHASIS)
            features = replace(
                settings.features, scale=(settings.features.scale * worth).astype("f4")
            )
            fits["network"] = self.networks.fit_features(history, features, seed)
        return blend_with_phases(history, fits | others, seed)


def _trusting_steady_records(history: History, fit: Fit) -> History:
    """Weigh each record by its inverse error variance: short or noisy records teach less."""
    squares = np.square(history.errors_db(fit.held_out_db)).sum(axis=(0, 2), dtype=np.float64)
    variance = squares / history.scored().sum(axis=(0, 2)) + 1e-6
    weights = np.clip(np.median(variance) / variance, 1 / _MOST_EMPHASIS, _MOST_EMPHASIS)
    return replace(history, usable=(history.usable * weights / weights.mean()).astype("f4"))


def blend_with_phases(history: History, fits: dict[str, Fit], seed: int) -> Fit:
    """Blend the fits, and again with transmissibility where the history has cross-spectra."""
    # A sister unit starts from the network, and time histories come from the transmissibility.
    keep = ("network", "transmissibility")
    from_psds = blend(history, fits, keep)
    if Transmissibility().lacks(history):
        return from_psds
    with task("Fitting the transmissibility"):
        phased = fits | {"transmissibility": Transmissibility().fit(history, seed)}
    return replace(blend(history, phased, keep), without_cross=from_psds)
