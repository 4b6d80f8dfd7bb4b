"""The natural frequencies of a wall at rest, for vibrations too small to open or slide a joint."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import diags_array
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from tiebeam.errors import FitError
from tiebeam.simulate.masonry.factors import direct_solve
from tiebeam.simulate.masonry.solver import Equilibrium
from tiebeam.simulate.masonry.specimen import Specimen

Floats = NDArray[np.float64]
_LEAST_STIFFNESS = 1e-4  # of an intact joint's; it holds a brick that has come loose all round
_SPARE_MODES = 3  # room for modes that damage adds or brings down


class Vibration:
    """Follows the first modes of the wall as built. Each keeps its column if two cross."""

    def __init__(self, specimen: Specimen, standing: Equilibrium, modes: int) -> None:
        self._specimen = specimen
        self._shapes = self._modes(standing, specimen.loads.usual_live_share, modes)[1]

    def frequencies_hz(self, state: Equilibrium, live_share: float) -> Floats:
        found_hz, shapes = self._modes(state, live_share, self._shapes.shape[1] + _SPARE_MODES)
        masses_kg = self._specimen.loads.masses_kg(live_share)
        likeness = ((self._shapes.T * masses_kg) @ shapes) ** 2
        return found_hz[linear_sum_assignment(likeness, maximize=True)[1]]

    def _modes(self, state: Equilibrium, live_share: float, count: int) -> tuple[Floats, Floats]:
        """The lowest frequencies, and their shapes (unknown, mode) of unit modal mass."""
        specimen = self._specimen
        if count >= len(state.displacements_m):
            raise FitError("the wall has too few unknowns for so many modes")
        kept = np.maximum(
            specimen.law.stiffness_kept(state.joints, state.opening_m), _LEAST_STIFFNESS
        )
        stiffness = specimen.stiffness(kept)
        inverse = LinearOperator(stiffness.shape, direct_solve(stiffness), dtype=np.float64)
        masses = diags_array(specimen.loads.masses_kg(live_share))
        # A fixed start makes runs repeatable, and a random one misses no symmetric mode.
        start = np.random.default_rng(0).standard_normal(stiffness.shape[0])
        try:
            squares, shapes = eigsh(
                stiffness, count, masses, sigma=0, v0=start, tol=1e-5, OPinv=inverse
            )
        except ArpackError as error:
            raise FitError("its natural frequencies were not found") from error
        order = np.argsort(squares)
        return np.sqrt(squares[order]) / (2 * np.pi), shapes[:, order]
